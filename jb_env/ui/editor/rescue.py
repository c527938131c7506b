"""Copies of unsaved drafts, which outlive an editor that is killed."""

import hashlib
import os
from pathlib import Path

import msgspec
import numpy as np

from jb_env.gamekit.tools.editing import Draft, Editing
from jb_env.util import documents
from jb_env.util.errors import FormatError

VERSION = 1


class _Stored(msgspec.Struct):
    path: str
    settings: dict[str, int | str]
    cells: list[str]  # a row each, with two hex digits a cell
    based_on: str = ""  # the SHA-256 of the file that it was made from, if there was one


def rescue_path(folder: Path, level: Path) -> Path:
    return folder / f"{hashlib.sha256(os.fsencode(level.resolve())).hexdigest()[:16]}.json"


def write_rescue(file: Path, level: Path, draft: Draft, based_on: str) -> None:
    cells = [row.tobytes().hex() for row in draft.cells]
    stored = _Stored(str(level.resolve()), dict(draft.settings), cells, based_on)
    documents.write(file, documents.header("draft", VERSION) | msgspec.structs.asdict(stored))


def read_rescue(file: Path, editing: Editing) -> tuple[Path, Draft, str]:
    """The level's path, its draft and what that is based on, or a FormatError."""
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
        return Path(stored.path), Draft(cells, settings), stored.based_on
