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
    """Generate the level that `JB-Random-v0` plays for this seed, difficulty and options.

    Args:
        seed: The random seed. The same arguments give the same level on every platform.
        difficulty: From 0 to 1. For a wild level, it is the probability of starting empty.
        obstacles: The kinds of obstacle to use. None allows all.
        themes: The visual themes to choose from. None allows all.
        rows: The level's length, from 80 to 1020.
        style: "sections" joins designed obstacles, "wild" paints at random, and "mixed" lets the
            seed choose one of the two.

    Returns:
        The level. A wild one may not be winnable.

    Example:
        >>> from jb_env.games.jumpyball import generate_level
        >>> generate_level(seed=3, difficulty=0.8, rows=200).tiles.shape
        (200, 16)
    """
    generator = JumpyBallGenerator(obstacles=obstacles, themes=themes, rows=rows, style=style)
    return generator.make(seed, difficulty)


class JumpyBallGenerator(LevelGenerator[Level]):
    options = (
        Option(
            "obstacles",
            None,
            or_none(some_of(*OBSTACLES)),
            "The kinds of obstacle that generated levels use. None allows all.",
        ),
        Option(
            "themes",
            None,
            or_none(some_of(*THEMES)),
            "The visual themes that generated levels use. None allows all.",
        ),
        Option(
            "rows",
            MAX_ROWS,
            int_range(FEWEST_ROWS, MAX_ROWS),
            "The length of a generated level, in rows.",
        ),
        Option(
            "style",
            "sections",
            one_of(*_KERNELS),
            "Generated levels are designed obstacles ('sections'), random strokes of paint "
            "('wild'), or each for half of the seeds ('mixed').",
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
