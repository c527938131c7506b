"""The level that is being edited: its drafts, for undo and redo, and its file."""

import hashlib
import os
import warnings
from collections import deque
from pathlib import Path
from typing import cast

from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel, Note
from jb_env.gamekit.registry import (
    entry_for_level,
    game_named,
    games_with_suffix,
    one_entry_per_game,
)
from jb_env.gamekit.tools import editing_of
from jb_env.gamekit.tools.editing import Draft, is_empty_file
from jb_env.ui.editor.caller import Caller
from jb_env.util import files
from jb_env.util.errors import LevelError, LevelWarning, UserError

_UNDO_STEPS = 1000
_LARGEST_FILE = 200_000_000


def check_name(game: type[Game], path: Path) -> None:
    """Refuse a name for a new file that the game would not find or could not write."""
    if path.suffix.lower() not in game.level_type.suffixes or os.path.isdir(path):  # noqa: PTH112
        suffixes = " or ".join(game.level_type.suffixes)
        raise UserError(f"{path}: a {game.title} level is a file whose name ends in {suffixes}")


def games_for(file: Path, name: str | None) -> list[type[Game]]:
    """The games that a file, which need not exist, may be for. `name` settles it."""
    if os.path.isdir(file):  # noqa: PTH112 (Path.is_dir raises on names that are too long)
        raise UserError(f"{file}: this is a folder; give one level's file")
    if name is not None:
        return [game_named(name)]
    if os.path.lexists(file) and not is_empty_file(file):
        return [entry_for_level(file).game]
    if not (fitting := games_with_suffix(file.suffix)):
        kinds = [entry.game.level_type for entry in one_entry_per_game()]
        suffixes = dict.fromkeys(suffix for kind in kinds for suffix in kind.suffixes)
        raise UserError(f"{file}: end a level's name in one of {', '.join(suffixes)}")
    return fitting


def _digest(path: Path) -> str:
    """Of a file's content; empty if there is no such file."""
    if not os.path.lexists(path):
        return ""
    return hashlib.sha256(files.read_bytes(path, _LARGEST_FILE, LevelError)).hexdigest()


class Document:
    def __init__(self, game: type[Game], path: Path, start: Draft | None = None) -> None:
        """The level in a file. If it is missing or empty, that is `start`, or else a blank one."""
        self.game, self.editing, self.path = game, editing_of(game), path
        self.based_on = _digest(path)  # the file as this editor last read or wrote it
        self.drops_content = False  # whether the file holds more than its level
        self.caller: Caller | None = None  # the program that goes on to use the unsaved draft
        self.is_new = not (self.based_on and self._load())  # whether no file holds it yet
        if self.is_new:
            check_name(game, path)
            self.draft = start or self.editing.blank()
        self._saved = self.draft
        self._past: deque[Draft] = deque(maxlen=_UNDO_STEPS)
        self._future: list[Draft] = []

    def _load(self) -> bool:
        """Returns False if there is nothing in the file."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", LevelWarning)
            try:
                self.draft = self.editing.draft_of(self.game.level_type.load(self.path))
            except LevelError:
                if self.editing.is_empty(self.path):
                    return False
                raise
        for each in caught:
            warnings.warn(each.message, stacklevel=3)
        # A warning that the draft does not repeat is of something that it lacks.
        self.drops_content = len(caught) > len(self.warnings())
        return True

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def is_changed(self) -> bool:
        return self.draft != self._saved

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def change(self, draft: Draft) -> None:
        if draft != self.draft:
            self._past.append(self.draft)
            self.draft, self._future = draft, []

    def undo(self) -> None:
        if self._past:
            self._future.append(self.draft)
            self.draft = self._past.pop()

    def redo(self) -> None:
        if self._future:
            self._past.append(self.draft)
            self.draft = self._future.pop()

    def level(self) -> BaseLevel | Note:
        """The draft as a level, or what keeps it from being one."""
        try:
            return cast(BaseLevel, self.editing.level_of(self.draft, self.name))
        except LevelError as error:
            if error.line and error.column:
                return Note(error.cause, error.line - 1, error.column - 1)
            return Note(error.cause or str(error))

    def warnings(self) -> list[Note]:
        return list(self.editing.warnings(self.draft))

    def would_overwrite(self, path: Path) -> bool:
        """Whether saving there would replace what this editor has neither read nor written."""
        return _digest(path) not in ("", self.based_on if path == self.path else "")

    def save(self, path: Path) -> None:
        if path != self.path:
            check_name(self.game, path)
        # An untouched file keeps what a draft does not hold, such as a picture's own colours.
        if path != self.path or self.is_new or self.is_changed or _digest(path) != self.based_on:
            self.editing.level_of(self.draft, path.stem).save(path)
            self.drops_content = self.is_new = False
        self.path, self._saved, self.based_on = path, self.draft, _digest(path)
