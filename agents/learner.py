"""`Learner`: the one contract that every learning algorithm meets, ours or a user's."""

import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from jb_env.kernels.types import Array
from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.options import as_count, refuse_unknown

_DEFINED: dict[str, type["Learner"]] = {}  # users' classes, by `name_of_class`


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

    # Only the built-in learners change these.
    _autoreset_mode: ClassVar[str] = "NextStep"
    _latest_copy: ClassVar[str | None] = None  # the newest checkpoint's name beside run.json
    _has_critic: ClassVar[bool] = True
    _starts_from_policies: ClassVar[bool] = False  # and not only from its own checkpoints
    _uses_ray: ClassVar[bool] = False  # If so, it learns in envs of its own, on the cluster.
    _remote_steps: int = 0  # that each `learn` takes there

    def __init__(self, envs: Any, settings: Mapping[str, Any], seed: int) -> None:
        self.envs, self.settings, self.seed = envs, settings, seed

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if not cls.__module__.startswith("jb_agents."):
            _DEFINED[name_of_class(cls)] = cls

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
        """Continue from a checkpoint, which may be another run's. Raise any error if you cannot.

        Args:
            path: A file that `save` wrote.
        """

    def is_finite(self) -> bool:
        """Whether the learner's numbers are still finite.

        Returns:
            False to end the training, which then keeps its last good checkpoint.
        """
        return True

    @classmethod
    def _checked(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings as a run stores them, or an error that names a wrong one."""
        refuse_unknown(settings, [*cls.defaults], "setting of this learner")
        return {name: _like(name, cls.defaults[name], value) for name, value in settings.items()}

    @classmethod
    def _settings_to_start_from(
        cls, start: Any, theirs: Mapping[str, Any], view: Any
    ) -> dict[str, Any]:
        """Those that a policy or a checkpoint decides. `theirs` are its run's, if that is known."""
        return {}

    def _start_from(self, start: Any) -> None:
        """Take the first weights of a new run from a policy, or from a checkpoint's path."""
        self._restore_checked(start)

    def _restore_checked(self, path: Path) -> None:
        try:
            self.restore(path)
        except FormatError:
            raise
        except Exception as error:  # Another library's reader can raise anything.
            name = type(self).__name__
            raise FormatError(f"{path}: {name} cannot restore it ({brief(error)})") from error

    def _stored_agent(self) -> Any:
        """The agent of a run that has no policy file."""
        return self.agent()

    def _steps_in(self, checkpoint: Path) -> int:
        return int(checkpoint.name.partition(".")[0])

    def _use_threads(self, count: int) -> None:  # noqa: B027 (most choose their own)
        pass

    def _close(self) -> None:  # noqa: B027 (most have nothing to release)
        pass


class DivergedError(Exception):
    """A learner's numbers stopped being finite."""


def _like(name: str, default: Any, value: Any) -> Any:
    """The value, if it is a number where its default is one. A count such as 1e3 becomes an int."""
    if type(default) not in (int, float) or value is None:
        return value
    if type(value) not in (int, float):
        raise UserError(f"{name} must be a number, like its default {default}, not {brief(value)}")
    return as_count(value) if type(default) is int else value


def check_class(kind: type[Learner]) -> None:
    if missing := sorted(kind.__abstractmethods__):
        raise UserError(f"the learner {kind.__name__} needs the methods {', '.join(missing)}")
    if not (isinstance(kind.suffix, str) and re.fullmatch(r"\.\w{1,15}", kind.suffix)):
        raise UserError(f'{kind.__name__}.suffix must be like ".pt", not {brief(kind.suffix)}')
    if not isinstance(kind.defaults, Mapping):
        raise UserError(f"{kind.__name__}.defaults must be a dict, not {brief(kind.defaults)}")


def name_of_class(kind: type[Learner]) -> str:
    """Its file's stem and its name, which stay the same whether the file is run or imported."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return f"{Path(file).stem}:{kind.__name__}" if file else kind.__name__


def class_name(stored: str) -> str:
    return stored.rpartition(":")[2]


def file_name(stored: str) -> str:
    return f"{stored.rpartition(':')[0] or 'FILE'}.py"


def defined_class(stored: str) -> type[Learner] | None:
    """The learner of this name, or its one namesake, that this process has defined."""
    if stored in _DEFINED:
        return _DEFINED[stored]
    namesakes = [name for name in _DEFINED if class_name(name) == class_name(stored)]
    return _DEFINED[namesakes[0]] if len(namesakes) == 1 else None
