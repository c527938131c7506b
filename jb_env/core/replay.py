"""Replays: what it takes to play one episode again, exactly, without the level's file."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import gymnasium
import numpy as np

from jb_env.core import files
from jb_env.core.batch import Batch, check_seed
from jb_env.core.env import Env
from jb_env.core.errors import FormatError, UserError
from jb_env.core.jit import Record
from jb_env.core.make import make, recorded
from jb_env.core.options import refuse_unknown
from jb_env.core.registry import TICK_OPTIONS, Entry, lookup

VERSION = 1
SUFFIX = ".replay"
MAX_STEPS = 20_000_000


@dataclass
class Replay:
    """Reset `make_env()` with `seed` and `reset_options`, then step it with `actions`."""

    env_id: str
    options: dict[str, Any] = field(repr=False)  # those that shape the rules, and the level
    seed: int
    reset_options: dict[str, Any]
    actions: list[int] = field(repr=False)

    def make_env(self, **options: Any) -> gymnasium.Env[Any, Any]:
        """The env that it was played in, with no time limit. Add `obs_type` or `render_mode`."""
        return make(self.env_id, **{"max_episode_steps": -1, **self.options, **options})

    def save(self, path: files.PathLike, seconds: float | None = None) -> None:
        """Write a .replay file, or a .gif or .mp4 of the first `seconds` (by default, all)."""
        if Path(path).suffix.lower() == SUFFIX:
            files.write_json(path, self.to_json())
        else:
            from jb_env.core.video import write_video

            write_video(self, Path(path), seconds)

    def to_json(self) -> dict[str, Any]:
        repeats = [[action, len(list(same))] for action, same in itertools.groupby(self.actions)]
        return files.header("replay", VERSION) | vars(self) | {"actions": repeats}

    @classmethod
    def from_json(cls, document: object) -> "Replay":
        files.check_header(document, "replay", VERSION)
        entry = lookup(files.entry(document, "env_id", str))
        options, start = (files.entry(document, key, dict) for key in ("options", "reset_options"))
        refuse_unknown(options, [*_rule_options(entry), "level"], "option")
        # A stranger's replay must not make us open the files that it names.
        levels = files.entry(options, "level", list) if "level" in options else []
        if "level" in start or not all(isinstance(level, dict) for level in levels):
            raise FormatError("the replay is damaged: it must hold its levels, not name them")
        batch = Batch(entry.env_id, options)
        batch.check_requests([start])
        seed = check_seed(files.entry(document, "seed", int))
        actions = _expand(files.entry(document, "actions", list), batch.num_actions)
        return cls(entry.env_id, options, seed, start, actions)


def load_replay(path: files.PathLike) -> Replay:
    """Read a .replay file, or raise FormatError."""
    with files.reading(path, "replay", VERSION) as document:
        return Replay.from_json(document)


def begin_replay(batch: Batch, seed: int, reset_options: Mapping[str, Any] | None = None) -> Replay:
    """An empty replay of the episode that a single env has just been reset to."""
    options = {name: batch.options[name] for name in _rule_options(batch.entry)}
    start = {k: v for k, v in (reset_options or {}).items() if k == batch.game.start_option}
    if run := batch.source.run_of(0):
        if batch.has_users_level or batch.entry.level or list(run) != batch.game.levels:
            options["level"] = run
    else:
        start |= {name: batch.states[name].item() for name in ("level_seed", "difficulty")}
    return Replay(batch.entry.env_id, recorded(options), seed, recorded(start), [])


def batch_of(env: gymnasium.Env[Any, Any]) -> Batch:
    if not isinstance(env, gymnasium.Env) or not isinstance(env.unwrapped, Env):
        raise UserError("this needs a single env, from jb_env.make")
    return env.unwrapped._batch


def every_tick(replay: Replay) -> tuple[Batch, Iterator[Record]]:
    """A batch that plays the replay, and its state at the start and after each tick."""
    env = cast(Env, replay.make_env().unwrapped)
    env.reset(seed=replay.seed, options=replay.reset_options)

    def states() -> Iterator[Record]:
        yield env.state
        for action in replay.actions:
            yield from env._batch.preview(0, action)
            terminated = env.step(action)[2]
            yield env.state
            if terminated:
                return

    return env._batch, states()


def _rule_options(entry: Entry) -> list[str]:
    ticking = TICK_OPTIONS if entry.game.ticks_per_second else ()
    return [option.name for option in (*ticking, *entry.game.options)]


def _expand(repeats: list[Any], num_actions: int) -> list[int]:
    for pair in repeats:
        is_pair = isinstance(pair, list) and [type(number) for number in pair] == [int, int]
        if not (is_pair and 0 <= pair[0] < num_actions and pair[1] > 0):
            raise FormatError("the replay is damaged: its actions must be pairs [action, count]")
    if sum(count for _, count in repeats) > MAX_STEPS:
        raise FormatError(f"a replay has at most {MAX_STEPS:,} steps")
    actions: list[int] = np.repeat(*np.array(repeats, np.int64).reshape(-1, 2).T).tolist()
    return actions
