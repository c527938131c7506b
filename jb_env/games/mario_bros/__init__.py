"""Mario Bros.: flip the turtles and crabs from below, then kick them out."""

from jb_env.games.mario_bros.generate import generate_level
from jb_env.games.mario_bros.level import Level, load_level

__all__ = ["Level", "generate_level", "load_level"]
