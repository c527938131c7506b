"""Copies of drafts, which outlive an editor that is killed and a kernel that is restarted.

Each editor writes a file of its own, which names the level and the call that opened it.
"""

import contextlib
import hashlib
import os
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from jb_env.gamekit.tools.editing import Draft, Editing
from jb_env.ui.editor.caller import Caller
from jb_env.ui.editor.document import Document
from jb_env.util import documents, files
from jb_env.util.errors import FormatError

VERSION = 1
_UNSAVED = ".json"
_UNCHANGED = ".unchanged"  # Such a copy only reminds a notebook's cell which file it edits.
_IN_USE: set[Path] = set()  # the files of this process's open editors


class _Stored(msgspec.Struct, omit_defaults=True):
    path: str
    settings: dict[str, int | str]
    cells: list[str]  # a row each, with two hex digits a cell
    based_on: str = ""  # the SHA-256 of the file that it was made from, if there was one
    caller: Caller | None = None


class Copy(NamedTuple):
    path: Path  # the level's
    draft: Draft
    based_on: str
    caller: Caller | None
    file: Path

    @property
    def is_unsaved(self) -> bool:
        return self.file.suffix == _UNSAVED

    @property
    def is_in_use(self) -> bool:
        return self.file in _IN_USE

    def is_of(self, caller: Caller | None) -> bool:
        return bool(caller and self.caller and caller.repeats(self.caller))


def rescue_path(folder: Path, level: Path) -> Path:
    """What the names of a level's copies begin with."""
    return folder / f"{hashlib.sha256(os.fsencode(level.resolve())).hexdigest()[:16]}{_UNSAVED}"


def write_rescue(
    file: Path, level: Path, draft: Draft, based_on: str, caller: Caller | None = None
) -> None:
    cells = [row.tobytes().hex() for row in draft.cells]
    stored = _Stored(str(level.resolve()), dict(draft.settings), cells, based_on, caller)
    content = {"based_on": based_on} | msgspec.to_builtins(stored)
    documents.write(file, documents.header("draft", VERSION) | content)


def read_rescue(file: Path, editing: Editing) -> Copy:
    with documents.reading(file, "draft", VERSION) as document:
        stored = documents.convert(document, _Stored)
        settings = stored.settings
        if settings.keys() != {each.name for each in editing.settings} or not all(
            settings[each.name] in each.values for each in editing.settings
        ):
            raise FormatError("the draft is damaged: its settings are not this game's")
        try:
            cells = np.array([list(bytes.fromhex(row)) for row in stored.cells], np.uint8)
        except ValueError:
            raise FormatError("the draft is damaged: its rows cannot be read") from None
        if cells.shape != editing.shape(settings) or not np.isin(cells, editing.cell_values).all():
            raise FormatError("the draft is damaged: its cells are not this game's")
        return Copy(Path(stored.path), Draft(cells, settings), stored.based_on, stored.caller, file)


def _files(folder: Path, start: str = "") -> list[Path]:
    """The newest first."""
    ages = {}
    for file in (*folder.glob(f"{start}*{_UNSAVED}"), *folder.glob(f"{start}*{_UNCHANGED}")):
        with contextlib.suppress(OSError):  # Its editor may just have replaced it.
            ages[file] = -file.stat().st_mtime_ns
    return sorted(ages, key=ages.__getitem__)


def all_copies(folder: Path, editing: Editing) -> Iterator[Copy]:
    for file in _files(folder):
        with contextlib.suppress(FormatError):  # It is reported when its level is opened.
            yield read_rescue(file, editing)


class Rescue:
    """Keeps one editor's copy up to date."""

    def __init__(self, folder: Path, document: Document, tell: Callable[[str], None]) -> None:
        self._folder, self._document, self._tell = folder, document, tell
        self._tag = secrets.token_hex(4)
        self._file: Path | None = None

    def left_behind(self) -> list[Copy]:
        """Earlier editors' copies of this level: the caller's own, or else unsaved ones."""
        document, copies = self._document, []
        for file in _files(self._folder, rescue_path(self._folder, document.path).stem):
            try:
                copies += [] if file in _IN_USE else [read_rescue(file, document.editing)]
            except FormatError as error:
                aside = file.rename(files.free_name(file.with_suffix(".set-aside")))
                self._tell(
                    f"Unsaved changes could not be read, and are kept as {aside.name}. {error}"
                )
        own = [each for each in copies if each.is_of(document.caller)]
        return own[:1] or [each for each in copies if each.is_unsaved]

    def resume(self) -> None:
        """Take up a copy unasked, as later cells use the level before anyone could answer."""
        document, caller = self._document, self._document.caller
        for copy in self.left_behind():
            is_outdated = document.based_on not in ("", copy.based_on)
            is_free = not (copy.caller and copy.caller.keeps_work_from(caller))
            if not (copy.is_of(caller) or (is_free and not is_outdated)):
                continue
            self.take_up(copy)
            if document.is_changed:
                self._tell("Your unsaved changes are back. Undo takes them away.")
            if document.is_changed and is_outdated:
                print(f"{document.path.name} has changed on disk since your unsaved drawing.")
                print("The editor holds the drawing, and Undo gives the level in the file.")
            return

    def take_up(self, copy: Copy) -> None:
        if copy.is_unsaved and copy.draft != self._document.draft:
            self._document.change(copy.draft)
            self._document.based_on = copy.based_on  # If the file has changed, saving will ask.
        self.update()
        self.drop(copy)

    def drop(self, copy: Copy) -> None:
        with contextlib.suppress(FileNotFoundError):
            if copy.caller and copy.caller.is_cell and not copy.is_of(self._document.caller):
                copy.file.replace(copy.file.with_suffix(_UNCHANGED))
            else:
                copy.file.unlink()

    def update(self) -> None:
        document, caller, file = self._document, self._document.caller, None
        if document.is_changed or (caller and caller.is_cell):
            start = rescue_path(self._folder, document.path).stem
            suffix = _UNSAVED if document.is_changed else _UNCHANGED
            file = self._folder / f"{start}-{self._tag}{suffix}"
            write_rescue(file, document.path, document.draft, document.based_on, caller)
            _IN_USE.add(file)
        if file != self._file:
            self.discard()
        self._file = file

    def discard(self) -> None:
        if self._file:
            self._file.unlink(missing_ok=True)
        self.close()

    def close(self) -> None:
        """Leave the copy for a later editor."""
        _IN_USE.discard(self._file)
        self._file = None
