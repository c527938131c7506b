"""Which file a call of `jb_env.edit` works on. Run again, it goes on where it was left."""

import itertools
import os
import re
from pathlib import Path

from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.tools import editing_of
from jb_env.ui.editor.caller import Caller, digest
from jb_env.ui.editor.document import Document
from jb_env.ui.editor.rescue import Copy, all_copies

_LONGEST_NAME = 60


def open_for_call(game: type[Game], given: Path | BaseLevel | None, drafts: Path) -> Document:
    editing = editing_of(game)
    if isinstance(given, BaseLevel):
        name, start = editing.name_for(given), editing.draft_of(given)
        opened = digest(name, start.cells.tobytes().hex(), sorted(start.settings.items()))
    else:
        name, start, opened = "", None, digest(given)
    caller, copies = Caller.of_this_call(opened), list(all_copies(drafts, editing))
    own = next((each for each in copies if each.is_of(caller) and not each.is_in_use), None)
    if isinstance(given, Path):
        path = _after_save_as(given, own)
    else:
        path = own.path if own else _new_path(game, name, caller, copies)
    document = Document(game, path, start)
    document.caller = caller
    return document


def _after_save_as(named: Path, own: Copy | None) -> Path:
    if not own or own.path == named.resolve():
        return named
    if own.is_unsaved or not os.path.lexists(named):
        print(f"The level was saved as {own.path}, so that is open in place of {named.name}.")
        return own.path
    print(f"This is {named.name} again. What you saved under another name is in {own.path}.")
    own.file.unlink(missing_ok=True)
    return named


def _new_path(game: type[Game], name: str, caller: Caller, copies: list[Copy]) -> Path:
    """A name that no other call uses. A cell's has a tag, so such a file is the cell's own work."""
    suffix = game.level_type.suffixes[0]
    stem = re.sub(r"[^\w.]+", "-", name.removesuffix(suffix))[:_LONGEST_NAME].strip(".-")
    stem = (stem or "my-level") + f"-{digest(game.name, caller.cell)[:4]}" * caller.is_cell
    taken = set()
    for copy in copies:
        holds_work = copy.is_unsaved or copy.is_in_use or os.path.lexists(copy.path)
        if copy.caller and (holds_work or copy.caller.keeps_work_from(caller)):
            taken.add(copy.path)
        elif copy.caller:  # Nothing was drawn, and its cell is gone or opens something else.
            copy.file.unlink(missing_ok=True)
    for number in itertools.count():
        path = Path(stem + f"-{number}" * bool(number) + suffix).absolute()
        if path.resolve() not in taken and (caller.is_cell or not os.path.lexists(path)):
            break
    return path
