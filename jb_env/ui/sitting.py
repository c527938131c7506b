"""One game in progress: the env itself, a tick at a time, and its replay so far."""

import secrets
from collections.abc import Iterator, Mapping
from typing import Any, cast

from jb_env.core import files
from jb_env.core.env import Env
from jb_env.core.errors import FormatError
from jb_env.core.jit import Array, Record
from jb_env.core.layout import Outcome
from jb_env.core.make import recorded
from jb_env.core.play import Controls
from jb_env.core.registry import lookup
from jb_env.core.render import paint, window_scale
from jb_env.core.replay import Replay, begin_replay, every_tick
from jb_env.core.snapshot import Snapshot
from jb_env.ui.storage import finite


class Sitting:
    def __init__(self, replay: Replay, course: str | None = None) -> None:
        """A game at the start of `replay`. Only one on a named course is ranked."""
        self.replay, self.course = replay, course
        self.env = cast(Env, replay.make_env().unwrapped)
        self.env.reset(seed=replay.seed, options=replay.reset_options)
        self.batch = self.env._batch
        self.hands = self.batch.game.hand_play()(self.batch.game)
        self.seconds = 0.0  # on the clock
        self.ghost: list[Record] = []

    @classmethod
    def new(
        cls,
        env_id: str,
        options: Mapping[str, Any],
        start: Mapping[str, Any] | None = None,
        course: str | None = None,
    ) -> "Sitting":
        game = lookup(env_id).game
        direct = {"frame_skip": 1, "sticky_actions": 0} if game.ticks_per_second else {}
        env = Env(env_id, **recorded({**game.hand_play().options, **options, **direct}))
        seed = secrets.randbits(48)
        env.reset(seed=seed, options=dict(start or {}))
        return cls(begin_replay(env._batch, seed, start), course)

    def again(self) -> "Sitting":
        """The same game from its start, with new luck."""
        replay = self.replay
        fresh = Sitting.new(replay.env_id, replay.options, replay.reset_options, self.course)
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
    def from_json(cls, document: dict[str, Any]) -> "Sitting":
        replay = Replay.from_json(files.entry(document, "replay", dict))
        sitting = cls(replay, files.entry(document, "course", str | None))
        sitting.env.set_state(Snapshot.from_json(files.entry(document, "snapshot", dict)))
        sitting.seconds = finite(document, "seconds")
        if sitting.seconds < 0 or sitting.env.state["steps"] != len(replay.actions):
            raise FormatError("its state and its replay disagree")
        return sitting

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.batch.states["outcome"][0])

    @property
    def result(self) -> float | None:
        return self.hands.result(self.env.state, self.seconds)

    def advance(self, controls: Controls, elapsed: float) -> Iterator[Array]:
        """Play one frame. Returns the canvases of any phase that the env skipped."""
        before = self.env.state
        self.seconds += elapsed if self.hands.clock_runs(before) else 0
        action = self.hands.action(controls, before)
        if action is None:
            return iter(())
        self.env.step(action)
        self.replay.actions.append(int(action))
        return self.hands.interlude(before, self.env.state, self.paint)

    def paint(self, state: Record = None) -> Array:
        state = self.env.state if state is None else state
        canvas = paint(self.batch, 0, state, window_scale(self.batch))
        if self.ghost:
            rival = self.ghost[min(len(self.replay.actions), len(self.ghost) - 1)]
            self.hands.draw_ghost(canvas, state, rival, self.batch.level(0, state))
        self.hands.decorate(canvas, state, self.seconds)
        return canvas
