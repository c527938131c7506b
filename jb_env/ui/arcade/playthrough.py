"""One game in progress: the env itself, a tick at a time, and its replay so far."""

import secrets
from collections.abc import Iterator, Mapping
from typing import Any, cast

import msgspec

from jb_env.core.env import Env
from jb_env.core.settings import recorded
from jb_env.core.snapshot import Snapshot
from jb_env.core.view import view_of
from jb_env.gamekit.hand_play import Controls
from jb_env.gamekit.registry import lookup
from jb_env.gamekit.state import Outcome
from jb_env.kernels.jit import Array, Record
from jb_env.recording.replay import Replay, begin_replay, every_tick
from jb_env.ui.arcade.storage import Number
from jb_env.util.documents import convert
from jb_env.util.errors import FormatError


class _Stored(msgspec.Struct):
    course: str | None
    seconds: Number
    snapshot: dict[str, Any]
    replay: dict[str, Any]


class Playthrough:
    def __init__(self, replay: Replay, course: str | None = None) -> None:
        """A game at the start of `replay`. Only one on a named course is ranked."""
        self.replay, self.course = replay, course
        self.env = cast(Env, replay.make_env().unwrapped)
        self.env.reset(seed=replay.seed, options=replay.reset_options)
        self.view = view_of(self.env)
        self.hand_play = self.view.game.hand_play()(self.view.level())
        self.seconds = 0.0  # on the clock
        self.ghost: list[Record] = []

    @classmethod
    def new(
        cls,
        env_id: str,
        options: Mapping[str, Any],
        start: Mapping[str, Any] | None = None,
        course: str | None = None,
    ) -> "Playthrough":
        game = lookup(env_id).game
        direct = {"frame_skip": 1, "sticky_actions": 0} if game.ticks_per_second else {}
        env = Env(env_id, **recorded({**game.hand_play().options, **options, **direct}))
        seed = secrets.randbits(48)
        env.reset(seed=seed, options=dict(start or {}))
        return cls(begin_replay(view_of(env), seed, start), course)

    def again(self) -> "Playthrough":
        """The same game from its start, with a new seed."""
        replay = self.replay
        fresh = Playthrough.new(replay.env_id, replay.options, replay.reset_options, self.course)
        fresh.ghost = self.ghost
        return fresh

    def race(self, rival: Replay) -> None:
        self.ghost = list(every_tick(rival)[1])

    def to_json(self) -> dict[str, Any]:
        return {
            "course": self.course,
            "seconds": self.seconds,
            "snapshot": self.env.get_state().to_json(),
            "replay": self.replay.to_json(),
        }

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "Playthrough":
        stored = convert(document, _Stored)
        replay = Replay.from_json(stored.replay)
        playthrough = cls(replay, stored.course)
        playthrough.env.set_state(Snapshot.from_json(stored.snapshot))
        playthrough.seconds = stored.seconds
        if playthrough.seconds < 0 or playthrough.env.state["steps"] != len(replay.actions):
            raise FormatError("its state and its replay disagree")
        return playthrough

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.env.state["outcome"])

    @property
    def result(self) -> float | None:
        return self.hand_play.result(self.env.state, self.seconds)

    def advance(self, controls: Controls, elapsed: float) -> Iterator[Array]:
        """Play one frame. Returns the canvases of any phase that the env skipped."""
        before = self.env.state
        self.seconds += elapsed if self.hand_play.clock_runs(before) else 0
        action = self.hand_play.action(controls, before)
        if action is None:
            return iter(())
        self.env.step(action)
        self.replay.actions.append(int(action))
        return self.hand_play.interlude(before, self.env.state, self.paint)

    def paint(self, state: Record = None) -> Array:
        state = self.env.state if state is None else state
        canvas = self.view.paint(0, state, self.view.window_scale)
        if self.ghost:
            rival = self.ghost[min(len(self.replay.actions), len(self.ghost) - 1)]
            self.hand_play.draw_ghost(canvas, state, rival, self.view.level(0, state))
        self.hand_play.decorate(canvas, state, self.seconds)
        return canvas
