"""Generated levels, as `Level`s, and the generator's options."""

from collections.abc import Sequence

import numpy as np

from jb_env.gamekit.generating import DEFAULT_DIFFICULTY, check_arguments, generated_name
from jb_env.games.jumpyball.generator.compose import FEWEST_ROWS, STYLE, generate
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.state import LEVEL_DTYPE, MAX_ROWS, OBSTACLES, THEMES
from jb_env.kernels.jit import Array
from jb_env.util.options import Option, or_none, resolve, some_of, whole

OPTIONS = (
    Option("obstacles", None, or_none(some_of(*OBSTACLES)), "the kinds to use; None for all"),
    Option("themes", None, or_none(some_of(*THEMES)), "the looks to use; None for all"),
    Option("rows", MAX_ROWS, whole(FEWEST_ROWS, MAX_ROWS), "a generated level's length"),
)


def generate_level(
    seed: int,
    difficulty: float = DEFAULT_DIFFICULTY,
    *,
    obstacles: Sequence[str] | None = None,
    themes: Sequence[str] | None = None,
    rows: int = MAX_ROWS,
) -> Level:
    """The level that `JB-Random-v0` plays for this seed, difficulty (0 to 1) and options."""
    seed, difficulty = check_arguments(seed, difficulty)
    options = resolve(OPTIONS, {"obstacles": obstacles, "themes": themes, "rows": rows})
    return level_in_style(seed, difficulty, make_style(**options))


def make_style(
    obstacles: Sequence[str] | None = None,
    themes: Sequence[str] | None = None,
    rows: int = MAX_ROWS,
) -> Array:
    style = np.zeros(1, STYLE)
    style["rows"] = rows
    for field, names, chosen in (("kind", OBSTACLES, obstacles), ("theme", THEMES, themes)):
        numbers = [number for number, name in enumerate(names) if not chosen or name in chosen]
        style[f"{field}_count"], style[f"{field}s"][0, : len(numbers)] = len(numbers), numbers
    return style


def level_in_style(seed: int, difficulty: float, style: Array) -> Level:
    record, own = np.zeros(1, LEVEL_DTYPE)[0], style.copy()[0]
    own["lists_sections"] = True
    generate(record, seed, difficulty, own)
    sections = [
        (start, end, OBSTACLES[kind]) for start, end, kind in own["sections"].tolist() if end
    ]
    return Level.from_packed(record, generated_name(seed, difficulty))._with(sections)
