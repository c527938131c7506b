"""What a game tells the tools that check and study its levels."""

from typing import Any, NamedTuple

from jb_env.gamekit.level import BaseLevel
from jb_env.kernels.jit import Array


class Review(NamedTuple):
    """What `jb-env check` tells a level's author."""

    winnable: bool  # False means that no win was found, not that none exists
    lines: list[str]
    facts: dict[str, Any]
    picture: Array  # RGB


class Analyst:
    def review(self, level: BaseLevel) -> Review | None:
        """The game's own verdict on a level. None leaves it to games played by the expert."""
        return None
