"""What agents, windows and recorders may see of a running env. Nothing here changes it."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from jb_env.core.engine import Engine
from jb_env.core.level_bank import Stages
from jb_env.core.settings import recorded
from jb_env.gamekit.game import Symmetry
from jb_env.gamekit.level import BaseLevel
from jb_env.kernels.types import Array, Config, PackedLevel, State
from jb_env.util.errors import UserError, brief

_WINDOW_SIDE = 640  # A window's frames are enlarged by a whole factor, to about this.


class EnvView:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.entry, self.options, self.game, self.has_users_level = engine.settings
        self.generated = engine.settings.generated
        self.has_masks, self.ticks_per_second = engine.has_masks, engine.ticks_per_second
        self.window_scale = max(-(-_WINDOW_SIDE // max(self.game.frame_size)), 1)

    @property
    def space(self) -> gymnasium.Space[Any]:
        """Of one env's observations."""
        return self._engine.observer.space

    @property
    def config(self) -> Config:
        config: Config = self._engine.configs[0]
        return config

    @property
    def has_started(self) -> bool:
        return self._engine.started

    @property
    def level_changes(self) -> int:
        """How often the pool or its weights have been changed."""
        return self._engine.level_changes

    def symmetry(self) -> Symmetry | None:
        """The game's symmetry, for this env's flat grid or stack of grids."""
        if (one := self.game.symmetry()) is None:
            return None
        starts = len(one.entries) * np.arange(self.options["frame_stack"])
        entries = (starts[:, None] + one.entries).ravel()
        return Symmetry(entries, np.tile(one.signs, len(starts)), one.actions)

    def conditions(self) -> dict[str, Any]:
        """The id, and the options that differ from its base's defaults. Levels go by name."""
        root, sampler = self.entry.root, self._engine.sampler
        options = recorded({**self.options, **sampler.changed_settings})
        defaults = recorded({option.name: option.default for option in root.options})
        changed = {name: value for name, value in options.items() if value != defaults.get(name)}
        if sampler.levels and (self.has_users_level or sampler.levels != self.game.levels):
            changed["level"] = [level.name for level in sampler.levels]
        return {"id": self.entry.env_id, "options": changed}

    @property
    def pool(self) -> list[BaseLevel]:
        return list(self._engine.sampler.levels)

    def state(self, env: int = 0) -> State:
        """A copy of one env's state."""
        with self._engine.lock:
            self._engine.require_started()
            state: State = self._engine.states[env : env + 1].copy()[0]
            return state

    def states(self, envs: Array | None = None) -> Array:
        """The states of some envs, as a copy, or of all, to be read at once."""
        with self._engine.lock:
            return self._engine.states if envs is None else self._engine.states.take(envs)

    def observations(self) -> Any:
        """The observations of the envs' present states."""
        with self._engine.lock:
            return self._engine.observer.present(self._engine.observe())

    def ticks_from(self, env: int, state: State, action: int) -> list[State]:
        """Where each tick of a step with a valid action would take a state of this episode."""
        with self._engine.lock:
            return self._engine.ticks_from(env, state, action)

    def episode_numbers(self) -> Array:
        """For each env, a number that changes whenever an episode starts."""
        with self._engine.lock:
            return self._engine.episode_numbers.copy()

    def last_action(self, env: int = 0) -> int:
        """The action that reached an env in its last step, after any wrappers."""
        return int(self._engine.actions[env])

    def shares_envs_with(self, other: "EnvView") -> bool:
        return self._engine is other._engine

    def true_returns(self) -> Array:
        """Each env's return before any wrapper; just after a restart, the last episode's."""
        engine = self._engine
        with engine.lock:
            return np.where(engine.states["steps"] > 0, engine.returns[:, 0], engine.returns[:, 1])

    def run(self, env: int = 0) -> Stages:
        """The levels that an env is playing; none if its seed gives its level back."""
        with self._engine.lock:
            return self._engine.episode(env).run

    def level(self, env: int = 0, state: State | None = None) -> PackedLevel:
        """The packed level of an env's state, or of another state on the same run."""
        with self._engine.lock:
            return self._engine.level(env, state)

    def generate_levels(self, rolls: Array) -> list[BaseLevel]:
        """The levels that this env would generate for these random numbers from 0 to 1."""
        with self._engine.lock:
            return [self._engine.sampler.generate(roll) for roll in rolls.tolist()]

    def masks(self) -> Array:
        with self._engine.lock:
            return self._engine.masks()

    def expert(self) -> Callable[[], Array]:
        """A new expert, which gives an action for each env's present state."""
        engine, expert = self._engine, self.game.expert()

        def actions() -> Array:
            with engine.lock:
                engine.require_started()
                states, bank = engine.states, engine.bank
                return expert(states, bank.levels, bank.rows(states), engine.configs)

        return actions

    def paint(self, env: int = 0, state: State | None = None, scale: int = 1) -> Array:
        """A canvas with the score display, of an env's state or of another on the same run."""
        game, engine = self.game, self._engine
        game.require_pictures()
        draw, configs = engine.kernels["draw"], engine.configs.copy()
        configs["for_people"] = True
        size = game.frame_size[0] * scale, game.frame_size[1] * scale
        canvas = np.empty(size, np.uint32)
        with engine.lock:
            state = self.state(env) if state is None else state
            level = engine.level(env, state)
            draw(state, level, configs[0], game.art(*size), canvas)
            game.annotate(canvas, state, level)
        return canvas

    def text(self, env: int = 0) -> str:
        with self._engine.lock:
            return self.game.as_text(self.state(env), self.level(env))

    def preview(self, action: int, env: int = 0) -> list[State]:
        """The states that one env will pass through within its next step, the last left out."""
        engine = self._engine
        with engine.lock:
            state, checked = self.state(env), engine.check_actions([action] * engine.size)[0]
            if engine.restarts[env] or engine.configs["frame_skip"][0] == 1:
                return []
            return engine.ticks_from(env, state, checked)[:-1]


def views_of(env: Any) -> list[EnvView]:
    """One view of our own envs, or one per env of a SyncVectorEnv or a DummyVecEnv."""
    inner: Any = getattr(env, "unwrapped", None)
    if hasattr(inner, "envs"):
        return [view for each in inner.envs for view in views_of(each)]
    engine = getattr(inner, "_engine", None)
    if not isinstance(engine, Engine):
        raise UserError(f"expected an env made by jb_env in this process, not {brief(env)}")
    return [EnvView(engine)]


def view_of(env: Any) -> EnvView:
    return views_of(env)[0]


def single_view_of(env: Any) -> EnvView:
    if not isinstance(env, gymnasium.Env):
        raise UserError("this needs a single env, from jb_env.make, and not a vector env")
    return view_of(env)
