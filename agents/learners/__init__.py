"""The built-in learners, and how a name leads to a learner's class."""

from typing import Any

from jb_agents.learner import Learner, check_class, name_of_class
from jb_env.util.errors import UserError, brief, require
from jb_env.util.importing import import_object, names_object

# name: (its package here, its class, the extra that it needs)
BUILT_IN = {
    "fast": ("fast", "FastLearner", ""),
    "sb3": ("sb3", "PPOLearner", "train"),
    "dqn": ("sb3", "DQNLearner", "train"),
    "rllib": ("rllib", "RLlibLearner", "rllib"),
}


def read_learner(given: Any) -> str | type[Learner]:
    """A built-in learner's name, or the class that a user gave or named as "file.py:name"."""
    if isinstance(given, str) and given in BUILT_IN:
        return given
    kind = import_object(given) if isinstance(given, str) and names_object(given) else given
    if not (isinstance(kind, type) and issubclass(kind, Learner)):
        raise UserError(
            f"learner must be {', '.join(BUILT_IN)}, a subclass of jb_agents.Learner, or the name "
            f"of one as in mine.py:MyLearner, not {brief(given)}"
        )
    check_class(kind)
    return kind


def class_of(learner: str | type[Learner]) -> type[Learner]:
    if not isinstance(learner, str):
        return learner
    package, name, extra = BUILT_IN[learner]
    kind: type[Learner] = getattr(require(f"{__name__}.{package}.learner", extra), name)
    return kind


def name_of(learner: str | type[Learner]) -> str:
    """As a run stores it."""
    return learner if isinstance(learner, str) else name_of_class(learner)
