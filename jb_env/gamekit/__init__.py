"""What a game is built from. docs/own-game.md builds one from these names alone."""

from jb_env.gamekit.game import Game, Kernels, Part
from jb_env.gamekit.state import Field, Layout, Outcome
from jb_env.kernels.checked import kernel
from jb_env.kernels.rng import below, uniform
from jb_env.kernels.types import Config, PackedLevel, State
from jb_env.util.options import Option, int_range, real

__all__ = [
    "Config",
    "Field",
    "Game",
    "Kernels",
    "Layout",
    "Option",
    "Outcome",
    "PackedLevel",
    "Part",
    "State",
    "below",
    "int_range",
    "kernel",
    "real",
    "uniform",
]
