"""`Learner`: a learning algorithm, ours or a user's, and how a stored run finds its class."""

import contextlib
import re
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import jb_env
from jb_agents.training.global_state import kept_global_state
from jb_agents.training.run import Run
from jb_env.kernels.types import Array
from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.importing import import_object, names_object

_DEFINED: dict[str, type["Learner"]] = {}  # by `name_of_learner`


class Learner(ABC):
    """A learning algorithm of your own, for `jb_agents.train(id, learner=MyLearner)`.

    You write the constructor and four methods. `train` adds the run folder, checkpoints,
    resuming, the learning curve and the diagnostics. The constructor keeps its arguments as
    attributes of the same names. docs/examples/torch_ppo.py is a complete PPO to copy.

    Args:
        envs: The Gymnasium vector env to learn in. It resets an env on the step after its
            episode's end. The learner calls `reset` itself.
        settings: `defaults` with the user's changes, and always "steps" and "n_envs".
        seed: The seed for all of the learner's random numbers. A resumed run gets a new one, so
            that it does not play its first episodes again.

    Example:
        >>> class Bandit(jb_agents.Learner):  # It always takes the action that has paid best.
        ...     suffix = ".npy"
        ...
        ...     def __init__(self, envs, settings, seed):
        ...         super().__init__(envs, settings, seed)
        ...         self.earned = np.zeros(envs.single_action_space.n)
        ...         envs.reset(seed=seed)
        ...         envs.action_space.seed(seed)
        ...
        ...     def learn(self, steps, total):
        ...         actions = self.envs.action_space.sample()
        ...         np.add.at(self.earned, actions, self.envs.step(actions)[1])
        ...
        ...     def agent(self):
        ...         return lambda obs: np.full(len(obs), self.earned.argmax())
        ...
        ...     def save(self, path):
        ...         np.save(path, self.earned)
        ...
        ...     def restore(self, path):
        ...         self.earned = np.load(path)
        >>> run = jb_agents.train("JB-Ice-v0", 512, learner=Bandit, max_episode_steps=40)
    """

    defaults: ClassVar[Mapping[str, Any]] = {}
    """Every setting that the learner has, with its default. It may set "steps" and "n_envs"."""

    suffix: ClassVar[str] = ".ckpt"
    """How the names of its checkpoint files end."""

    advantages: Array | None = None
    """The last rollout's advantages, as (steps, envs). Only some curricula need them."""

    values: Array | None = None
    """The value estimates of the last `learn`, likewise. Only the curriculum "maxmc" needs them."""

    def __init__(self, envs: Any, settings: Mapping[str, Any], seed: int) -> None:
        self.envs, self.settings, self.seed = envs, settings, seed

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        _DEFINED[name_of_learner(cls)] = cls

    @abstractmethod
    def learn(self, steps: int, total: int) -> Mapping[str, float] | None:
        """Play about one rollout in `envs`, and learn from it.

        Args:
            steps: The env steps so far. `train` counts them.
            total: The env steps at which the run ends, for schedules.

        Returns:
            Any numbers to log, by name, such as {"entropy": 1.2}.
        """

    @abstractmethod
    def agent(self) -> Any:
        """The present policy, which plays in other envs than `envs`, and in any number of them.

        Returns:
            Anything that `jb_agents.load` takes, such as a function from observations to actions.
        """

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write all that `restore` needs, such as the weights and the optimizer.

        Args:
            path: The file to write. Its name ends in `suffix`.
        """

    @abstractmethod
    def restore(self, path: Path) -> None:
        """Continue from a checkpoint. Raise any error if it cannot be read.

        Args:
            path: A file that `save` wrote.
        """

    def is_finite(self) -> bool:
        """Whether the learner's numbers are still finite.

        Returns:
            False to end the training, which then keeps its last good checkpoint.
        """
        return True


def name_of_learner(kind: type[Learner]) -> str:
    """Its file's stem and its name, which stay the same whether the file is run or imported."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return f"{Path(file).stem}:{kind.__name__}" if file else kind.__name__


def learner_class(given: Any) -> type[Learner]:
    """The class that a user gave, or named as "file.py:name" or "module:name"."""
    kind = import_object(given) if isinstance(given, str) and names_object(given) else given
    if not (isinstance(kind, type) and issubclass(kind, Learner)):
        raise UserError(
            f"learner must be a subclass of jb_agents.Learner, or name one as in "
            f"mine.py:MyLearner, not {brief(given)}"
        )
    if missing := sorted(kind.__abstractmethods__):
        raise UserError(f"the learner {kind.__name__} needs the methods {', '.join(missing)}")
    if not (isinstance(kind.suffix, str) and re.fullmatch(r"\.\w{1,15}", kind.suffix)):
        raise UserError(f'{kind.__name__}.suffix must be like ".pt", not {brief(kind.suffix)}')
    if not isinstance(kind.defaults, Mapping):
        raise UserError(f"{kind.__name__}.defaults must be a dict, not {brief(kind.defaults)}")
    return kind


def class_name(stored: str) -> str:
    return stored.rpartition(":")[2]


def file_name(stored: str) -> str:
    return f"{stored.rpartition(':')[0] or 'FILE'}.py"


def defined_learner(run: Run) -> type[Learner] | None:
    """The run's learner, if this process has defined it. Nothing is imported."""
    if not run.learner or run.learner in _DEFINED:
        return _DEFINED.get(run.learner or "")
    namesakes = [name for name in _DEFINED if class_name(name) == class_name(run.learner)]
    if len(namesakes) != 1:
        return None
    warnings.warn(
        f"{run.folder} was trained by {run.learner}, which is not imported, so {namesakes[0]} "
        f"takes its place",
        stacklevel=2,
    )
    return _DEFINED[namesakes[0]]


def build_learner(kind: type[Learner], run: Run, envs: Any) -> Learner:
    steps, seed = run.progress["steps"], run.seed
    if steps and run.learner:
        seed = int(np.random.default_rng([seed, steps]).integers(2**31))
    return kind(envs, {**kind.defaults, **run.learner_settings}, seed)


def restore_learner(learner: Learner, path: Path) -> None:
    try:
        learner.restore(path)
    except FormatError:
        raise
    except Exception as error:  # A user's reader can raise anything.
        name = type(learner).__name__
        raise FormatError(f"{path}: {name} cannot restore it ({brief(error)})") from error


def agent_of(run: Run) -> Any:
    """A run's agent: a file, or what a user's learner gives once it has restored the run."""
    steps = run.progress["steps"]
    if not run.learner or run.checkpoint(steps, ".policy.npz").exists():
        return run.agent_file()
    if not (kind := defined_learner(run)):
        name, file = class_name(run.learner), file_name(run.learner)
        raise UserError(
            f"{run.folder} was trained by your learner {name}, and its agent needs that class. "
            f"In Python, import or define {name} first. On the command line, begin with: "
            f"jb-env --import {file}"
        )
    envs = jb_env.make_vec(run.env_id, run.recipe.n_envs, **run.training_options)
    with contextlib.closing(envs), kept_global_state():
        learner = build_learner(kind, run, envs)
        restore_learner(learner, run.checkpoint(steps, kind.suffix))
        return learner.agent()
