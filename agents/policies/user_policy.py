"""An agent that a user wrote: a function, an object or a class."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jb_agents.learner import Learner
from jb_agents.networks.needs import Needs
from jb_agents.policies.policy import CHOOSING, CLASS_FORM, Policy
from jb_env.core.playing.as_vector import as_vector
from jb_env.core.playing.batch import Batch
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError, brief


class UserAgent(NamedTuple):
    """A class is called with each vector env that it plays in. Anything else is used as it is."""

    source: Callable[..., Any]
    # A plain function that is passed along with a single env gets single observations.
    follows_env: bool = False
    needs: Needs = Needs()

    @classmethod
    def of(cls, source: Callable[..., Any], *, follows_env: bool = False) -> "UserAgent":
        agent, owner = cls(source, follows_env), owner_of(source)
        if hasattr(owner, "reset") and not hasattr(owner, "start_episodes"):
            raise UserError(
                f"the agent {agent.name} has a reset method but no start_episodes, so its memory "
                f"would leak from one episode into the next. It plays many envs at once, and "
                f"`starting` has a bool for each. Add these two lines, with your own memory, or "
                f"with `pass` if it has none:\n"
                f"    def start_episodes(self, starting):\n"
                f"        self.memory[starting] = 0"
            )
        return agent

    @property
    def name(self) -> str:
        return str(getattr(self.source, "__name__", type(self.source).__name__)).strip("<>")


class UserPolicy(Policy):
    def __init__(self, batch: Batch, seed: int, agent: UserAgent) -> None:
        super().__init__(batch, seed)
        self._name, is_class = agent.name, inspect.isclass(agent.source)
        self._player: Any = _instance(agent, batch) if is_class else agent.source
        parameters = _parameters(self._player)
        self._takes_masks = "action_mask" in parameters
        self._can_sample = "deterministic" in parameters
        self._has_memory = hasattr(owner_of(self._player), "start_episodes")
        self._is_plain = not (is_class or self._has_memory or self._takes_masks)
        # The ways to ask it. The first call settles which of them a plain function understands.
        self._ways = [self._ask_for_all, self._ask_for_each][: 1 + self._is_plain]
        if self._is_plain and batch.is_single and agent.follows_env:
            self._ways.reverse()

    @property
    def reads_env(self) -> bool:
        return True

    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        keywords = {"deterministic": False} if self._can_sample and not deterministic else {}
        if not self._is_plain:
            self._require_live_env()
        token = CHOOSING.set((self.batch, object()))
        try:
            actions = self._ask(self._prepared(obs), keywords)
        finally:
            CHOOSING.reset(token)
        return actions[0].item() if self.batch.is_single else actions

    def probabilities(self, obs: Any) -> Array | None:
        return self._look("probabilities", obs, (-1,))

    def values(self, obs: Any) -> Array | None:
        return self._look("values", obs, ())

    def _look(self, name: str, obs: Any, shape: tuple[int, ...]) -> Array | None:
        if not callable(method := getattr(self._player, name, None)):
            return None
        masks = {"action_mask": self.batch.masks()} if "action_mask" in _parameters(method) else {}
        if (result := method(self._prepared(obs), **masks)) is None:
            return None
        return _plain(result).reshape(shape if self.batch.is_single else (self.batch.size, *shape))

    def _prepared(self, obs: Any) -> Any:
        """The observations as a batch, once the agent knows which episodes they begin."""
        if self._has_memory and (starting := self._new_episodes()).any():
            owner_of(self._player).start_episodes(starting)
        return _indexed(obs, None) if self.batch.is_single else obs

    def _ask(self, obs: Any, keywords: dict[str, Any]) -> Array:
        first, *others = self._ways
        self._ways = [first]
        try:
            return first(obs, keywords)
        except Exception:  # A function for the other form can raise anything.
            for other in others:
                with contextlib.suppress(Exception):
                    actions, self._ways = other(obs, keywords), [other]
                    return actions
            raise

    def _ask_for_all(self, obs: Any, keywords: dict[str, Any]) -> Array:
        masks = {"action_mask": self.batch.masks()} if self._takes_masks else {}
        answer = self._player(obs, **masks, **keywords)
        return self._checked(answer, answer)

    def _ask_for_each(self, obs: Any, keywords: dict[str, Any]) -> Array:
        answers = [self._player(_indexed(obs, env), **keywords) for env in range(self.batch.size)]
        if self.batch.is_single:  # A single env also takes an array that holds one action.
            return self._checked(np.ravel(_plain(answers[0])), answers[0])
        return self._checked([_plain(each) for each in answers], answers[0])

    def _checked(self, actions: Any, shown: Any) -> Array:
        with contextlib.suppress(ValueError):  # It is ragged.
            array = _plain(actions)
            if array.shape == (self.batch.size,) and array.dtype.kind in "iuf":
                return array
        if shown is None:
            raise UserError(
                f"the agent {self._name} returned None; make sure that it returns an action for "
                f"each observation"
            )
        raise UserError(
            f"the agent {self._name} must give an action for each of {self.batch.size} "
            f"observations, not {brief(shown)}. {CLASS_FORM}"
        )


def owner_of(player: Any) -> Any:
    """What may hold an agent's memory: itself, or the object whose method it is."""
    if hasattr(player, "start_episodes"):
        return player
    inner = player.func if isinstance(player, functools.partial) else player
    owner = inner.__self__ if inspect.ismethod(inner) else inner
    # A learner's own reset is that of its training.
    is_learner = isinstance(owner, Learner) and not hasattr(owner, "start_episodes")
    return player if is_learner or inspect.isclass(owner) else owner


def _instance(agent: UserAgent, batch: Batch) -> Any:
    try:
        inspect.signature(agent.source).bind(batch)
    except TypeError:
        raise UserError(
            f"the class {agent.name} is called with the vector env that it will play in; "
            f"give it __init__(self, envs), or pass an object of it"
        ) from None
    if not callable(player := agent.source(as_vector(batch))):
        raise UserError(f"the class {agent.name} needs __call__(self, obs), which returns actions")
    return player


def _parameters(function: Any) -> list[str]:
    # A torch module's __call__ hands its arguments on to forward.
    names: list[str] = []
    for each in (function, getattr(function, "forward", None)):
        with contextlib.suppress(TypeError, ValueError):  # Built-in functions have no signature.
            names += inspect.signature(each).parameters  # type: ignore[arg-type]
    return names


def _indexed(obs: Any, index: int | None) -> Any:
    if isinstance(obs, dict):
        return {name: _indexed(part, index) for name, part in obs.items()}
    return np.asarray(obs)[index]


def _plain(values: Any) -> Array:
    """Also from a torch tensor that has a gradient or lies on a GPU."""
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
