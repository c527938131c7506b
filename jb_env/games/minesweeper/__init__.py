"""Minesweeper: open every cell that has no mine."""

from jb_env.games.minesweeper.generate import generate_level
from jb_env.games.minesweeper.level import Level, load_level

__all__ = ["Level", "generate_level", "load_level"]
