"""Megamania: shoot down a moving formation before the ship's energy runs out."""

from jb_env.games.megamania.generate import generate_level
from jb_env.games.megamania.level import Level, load_level

__all__ = ["Level", "generate_level", "load_level"]
