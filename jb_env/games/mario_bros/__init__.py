"""Mario Bros.: flip the turtles and crabs from below, then kick them out."""

from jb_env.games.mario_bros.level import Level, load_level

__all__ = ["Level", "load_level"]
