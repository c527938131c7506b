"""Replays: what it takes to play one episode again, exactly, without the level's file."""

import base64
import io
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np

from jb_env.core.engine import Engine
from jb_env.core.make import make
from jb_env.core.playing.rollout import Rollout
from jb_env.core.settings import recorded, without_unused
from jb_env.core.view import EnvView, view_of
from jb_env.gamekit.common_options import TICK_OPTIONS
from jb_env.gamekit.registry import Entry, lookup, lookup_stored
from jb_env.kernels.types import Array, State
from jb_env.recording.video import check_suffix, cut, game_frames, write_gif, write_video
from jb_env.util import documents, files
from jb_env.util.errors import FormatError
from jb_env.util.options import refuse_unknown

if TYPE_CHECKING:
    from jb_env.core.make import WrappedEnv

VERSION = 1
SUFFIX = ".replay"
MAX_STEPS = 20_000_000
_INLINE_SECONDS, _INLINE_RATE = 20, 12.5
_PAIRS_AT_ONCE = 100_000  # Checking all at once would double a long replay's memory.


class _Stored(msgspec.Struct):
    env_id: str
    options: dict[str, Any]
    seed: Annotated[int, msgspec.Meta(ge=0)]
    reset_options: dict[str, Any]
    actions: list[Any]  # pairs: an action, and the number of times that it is repeated


@dataclass
class Replay:
    """A recorded episode, which plays back exactly and needs no level file.

    `jb_agents.record` and `jb_env.load_replay` return one. A notebook shows it as an animation.

    Attributes:
        env_id: The id of the env that it was played in.
        options: The env options that affect the rules, and the levels.
        seed: The seed to pass to `reset`.
        reset_options: The options to pass to `reset`.
        actions: The action of each step.

    Example:
        >>> env = jb_env.make("JB-Ice-v0")
        >>> replay = jb_agents.record(jb_agents.load("ppo", env), env)
        >>> env = replay.make_env()
        >>> obs, info = env.reset(seed=replay.seed, options=replay.reset_options)
        >>> rewards = [env.step(action)[1] for action in replay.actions]
    """

    env_id: str
    options: dict[str, Any] = field(repr=False)  # those that shape the rules, and the level
    seed: int
    reset_options: dict[str, Any]
    actions: list[int] = field(repr=False)

    def make_env(self, **options: Any) -> "WrappedEnv":
        """Create the env that the episode was played in, without a time limit.

        Args:
            **options: More env options, such as `obs_type` or `render_mode`.

        Returns:
            The env. Reset it with `seed` and `reset_options`, and then step it with `actions`.
        """
        kept = without_unused(lookup(self.env_id), self.options | options)
        return make(self.env_id, **{"max_episode_steps": -1, **kept, **options})

    def all_options(self) -> dict[str, Any]:
        """Its options, and the defaults of those that the game has gained since it was stored."""
        return {each.name: each.default for each in lookup(self.env_id).game.options} | self.options

    def save(self, path: files.PathLike, seconds: float | None = None) -> None:
        """Write the replay, or a video of it.

        Args:
            path: A file name that ends in .replay, .gif or .mp4. MP4 needs the `video` extra.
            seconds: The greatest length of a video. None means the whole episode.
        """
        if Path(path).suffix.lower() == SUFFIX:
            with documents.naming(path):
                document = self.to_json()
                self.from_json(document)  # Nothing is written that would not load again.
            documents.write(path, document)
        else:
            check_suffix(Path(path), SUFFIX)
            lookup(self.env_id).game.require_pictures()
            write_video(self._frames, Path(path), seconds)

    def _frames(self, rate: float, enlarged: bool) -> Iterator[Array]:
        return game_frames(*every_tick(self), rate, enlarged)

    def _repr_html_(self) -> str | None:
        """An animation for a notebook, which stores it; so it is short and has few frames."""
        if lookup(self.env_id).game.kernels.draw is None:
            return None
        gif = io.BytesIO()
        write_gif(cut(self._frames, _INLINE_SECONDS), gif, _INLINE_RATE)
        source = f"data:image/gif;base64,{base64.b64encode(gif.getvalue()).decode()}"
        words = f"{lookup(self.env_id).env_id}, {len(self.actions):,} steps"
        return (
            f'<img src="{source}" alt="{words}" title="{words}; up to {_INLINE_SECONDS} s shown">'
        )

    def to_json(self) -> dict[str, Any]:
        _check_length(len(self.actions))
        return documents.header("replay", VERSION) | vars(self) | {"actions": pairs(self.actions)}

    @classmethod
    def from_json(cls, document: object) -> "Replay":
        documents.check_header(document, "replay", VERSION)
        stored = documents.convert(document, _Stored)
        entry, options, start = lookup_stored(stored.env_id), stored.options, stored.reset_options
        refuse_unknown(options, [*rule_options(entry), "level"], "option")
        # A stranger's replay must not make us open the files that it names.
        levels = documents.convert(options.get("level", []), list[Any])
        if "level" in start or not all(isinstance(level, dict) for level in levels):
            raise FormatError("the replay is damaged: it must hold its levels, not name them")
        engine = Engine(entry.env_id, without_unused(entry, options))
        engine.sampler.check_requests([start])
        actions = expand(stored.actions, engine.num_actions)
        return cls(entry.env_id, options, stored.seed, start, actions)


def load_replay(path: files.PathLike) -> Replay:
    """Read a recorded episode.

    Args:
        path: A .replay file.

    Returns:
        The `Replay`.

    Raises:
        FormatError: If the file is damaged, or comes from a newer release.

    Example:
        >>> env = jb_env.make("JB-Ice-v0")
        >>> jb_agents.record(jb_agents.load("ppo", env), env).save("ice.replay")
        >>> jb_env.load_replay("ice.replay").env_id
        'JB-Ice-v0'
    """
    with documents.reading(path, "replay", VERSION) as document:
        return Replay.from_json(document)


def begin_replay(
    view: EnvView, seed: int, reset_options: Mapping[str, Any] | None = None
) -> Replay:
    """An empty replay of the episode that a single env has just been reset to."""
    options = {name: view.options[name] for name in rule_options(view.entry)}
    start = {k: v for k, v in (reset_options or {}).items() if k == view.game.start_option}
    if run := view.run():
        if view.has_users_level or view.entry.level or list(run) != view.game.levels:
            options["level"] = run
    else:
        start |= {name: view.state()[name].item() for name in ("level_seed", "difficulty")}
    return Replay(view.entry.root.env_id, recorded(options), seed, recorded(start), [])


def every_tick(replay: Replay) -> tuple[EnvView, Iterator[State]]:
    """A view of an env that plays the replay, and its state at the start and after each tick."""
    env = replay.make_env().unwrapped
    rollout, view = Rollout(env, replay.seed, [replay.reset_options], truncates=False), view_of(env)

    def states() -> Iterator[State]:
        yield view.state()
        steps = rollout.replay(replay.actions)
        while rollout.playing[0] and replay.actions:
            yield from view.preview(replay.actions[rollout.steps])
            next(steps)
            yield view.state()

    return view, states()


def rule_options(entry: Entry) -> list[str]:
    ticking = TICK_OPTIONS if entry.game.ticks_per_second else ()
    return [option.name for option in (*ticking, *entry.game.options)]


def _check_length(steps: int) -> None:
    if steps > MAX_STEPS:
        raise FormatError(f"a replay has at most {MAX_STEPS:,} steps; record a shorter episode")


def pairs(actions: list[int]) -> list[list[int]]:
    """Each action with the number of times that it is repeated, as files store them."""
    return [[int(action), len(list(same))] for action, same in itertools.groupby(actions)]


def expand(repeats: list[Any], num_actions: int) -> list[int]:
    actions: list[int] = []
    for start in range(0, len(repeats), _PAIRS_AT_ONCE):
        some = documents.convert(repeats[start : start + _PAIRS_AT_ONCE], list[tuple[int, int]])
        if not all(0 <= action < num_actions and count > 0 for action, count in some):
            raise FormatError("the replay is damaged: its actions must be pairs [action, count]")
        _check_length(len(actions) + sum(count for _, count in some))
        actions += np.repeat(*np.array(some, np.int64).T).tolist()
    return actions
