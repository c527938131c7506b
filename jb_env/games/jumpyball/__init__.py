"""JumpyBall: roll and jump a ball along a track. Here are the tools to make and study levels."""

from jb_env.games.jumpyball.analysis.solver import solve
from jb_env.games.jumpyball.generate import generate_level
from jb_env.games.jumpyball.level import Level, load_level

__all__ = ["Level", "generate_level", "load_level", "solve"]
