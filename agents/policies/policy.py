"""`Policy`: an agent that is bound to an env, and gives actions for its observations."""

from abc import ABC, abstractmethod
from contextvars import ContextVar
from typing import Any

import numpy as np
from gymnasium import spaces

from jb_agents.networks.needs import Needs
from jb_env.core.playing.batch import Batch
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError

# While a user's agent chooses: the batch that it plays in, and a mark of this one step.
CHOOSING: ContextVar[tuple[Batch, object] | None] = ContextVar("choosing", default=None)
CLASS_FORM = (
    "If it uses a policy from load, write a class that loads it for the right env: "
    'def __init__(self, envs): self.expert = jb_agents.load("expert", envs)'
)


class Policy(ABC):
    """An agent that is bound to an env. `jb_agents.load` makes one.

    Call it with an observation to get an action, or with a batch of them to get an array. A policy
    with memory notices by itself when an episode of its env begins.

    Example:
        >>> env = jb_env.make("JB-Ice-v0")
        >>> policy = jb_agents.load("ppo", env)
        >>> action = policy(env.reset(seed=0)[0])
    """

    agent: Any  # what it was made from, so that it can be bound to another env
    needs = Needs()
    is_network = False  # Then each observation's action is independent of the rest of the batch.

    def __init__(self, batch: Batch, seed: int) -> None:
        self.batch, self.seed = batch, seed
        self._rng = np.random.default_rng(seed)
        self._seen_episodes = np.full(batch.size, -1)
        self._last_look: tuple[object, bytes] | None = None

    @abstractmethod
    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        """Choose the next actions. This advances the memory of a policy that has one.

        Args:
            obs: One observation, or a batch of them.
            deterministic: If False, a network draws each action with its probability.

        Returns:
            An int for one observation, or an array for a batch.
        """

    def probabilities(self, obs: Any) -> Array | None:
        """Look at the policy's choice, without advancing its memory.

        Args:
            obs: One observation, or a batch of them.

        Returns:
            Each action's probability, or None if the policy has none.
        """
        return None

    def values(self, obs: Any) -> Array | None:
        """Look at the policy's expectation, without advancing its memory.

        Args:
            obs: One observation, or a batch of them.

        Returns:
            The discounted return that it expects, or None if it has no value estimate.
        """
        return None

    def actions_where(self, obs: Any, playing: Array, *, deterministic: bool = True) -> Any:
        """Actions for a batch in which only the envs that are `playing` matter."""
        if not self._may_skip(obs, playing):
            return self(obs, deterministic)
        actions = np.zeros(len(playing), np.int64)
        actions[playing] = self(obs[playing], deterministic)
        return actions

    def values_where(self, obs: Any, playing: Array) -> Array | None:
        """The values of the envs that are `playing`."""
        if self._may_skip(obs, playing):
            return self.values(obs[playing])
        return None if (values := self.values(obs)) is None else np.asarray(values)[playing]

    def _may_skip(self, obs: Any, playing: Array) -> bool:
        is_array = isinstance(obs, np.ndarray) and not self.batch.is_single
        return self.is_network and is_array and not self.reads_env and not playing.all()

    @property
    def reads_env(self) -> bool:
        """Whether it needs more than observations, and so can only play in its own env."""
        return True

    def _new_episodes(self) -> Array:
        """Which envs have begun an episode since this was last called."""
        before, self._seen_episodes = self._seen_episodes, self.batch.episode_numbers()
        return np.asarray(before != self._seen_episodes)

    def _batch_shape(self, obs: Any) -> tuple[int, ...]:
        space = self.batch.views[0].space
        if isinstance(space, spaces.Dict):
            name, space = next(iter(space.items()))
            obs = obs[name]
        return tuple(np.shape(obs)[: np.ndim(obs) - len(space.shape or ())])

    def _require_live_env(self) -> None:
        """Refuse to play for a user's agent by reading another env, which nobody is stepping."""
        if (choosing := CHOOSING.get()) is None:
            return
        (batch, step), own = choosing, self.batch.views
        if not own or any(map(own[0].shares_envs_with, batch.views)):
            return
        before, self._last_look = self._last_look, (step, own[0].states().tobytes())
        is_still = before and before[0] is not step and before[1] == self._last_look[1]
        if is_still or not own[0].has_started:
            raise UserError(
                f"the agent asks a policy that reads another env than the one being played. "
                f"{CLASS_FORM}"
            )

    def _require_own_batch(self, shape: tuple[int, ...]) -> None:
        self._require_live_env()
        if (count := int(np.prod(shape))) != self.batch.size:
            raise UserError(
                f"this policy was loaded for {self.batch.size:,} envs, and got {count:,} "
                f"observations; load it for the env that it plays in"
            )


def shaped(actions: Array, shape: tuple[int, ...]) -> Any:
    return actions.reshape(shape) if shape else int(actions.item())
