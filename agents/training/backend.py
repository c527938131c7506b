"""What the trainer needs of a way to train: a `Learner`, Stable-Baselines3 or RLlib."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np

from jb_agents.curricula.level_replay import LevelReplay
from jb_agents.curricula.settings import check_options
from jb_agents.networks.network import Network
from jb_agents.training.run import Run
from jb_agents.training.scalar_log import ScalarLog


class DivergedError(Exception):
    """A learner's numbers stopped being finite."""


class Supervisor(Protocol):
    """The trainer, as a backend sees it."""

    total: int
    log: ScalarLog

    @property
    def is_stopping(self) -> bool: ...

    def record(self, diagnostics: Mapping[str, float], returns: list[float]) -> None: ...

    def checkpoint_and_continue(self) -> bool: ...


class Backend(ABC):
    """Its constructor checks the run's settings, and writes nothing."""

    suffix: str  # of a checkpoint
    latest_copy: ClassVar[str | None] = None  # a name for the newest one, beside run.json
    plays_curve: ClassVar[bool] = True  # Else the curve holds the returns of training.
    steps: int = 0
    curriculum: LevelReplay | None = None

    @abstractmethod
    def learn(self, trainer: Supervisor) -> None:
        """Train to the total. After each update call `record`, then `checkpoint_and_continue`."""

    @abstractmethod
    def save(self, path: Path) -> None: ...

    @abstractmethod
    def restore(self, path: Path) -> None:
        """Take the weights, the optimizer and `steps` from a checkpoint, or raise FormatError."""

    @abstractmethod
    def network(self) -> Network | None:
        """A copy of the policy as plain arrays, if NumPy can run it."""

    def agent(self) -> Any:
        """The present policy, in any form that `load` takes."""
        return self.network()

    def is_finite(self) -> bool:
        network = self.network()
        return not network or all(np.isfinite(array).all() for array in network.arrays.values())


def level_replay_for(run: Run, envs: Any) -> LevelReplay | None:
    if (arguments := run.recipe.level_replay) is None:
        return None
    return LevelReplay(envs, **check_options(arguments), seed=run.seed)
