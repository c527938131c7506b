"""The levels that the arcade offers, and their pictures."""

import contextlib
import functools
import itertools
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from jb_env.core.settings import check_settings
from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.level_folder import level_files
from jb_env.gamekit.tools import editing_of, hand_play_of
from jb_env.gamekit.tools.hand_play import Course
from jb_env.graphics.pixels import pack
from jb_env.kernels.types import Array
from jb_env.util.errors import LevelError, LevelWarning

COVERS = Path(__file__).with_name("covers")


@functools.cache
def cover(game: type[Game]) -> Array | None:
    with contextlib.suppress(FileNotFoundError), Image.open(COVERS / f"{game.name}.png") as picture:
        return pack(np.asarray(picture.convert("RGB")))
    return None


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """What is wrong with a file is told when it is opened, not when it is listed."""
    with warnings.catch_warnings(), contextlib.suppress(LevelError, OSError):
        warnings.simplefilter("ignore", LevelWarning)
        yield


def levels_of(course: Course) -> list[BaseLevel]:
    return check_settings(course.env_id, course.options).game.levels


def preview(game: type[Game], source: Course | Path | BaseLevel) -> Array | None:
    """A picture of a level, or of a course's last. A file that is no level has none."""
    with _quietly():
        if isinstance(source, Course):
            source = levels_of(source)[-1]
        level = game.level_type.load(source) if isinstance(source, Path) else source
        return editing_of(game).preview(level)
    return None


def own_files(game: type[Game], folder: Path) -> list[Path]:
    with _quietly():
        return level_files(folder, game.level_type.suffixes)
    return []


def _number(path: Path) -> int | None:
    found = re.findall("[0-9]+", path.stem)
    return int(found[0]) if found else None


def _first_own_number(game: type[Game]) -> int:
    return len(levels_of(hand_play_of(game).courses[0])) + 1 if game.levels_form_run else 1


def next_own_file(game: type[Game], folder: Path, level: BaseLevel | None = None) -> Path:
    """A name for a new level: in a game of stages, the one that extends New game."""
    taken = set(map(_number, own_files(game, folder)))
    number = next(n for n in itertools.count(_first_own_number(game)) if n not in taken)
    if level is not None:  # Its name may have to say something, such as its theme.
        return folder / game.generator().file_name(level, number, number)
    return folder / f"{game.generator().file_stem}_{number}{game.level_type.suffixes[0]}"


def courses_of(game: type[Game], folder: Path) -> list[Course]:
    """The game's own, after one that goes on through the player's next numbered stages."""
    courses = list(hand_play_of(game).courses)
    if not game.levels_form_run:
        return courses
    # Of files with one number, the shortest name is the stage, and the others are its copies.
    by_length = sorted(own_files(game, folder), key=lambda path: len(path.stem))
    numbered = {_number(path): path for path in reversed(by_length)}
    first = _first_own_number(game)
    numbers = list(itertools.takewhile(numbered.__contains__, itertools.count(first)))
    if not numbers:
        return courses
    kind = game.generator().file_stem
    title = f"With your {kind}" + (f"s {first} to {numbers[-1]}" if numbers[1:] else f" {first}")
    levels = [*levels_of(courses[0]), *(numbered[number] for number in numbers)]
    return [Course(title, courses[0].env_id, {"level": levels}), *courses]
