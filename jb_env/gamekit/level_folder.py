"""Which files of a folder are levels, and in what order."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jb_env.util.errors import LevelError, LevelWarning

# "_v2", "rev3" and " (1)" number a file's versions, not the stages.
_VERSION = re.compile(r"(?i)(?<![a-z])(v|ver|version|rev)[ ._-]?[0-9]+(\.[0-9]+)*|\([0-9]+\)")


def level_files(
    folder: Path,
    suffixes: tuple[str, ...],
    is_level: Callable[[Path], bool] = lambda _: True,
    *,
    is_run: bool = False,
) -> list[Path]:
    """A folder's level files in natural order, 2 before 10.

    A file without a number is left out if it is no level (a read-me, a ranking), or if it lies
    among the numbered stages of a run. A gap in a run's numbers is reported.
    """
    files = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in suffixes and not path.name.startswith(".") and path.is_file()
    ]
    if not files:
        raise LevelError(f"{folder}: this folder has no {' or '.join(suffixes)} file; add a level")
    files.sort(key=_natural_order)
    numbered = {path for path in files if re.search("[0-9]", path.stem)}
    if is_run and numbered:
        kept, reason = (
            _in_stage_order([p for p in files if p in numbered]),
            "its name has no number",
        )
    else:
        kept = [path for path in files if path in numbered or is_level(path)] or files
        reason = "it does not look like a level"
    for path in sorted(set(files) - set(kept)):
        _warn(f"{path}: left out, as {reason}; to play it, put a number in its name")
    return kept


def _in_stage_order(files: list[Path]) -> list[Path]:
    """By the number in the names that counts the stages, or else by all of them in turn."""
    numbers = [_numbers(_VERSION.sub("", path.stem)) for path in files]
    if not all(numbers) or (len(files) > 1 and all(each == numbers[0] for each in numbers)):
        numbers = [_numbers(path.stem) for path in files]
    columns = [[each[place] for each in numbers] for place in (*range(min(map(len, numbers))), -1)]
    varying = [column for column in columns if len(set(column)) > 1]
    counting = [
        c for c in columns if min(c) <= 1 and sorted(c) == [*range(min(c), min(c) + len(c))]
    ]
    are_alike = len({re.sub("[0-9]+", "0", path.stem.casefold()) for path in files}) == 1
    if counting:
        keys = counting[0]
    elif all(column == varying[0] for column in varying):
        keys = (varying or columns)[-1]
    elif not are_alike and len(set(columns[-1])) == len(files):
        keys = columns[-1]
    else:  # such as world 1-1, 1-2, 2-1
        return [path for _, path in sorted(zip(numbers, files, strict=True), key=lambda p: p[0])]
    stages = sorted(zip(keys, files, strict=True), key=lambda pair: pair[0])
    expected = min(stages[0][0], 1)
    for number, path in stages:
        if number > expected:
            _warn(
                f"{path.parent}: no file has the number {expected}; play goes on with {path.name}"
            )
        elif number < expected:
            _warn(f"{path.parent}: two files have the number {number}; both are played")
        expected = number + 1
    return [path for _, path in stages]


def _numbers(name: str) -> list[int]:
    return list(map(int, re.findall("[0-9]+", name)))


def _natural_order(path: Path) -> list[Any]:
    pieces = re.split("([0-9]+)", path.name.casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def _warn(message: str) -> None:
    warnings.warn(message, LevelWarning, stacklevel=3)
