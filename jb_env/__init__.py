"""Fast reinforcement-learning environments. Importing this registers their ids."""

from jb_env import _ids, testing  # noqa: F401
from jb_env.core.make import make, make_vec
from jb_env.core.register import register
from jb_env.recording.replay import load_replay
from jb_env.ui.editing import edit
from jb_env.util.errors import FormatError, LevelError, LevelWarning
from jb_env.util.version import __version__ as __version__

__all__ = [
    "FormatError",
    "LevelError",
    "LevelWarning",
    "edit",
    "load_replay",
    "make",
    "make_vec",
    "register",
    "testing",
]
