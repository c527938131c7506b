"""The engine: the states of a batch of envs, which the single, vector and SB3 envs all step."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from jb_env.core.level_bank import LevelBank, Stages, as_bytes
from jb_env.core.level_sampler import LevelSampler
from jb_env.core.loops.observe import compile_loop, write_masks
from jb_env.core.loops.step import are_valid, compile_advance, result_dtype
from jb_env.core.observers import Observer, make_observer
from jb_env.core.settings import check_settings, step_limit
from jb_env.gamekit.guards import kernels_of
from jb_env.gamekit.level import NoLevel
from jb_env.gamekit.registry import Entry
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.stepping import is_truncated, make_config, step_values
from jb_env.kernels.jit import FixedSignatureKernel
from jb_env.kernels.rng import stream_for
from jb_env.kernels.types import Array, PackedLevel, State
from jb_env.util.errors import UserError, brief
from jb_env.util.options import check_indices, check_seed, int_range
from jb_env.util.threads import ThreadPool

MAX_ENVS = 2**20
_TURNS_PER_SECOND = 4.0


class EnvState(NamedTuple):
    """All that one env holds."""

    state: Array  # one element
    run: Stages  # empty for a generated level, which the state's seed gives back
    frames: bytes  # the frame stack, if there is one


class Engine:
    # From its 30th attribute on, CPython finds them all more slowly, and one env loses 4%.
    def __init__(
        self,
        env_id: str | Entry,
        given: Mapping[str, Any],
        num_envs: int = 1,
        num_threads: int = 1,
        max_episode_steps: int | None = None,
        *,
        autoreset: bool = False,
        observes: bool = True,
    ) -> None:
        """An engine that `observes` nothing serves players that read the states, or are blind."""
        self.size: int = int_range(1, MAX_ENVS).check("the number of envs", num_envs)
        self._threads = ThreadPool(num_threads)
        self.settings = settings = check_settings(env_id, given)
        self.game, options, generated = settings.game, settings.options, settings.generated
        game = self.game
        self.num_actions = len(game.action_names)
        self.has_masks = game.kernels.mask is not None
        self._observes = observes
        self._compile()

        limit = step_limit(max_episode_steps)
        stepping = step_values(options) | {"max_steps": limit, "autoreset": autoreset}
        self.configs = make_config(game.config_fields, {**stepping, **game.config()})
        self.states = np.zeros(self.size, game.layout.dtype)
        self.restarts = np.zeros(self.size, bool)  # whose next advance starts an episode
        self.returns = np.zeros((self.size, 2))  # of the present episode, and the one before
        self.episode_numbers = np.zeros(self.size, np.int64)  # Each rises as an episode starts.
        self.all_envs = np.arange(self.size, dtype=np.uint64)
        self.started = self.is_seeded = False
        self._blank = np.zeros(1, game.layout.dtype)
        self._blank[["level_seed", "difficulty", "level_index"]] = (-1, -1, -1)
        self.actions = np.zeros(self.size, np.int64)

        self.bank = LevelBank(game.level_type.dtype, self.size, has_own_rows=generated)
        self.sampler, self.level_changes = LevelSampler(settings, self.bank), 0
        # of the last step
        self.results = np.zeros(self.size, result_dtype(game, generated=generated))
        self._own = self.restarts, self.returns, self.episode_numbers, self.actions, self.results
        self._all_info_keys = (self.results.dtype.names or ())[3:]
        # An id with generated levels reports a level_index only once it has had a pool.
        self.info_keys = self._all_info_keys[: -1 if generated else None]

    def _compile(self) -> None:
        # Held by every public call, as no kernel may see arrays that another thread is changing.
        self.lock = threading.RLock()
        game, settings = self.game, self.settings
        self.observer = (
            make_observer(game, settings.options, self.size) if self._observes else Observer()
        )
        self._advance = compile_advance(game, generated=settings.generated)
        # for Python to call
        self.kernels = kernels_of(game, "report", *["draw"] * bool(game.kernels.draw))
        self._are_valid = FixedSignatureKernel(are_valid)
        if self.has_masks:
            self._write_masks = compile_loop(write_masks, game)

    def __getstate__(self) -> dict[str, Any]:
        compiled = ("lock", "kernels", "_are_valid", "_advance", "_write_masks", "observer")
        kept = {name: value for name, value in vars(self).items() if name not in compiled}
        return kept | {"frames": list(map(self.observer.frames_of, range(self.size)))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        frames = state.pop("frames")
        vars(self).update(state)
        self._compile()
        for env, stack in enumerate(frames):
            self.observer.set_frames(env, stack)

    @property
    def world(self) -> tuple[Array, ...]:
        """The arrays that every loop starts with."""
        return self.states, self.bank.placements, self.bank.levels, self.configs

    @property
    def ticks_per_second(self) -> float:
        """The pace of real time, or in a turn-based game one that a viewer can follow."""
        return self.game.ticks_per_second or _TURNS_PER_SECOND

    @property
    def steps_per_second(self) -> float:
        return self.ticks_per_second / int(self.configs["frame_skip"][0])

    def level(self, env: int, state: State | None = None) -> PackedLevel:
        """The packed level of an env's state, or of another state on the same run."""
        stage = (self.states[env] if state is None else state)["stage"]
        first, count = self.bank.placements[env].item()
        level: PackedLevel = self.bank.levels[first + min(int(stage), count - 1)]
        return level

    def new_rows(self) -> Array:
        return np.empty((self.size, self.observer.row_size), self.observer.dtype)

    def require_started(self) -> None:
        if not self.started:
            raise ResetNeeded("call reset first: this env has no episode yet")

    def indices(self, chosen: Any) -> Array:
        """Env numbers, from None (all), one number, or a list."""
        if chosen is None:
            return self.all_envs
        return check_indices(chosen, self.size, "an env's index").view(np.uint64)

    def take_actions(self, actions: Any) -> None:
        """Check one action per env, and keep a copy in `actions` for the next step."""
        if (
            type(actions) is np.ndarray
            and actions.dtype.kind in "iu"
            and actions.shape == (self.size,)
        ):
            self.actions[:] = actions
            if self._are_valid.call(self.actions, self.num_actions):
                return
            self.actions[:] = 0
        self.actions[:] = self.check_actions(actions)

    def check_actions(self, actions: Any) -> Array:
        given = np.asarray(actions)
        if given.shape != (self.size,):
            raise UserError(f"give one action per env, shape ({self.size},), not {given.shape}")
        if given.dtype.kind in "iu" or (
            given.dtype.kind == "f" and (np.abs(given) < 2**31).all() and not (given % 1).any()
        ):
            checked = given.astype(np.int64)
            if checked.view(np.uint64).max() < self.num_actions:
                return checked
        listed = given.tolist()
        wrong = next((each for each in listed if each not in range(self.num_actions)), listed[0])
        raise UserError(
            f"an action must be an integer from 0 to {self.num_actions - 1}, not {brief(wrong)}"
        )

    def run_loop(self, envs: Array, world: tuple[Array, ...], own: tuple[Array, ...]) -> int:
        """Step some envs. `own` is `_own`, or stands in for it."""
        s = self.sampler
        ended: int = self._advance.call(
            envs, *world, *own, s.requests, s.pool, s.seeds, s.rules, s.style, self._blank
        )
        return ended

    def ticks_from(self, env: int, state: State, action: int) -> list[State]:
        """Where each tick of a step would take a state on an env's levels, until the game ends."""
        own = (
            np.zeros(1, bool),
            np.zeros((1, 2)),
            np.zeros(1, np.int64),
            np.array([action], np.int64),
        )
        configs, results, passed = self.configs.copy(), self.results[:1].copy(), []
        for ticks in range(1, int(self.configs["frame_skip"][0]) + 1):
            configs["frame_skip"], states = ticks, np.array([state], self.states.dtype)
            world = states, self.bank.placements[[env]], self.bank.levels, configs
            self.run_loop(self.all_envs[:1], world, (*own, results))
            passed.append(states[0])
            if results["terminated"][0]:
                break
        return passed

    def advance(self, envs: Array, rows: Array) -> int:
        """Step some envs with `actions`, or restart them if that is due."""
        world = self.states, self.bank.placements, self.bank.levels, self.configs
        ended = self.run_loop(envs, world, self._own)
        self.observer.write(envs, world, rows)
        return ended

    def step(self, rows: Array) -> int:
        """Step every env with `actions`, filling `rows` and `results`. Returns how many ended."""
        if not self.started:
            self.require_started()
        if self._threads.count == 1:
            return self.advance(self.all_envs, rows)
        return self._threads.total(lambda envs: self.advance(envs, rows), self.all_envs)

    def restart(self, envs: Array, rows: Array) -> None:
        """Start new episodes, and put their first observations in `rows`."""
        self.restarts[envs] = True
        self.advance(envs, rows)

    def reset(
        self, envs: Array, seeds: Sequence[Any], options: Sequence[Mapping[str, Any]] = ()
    ) -> Array:
        """Reset some envs, each with its seed (or None) and options. Returns all observations."""
        if len(envs) < self.size:
            self.require_started()
        seeds = [None if seed is None else check_seed(seed) for seed in seeds]
        requests = self.sampler.check_requests(options)
        if requests and self.game.level_type is NoLevel:  # Its level is all that a seed gives.
            seeds = [r.get("level_seed", seed) for r, seed in zip(requests, seeds, strict=True)]
        if not self.is_seeded:
            self.is_seeded = True
            self.states["rng"] = np.random.PCG64().random_raw(self.size)
        self.seed(envs, seeds)
        if requests:
            self.sampler.ask(envs, requests)
        rows, self.results[:] = self.new_rows(), 0
        self.restarts[envs] = True
        self.run_loop(envs, self.world, self._own)
        self.started = True
        for env, request in zip(envs.tolist(), requests, strict=False):
            if (name := self.game.start_option) in request:
                state, level = self.states[env], self.level(env)
                self.game.start_at(state, level, request[name])
                self.kernels["report"](state, level, self.configs[0], self.results[env])
        self.observer.write(envs, self.world, rows)
        if len(envs) < self.size:
            self.observer.repeat(np.setdiff1d(self.all_envs, envs), self.world, rows)
        return rows

    def seed(self, envs: Array, seeds: Sequence[int | None]) -> None:
        """Start each env's random stream from its seed, unless that is None."""
        self.is_seeded = True
        streams = [stream_for(seed) for seed in seeds if seed is not None]
        self.states["rng"][envs[[seed is not None for seed in seeds]]] = np.array(
            streams, np.uint64
        )

    def episode(self, env: int) -> EnvState:
        self.require_started()
        state = self.states[env : env + 1].copy()
        run, sampler = self.bank.run_of(env), self.sampler
        if not run and not sampler.has_default_style:  # The seed alone would give another level.
            seed, difficulty = state["level_seed"].item(), state["difficulty"].item()
            run = (sampler.generator.make(seed, difficulty),)
        return EnvState(state, run, self.observer.frames_of(env))

    def load(self, envs: Array, episodes: Sequence[EnvState]) -> None:
        """Put checked episodes, each with its levels, in some envs."""
        self.sampler.store([each.run for each in episodes])
        for env, episode in zip(envs.tolist(), episodes, strict=True):
            self.states[env] = self._blank[0]  # Its stage fits any run, should Ctrl-C come now.
            self.bank.put_on_run(env, episode.run)
            self.states[env] = episode.state[0]
            self.observer.set_frames(env, episode.frames)
        states, config = self.states[envs], self.configs[0]
        has_ended = (states["outcome"] != Outcome.PLAYING) | is_truncated(states, config)
        self.restarts[envs], self.returns[envs] = has_ended & config["autoreset"], 0
        self.episode_numbers[envs] += states["steps"] == 0
        self.started = self.is_seeded = True
        self._find_in_pool(envs)

    def copy(self, sources: Array, targets: Array) -> None:
        """Give each target env the episode that its source has now."""
        self.require_started()
        seeds, difficulties = self.states["level_seed"], self.states["difficulty"]
        is_same = (seeds[sources] == seeds[targets]) & (
            difficulties[sources] == difficulties[targets]
        )
        states = as_bytes(self.states)[sources]
        self.states["stage"][targets] = 0  # That fits any run, should Ctrl-C come now.
        self.bank.copy(sources, targets, is_same)
        as_bytes(self.states)[targets] = states
        for array in (self.restarts, self.returns):
            array[targets] = array[sources]
        self.episode_numbers[targets] += self.states["steps"][targets] == 0
        self.observer.copy_frames(sources, targets)

    def set_levels(self, changes: Mapping[str, Any]) -> None:
        self.sampler.set_levels(changes)
        self.level_changes += bool(changes.keys() & {"level", "weights"})
        if "level" in changes:
            self.info_keys = self._all_info_keys
            self._find_in_pool(self.all_envs)

    def replace_levels(self, indices: Any, levels: object) -> None:
        places = self.sampler.replace_levels(indices, levels)
        self.level_changes += 1
        affected = self.settings.plays_runs | np.isin(self.states["level_index"], places)
        if not self.settings.plays_runs:  # A level that is being played may also enter the pool.
            affected |= np.isin(self.bank.placements["first"], self.sampler.pool["first"][places])
        self._find_in_pool(self.all_envs[affected])

    def _find_in_pool(self, envs: Array) -> None:
        """Make each running episode's level_index true of the present pool."""
        indices = self.states["level_index"]
        for env in envs.tolist() if self.started else ():
            indices[env] = self.sampler.index_of(self.bank.run_of(env), int(indices[env]))

    def observe(self) -> Array:
        """Every env's present observation, flat."""
        rows = self.new_rows()
        self.observer.repeat(self.all_envs, self.world, rows)
        return rows

    def masks(self) -> Array:
        """Each env's allowed actions."""
        self.require_started()
        if not self.has_masks:
            return np.ones((self.size, self.num_actions), bool)
        masks = np.zeros((self.size, self.num_actions), bool)
        self._write_masks.call(self.all_envs, *self.world, masks)
        return masks

    def close(self) -> None:
        self._threads.close()
