"""Generated levels, as `Level`s, and the generator's options."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from jb_env.gamekit.generating import DEFAULT_DIFFICULTY, LevelGenerator
from jb_env.games.jumpyball.generator import wild
from jb_env.games.jumpyball.generator.compose import FEWEST_ROWS, STYLE, generate
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.state import LEVEL_DTYPE, MAX_ROWS, OBSTACLES, THEMES
from jb_env.kernels.types import Kernel
from jb_env.util.errors import UserError
from jb_env.util.options import Option, int_range, one_of, or_none, some_of

_KERNELS: dict[str, Kernel] = {
    "sections": generate,
    "wild": wild.generate,
    "mixed": wild.generate_either,
}


def generate_level(
    seed: int,
    difficulty: float = DEFAULT_DIFFICULTY,
    *,
    obstacles: Sequence[str] | None = None,
    themes: Sequence[str] | None = None,
    rows: int = MAX_ROWS,
    style: str = "sections",
) -> Level:
    """The level that `JB-Random-v0` plays for this seed, difficulty and options.

    Args:
        seed: Fixes the level, together with the other arguments.
        difficulty: From 0 to 1. For a wild level, it is the probability of starting empty.
        obstacles: The kinds of section to use, or None for all.
        themes: The looks to choose from, or None for all.
        rows: The level's length.
        style: "sections" joins designed obstacles, "wild" paints at random, and "mixed" lets the
            seed choose one of the two.

    Returns:
        The level. A wild one may not be winnable.

    Example:
        >>> generate_level(3, style="wild", rows=100).save("wild.bmp")
    """
    generator = JumpyBallGenerator(obstacles=obstacles, themes=themes, rows=rows, style=style)
    return generator.make(seed, difficulty)


class JumpyBallGenerator(LevelGenerator[Level]):
    options = (
        Option("obstacles", None, or_none(some_of(*OBSTACLES)), "the kinds to use; None for all"),
        Option("themes", None, or_none(some_of(*THEMES)), "the looks to use; None for all"),
        Option("rows", MAX_ROWS, int_range(FEWEST_ROWS, MAX_ROWS), "a generated level's length"),
        Option(
            "style",
            "sections",
            one_of(*_KERNELS),
            "designed obstacles in a row, random strokes of paint, or each for half of the seeds",
        ),
    )
    kernel = generate

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if self.settings["style"] == "wild" and self.settings["obstacles"]:
            raise UserError('a wild level has no obstacles; leave them out, or use style="mixed"')
        style = self.style = np.zeros(1, STYLE)
        style["rows"] = self.settings["rows"]
        for field, names, option in (("kind", OBSTACLES, "obstacles"), ("theme", THEMES, "themes")):
            chosen = self.settings[option] or names
            numbers = [number for number, name in enumerate(names) if name in chosen]
            style[f"{field}_count"], style[f"{field}s"][0, : len(numbers)] = len(numbers), numbers

    def compiled(self) -> Kernel:
        return _KERNELS[self.settings["style"]]

    def _make(self, seed: int, difficulty: float) -> Level:
        record, own = np.zeros(1, LEVEL_DTYPE)[0], self.style.copy()[0]
        own["lists_sections"] = True
        self.compiled()(record, seed, difficulty, own)
        sections = [
            (start, end, OBSTACLES[kind]) for start, end, kind in own["sections"].tolist() if end
        ]
        return Level.from_packed(record)._with(sections)

    def mutate(self, level: Level, seed: int) -> Level:
        return level.mutate(seed)

    def file_name(self, level: Level, seed: int, number: int) -> str:
        return f"{seed}-{level.theme}.bmp"  # The theme is read back from the name.

    def might_name(self, name: str, first_seed: int, count: int) -> bool:
        found = re.fullmatch(rf"([0-9]+)-({'|'.join(THEMES)})\.bmp", name)
        return found is not None and int(found[1]) >= first_seed
