"""A batch of envs of one game: what the Env, the VectorEnv and the SB3 VecEnv all drive."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from jb_env.core import loops
from jb_env.core.errors import UserError, brief
from jb_env.core.jit import Array, Record
from jb_env.core.layout import Outcome
from jb_env.core.level import gather, shipped
from jb_env.core.make import recorded, step_limit
from jb_env.core.observers import bytes_per_observation, make_observer
from jb_env.core.options import refuse_unknown, resolve, whole
from jb_env.core.registry import GENERATOR_OPTIONS, PIXEL_OPTIONS, lookup
from jb_env.core.rng import stream_for
from jb_env.core.source import LevelSource
from jb_env.core.workers import Workers

MAX_ENVS = 2**20
MAX_THREADS = 256
MAX_BATCH_BYTES = 4 * 2**30
_TURNS_PER_SECOND = 4.0


class Step(NamedTuple):
    """The arrays that a step fills, each with one entry per env."""

    rows: Array  # observations, flat
    rewards: Array
    terminated: Array
    truncated: Array
    infos: Array


class Batch:
    def __init__(
        self,
        env_id: str,
        given: Mapping[str, Any],
        num_envs: int = 1,
        num_threads: int = 1,
        max_episode_steps: int | None = None,
        *,
        autoreset: bool = False,
    ) -> None:
        self.entry = entry = lookup(env_id)
        self.size: int = whole(1, MAX_ENVS).check("the number of envs", num_envs)
        self._workers = Workers(whole(1, MAX_THREADS).check("num_threads", num_threads))
        self.options = options = resolve(entry.options, given)
        _refuse_idle_options(options)
        kind, level = entry.game, options.pop("level")
        self.has_users_level = level is not None
        if level is None and entry.level:
            level = shipped(entry.level)
        levels = (
            [] if level is None else gather(kind.level_type, level, is_run=kind.levels_form_run)
        )
        self.game = game = kind({each.name: options[each.name] for each in kind.options}, levels)
        self.num_actions = len(game.action_names)
        if (needed := self.size * bytes_per_observation(game, options)) > MAX_BATCH_BYTES:
            raise UserError(
                f"one batch of observations would take {needed / 2**30:,.1f} GiB, above the limit "
                f"of {MAX_BATCH_BYTES >> 30} GiB; use fewer envs or smaller observations"
            )

        self.configs = loops.make_config(
            game,
            frame_skip=options.get("frame_skip", 1),
            sticky_actions=options.get("sticky_actions", 0),
            time_limit=options.get("time_limit", False),
            max_steps=step_limit(max_episode_steps),
            autoreset=autoreset,
        )
        self.states = np.zeros(self.size, game.layout.dtype)
        self.slots = np.zeros(self.size, loops.SLOT)
        self.everyone = np.arange(self.size, dtype=np.uint64)
        self.started = False
        self._blank = np.zeros(1, game.layout.dtype)
        self._blank[["level_seed", "difficulty", "level_index"]] = (-1, -1, -1)
        self._no_actions = np.zeros(self.size, np.int64)

        generated = entry.generated and not levels
        self.source = LevelSource(game, self.slots, self.configs, generated=generated)
        self.source.set_levels(
            {each.name: options[each.name] for each in GENERATOR_OPTIONS}
            if generated
            else {"level": game.levels}
        )
        self._info_dtype = loops.info_dtype(game, generated=generated)
        self.info_keys = self._info_dtype.names or ()
        self.reset_options = (
            "level",
            *(("level_seed", "difficulty") if generated else ()),
            *([game.start_option] if game.start_option else ()),
        )
        self.has_masks = game.kernels.mask is not None
        self._compile()

    def _compile(self) -> None:
        self._advance = loops.compile_loop(
            loops.advance, self.game, generated=self.source.generated
        )
        self.observer = make_observer(self.game, self.options, self.size)
        if self.has_masks:
            self._write_masks = loops.compile_loop(loops.write_masks, self.game)

    def __getstate__(self) -> dict[str, Any]:
        compiled = ("_advance", "_write_masks", "observer")
        kept = {name: value for name, value in vars(self).items() if name not in compiled}
        return kept | {"stacks": self.observer.stacks}

    def __setstate__(self, state: dict[str, Any]) -> None:
        stacks = state.pop("stacks")
        vars(self).update(state)
        self._compile()
        self.observer.stacks = stacks

    @property
    def world(self) -> tuple[Array, ...]:
        return self.states, self.slots, self.source.bank, self.configs

    @property
    def ticks_per_second(self) -> float:
        """The pace of real time, or in a turn-based game one that a viewer can follow."""
        return self.game.ticks_per_second or _TURNS_PER_SECOND

    @property
    def steps_per_second(self) -> float:
        return self.ticks_per_second / int(self.configs["frame_skip"][0])

    def level_rows(self) -> Array:
        """Where in the bank each env's present level is."""
        rows: Array = self.slots["first"] + self.states["stage"]
        return rows

    def level(self, env: int, state: Record = None) -> Record:
        """The packed level of an env's state, or of another state on the same run."""
        stage = (self.states[env] if state is None else state)["stage"]
        return self.source.bank[self.slots["first"][env] + stage]

    def new_rows(self) -> Array:
        return np.empty((self.size, self.observer.row_size), self.observer.dtype)

    def new_step(self) -> Step:
        size = self.size
        flags = np.zeros(size, bool), np.zeros(size, bool)
        return Step(self.new_rows(), np.zeros(size), *flags, np.zeros(size, self._info_dtype))

    def require_started(self) -> None:
        if not self.started:
            raise ResetNeeded("call reset first: this env has no episode yet")

    def check_actions(self, actions: Any) -> Array:
        """One action per env, as the kernels need them."""
        given = np.asarray(actions)
        if given.shape != (self.size,):
            raise UserError(f"give one action per env, shape ({self.size},), not {given.shape}")
        if given.dtype.kind in "iu" or (
            given.dtype.kind == "f" and (np.abs(given) < 2**31).all() and not (given % 1).any()
        ):
            checked = given.astype(np.int64)
            if checked.view(np.uint64).max() < self.num_actions:
                return checked
        raise UserError(
            f"an action must be a whole number from 0 to {self.num_actions - 1}, "
            f"not {brief(_first_wrong(given.tolist(), self.num_actions))}"
        )

    def advance(self, envs: Array, actions: Array, step: Step) -> int:
        """Step some envs and fill all of `step` but the observations; see `loops.advance`."""
        source = self.source
        ended: int = self._advance.call(
            envs,
            self.states,
            self.slots,
            source.bank,
            self.configs,
            source.choices,
            self._blank,
            actions,
            step.rewards,
            step.terminated,
            step.truncated,
            step.infos,
        )
        return ended

    def step(self, actions: Array) -> tuple[Step, int]:
        """Step every env with checked actions. Also returns how many episodes ended."""
        self.require_started()
        step, world = self.new_step(), self.world

        def job(envs: Array) -> int:
            ended = self.advance(envs, actions, step)
            self.observer.write(envs, world, step.rows)
            return ended

        return step, self._workers.total(job, self.everyone)

    def restart(self, envs: Array, step: Step) -> None:
        """Start new episodes, and put their first observations and infos in `step`."""
        self.slots["restart"][envs] = True
        flags = np.empty(self.size, bool)
        self.advance(
            envs, self._no_actions, Step(step.rows, np.empty(self.size), flags, flags, step.infos)
        )
        self.observer.write(envs, self.world, step.rows)

    def reset(
        self, envs: Array, seeds: Sequence[Any], options: Sequence[Mapping[str, Any]] = ()
    ) -> Step:
        """Reset some envs, each with its seed (or None) and, if any are given, its options."""
        if len(envs) < self.size:
            self.require_started()
        seeds = [None if seed is None else check_seed(seed) for seed in seeds]
        requests = self.check_requests(options)
        if not self.started:
            self.states["rng"] = np.frombuffer(secrets.token_bytes(8 * self.size), np.uint64)
        seeded = [seed is not None for seed in seeds]
        self.states["rng"][envs[seeded]] = np.array(
            [stream_for(seed) for seed in seeds if seed is not None], np.uint64
        )
        if requests:
            self.source.ask(envs, requests)
        self.started = True
        step = self.new_step()
        self.slots["restart"][envs] = True
        self.advance(envs, self._no_actions, step)
        for env, request in zip(envs.tolist(), requests, strict=False):
            if (name := self.game.start_option) in request:
                state, level = self.states[env], self.level(env)
                self.game.start_at(state, level, request[name])
                self.game.kernels.report(state, level, self.configs[0], step.infos[env])
        self.observer.write(self.everyone, self.world, step.rows)
        return step

    def check_requests(self, options: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        # Envs often share one mapping, whose level file is then read once.
        checked: dict[int, dict[str, Any]] = {}
        for each in options:
            if id(each) not in checked:
                if not isinstance(each, Mapping):
                    raise UserError(f"reset options must be a dict, not {brief(each)}")
                refuse_unknown(each, self.reset_options, "reset option")
                checked[id(each)] = self.source.check_request(each)
        return [checked[id(each)] for each in options]

    def observe(self) -> Array:
        rows = self.new_rows()
        self.observer.write(self.everyone, self.world, rows)
        return rows

    def masks(self, envs: Array | None = None) -> Array:
        """Each env's allowed actions. With `envs`, the other rows are all False."""
        self.require_started()
        if not self.has_masks:
            return np.ones((self.size, self.num_actions), bool)
        masks = np.zeros((self.size, self.num_actions), bool)
        self._write_masks.call(self.everyone if envs is None else envs, *self.world, masks)
        return masks

    def has_ended(self) -> Array:
        """Whether each env's episode is over."""
        config = self.configs[0]
        ended: Array = self.states["outcome"] != Outcome.PLAYING
        if config["time_limit"]:
            ended |= self.states["overdue"]
        if config["max_steps"]:
            ended |= self.states["steps"] >= config["max_steps"]
        return ended

    def indices(self, chosen: Any) -> Array:
        """Env numbers, from None (all), one number, or a list."""
        if chosen is None:
            return self.everyone
        number = whole(0, self.size - 1)
        listed = list(chosen) if np.ndim(chosen) else [chosen]
        return np.array([number.check("an env's index", each) for each in listed], np.uint64)

    def preview(self, env: int, action: int) -> list[Record]:
        """The states that one env will pass through within its next step, the last left out."""
        if self.slots["restart"][env]:
            return []
        configs, step = self.configs.copy(), Step(*(array[:1] for array in self.new_step()))
        passed = []
        for ticks in range(1, int(self.configs["frame_skip"][0])):
            states, slots = self.states[[env]], self.slots[[env]]
            configs["frame_skip"] = ticks
            self._advance.call(
                self.everyone[:1],
                states,
                slots,
                self.source.bank,
                configs,
                self.source.choices,
                self._blank,
                np.array([action], np.int64),
                *step[1:],
            )
            if step.terminated[0]:
                break
            passed.append(states[0])
        return passed

    def close(self) -> None:
        self._workers.close()


def portable_options(env_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Checked options in their JSON form, with levels spelled out so that no file is needed."""
    own = {name: value for name, value in options.items() if name != "max_episode_steps"}
    batch = Batch(env_id, own, max_episode_steps=options.get("max_episode_steps"))
    return recorded({**options, "level": batch.game.levels} if batch.has_users_level else options)


def check_seed(seed: Any) -> int:
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
        raise UserError(f"a seed must be a whole number, 0 or more, not {brief(seed)}")
    return int(seed)


def _first_wrong(actions: list[Any], count: int) -> Any:
    return next((action for action in actions if action not in range(count)), actions[0])


def _refuse_idle_options(options: Mapping[str, Any]) -> None:
    """An option that would be ignored is more likely a mistake than meant."""
    for option in PIXEL_OPTIONS:
        if options["obs_type"] != "pixels" and options[option.name] != option.default:
            raise UserError(f'{option.name} applies to pixels only; add obs_type="pixels"')
    for option in GENERATOR_OPTIONS:
        value = options.get(option.name, option.default)
        if options["level"] is not None and not np.array_equal(value, option.default):
            raise UserError(f"{option.name} applies to generated levels only; leave out level")
