"""Telling one call of `jb_env.edit` from another, so that each finds its own work again."""

import hashlib
import re
import sys
from collections import Counter
from pathlib import Path

import msgspec

from jb_env.core.display.notebook import notebook_file, running_cell

_CALLS: Counter[tuple[str, str]] = Counter()  # by the cell's run, and what was opened
_DROPS_CELL_IDS = re.compile(rb'"nbformat_minor":\s*[0-4]\b')


def digest(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode(errors="replace")).hexdigest()


def _content(notebook: str) -> bytes:
    try:
        return Path(notebook).read_bytes() if notebook.endswith(".ipynb") else b""
    except (OSError, ValueError):
        return b""


class Caller(msgspec.Struct, frozen=True):
    file: str  # the notebook or the script
    cell: str  # empty in a script
    opened: str  # a hash of what the call was given
    number: int  # how many calls like it the cell or the script had made before

    @classmethod
    def of_this_call(cls, opened: str) -> "Caller":
        cell, run = "", ""
        if running := running_cell():
            file, cell, run = notebook_file(), running.id, running.run
            if cell == running.code or _DROPS_CELL_IDS.search(_content(file)):
                cell = digest(file, running.code)  # It has no id that would last.
        else:
            file = str(Path(getattr(sys.modules["__main__"], "__file__", "")).absolute())
        _CALLS[run, opened] += 1
        return cls(file, cell, opened, _CALLS[run, opened] - 1)

    @property
    def is_cell(self) -> bool:
        return bool(self.cell)

    @property
    def _cell_exists(self) -> bool:
        """Whether the notebook, as it was last saved, has the cell."""
        return self.is_cell and f'"{self.cell}"'.encode(errors="replace") in _content(self.file)

    def _shares_cell(self, earlier: "Caller") -> bool:
        """A renamed notebook has the same cells, but a copy of one has cells of its own."""
        has_moved = earlier.is_cell and self.cell == earlier.cell and not earlier._cell_exists
        return (self.file, self.cell) == (earlier.file, earlier.cell) or has_moved

    def repeats(self, earlier: "Caller") -> bool:
        is_alike = (self.opened, self.number) == (earlier.opened, earlier.number)
        return is_alike and self._shares_cell(earlier)

    def keeps_work_from(self, later: "Caller | None") -> bool:
        """Whether this call may come again, as its cell is neither gone nor rewritten."""
        is_rewritten = later and later._shares_cell(self) and later.opened != self.opened
        return self._cell_exists and not is_rewritten
