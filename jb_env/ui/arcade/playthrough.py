"""One game in progress: the env itself, a tick at a time, and its replay so far."""

import secrets
from collections.abc import Iterator, Mapping
from typing import Any, cast

import msgspec
import numpy as np

from jb_env.core.env import Env
from jb_env.core.settings import recorded
from jb_env.core.snapshot import Snapshot
from jb_env.core.view import view_of
from jb_env.gamekit.registry import lookup
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.editing import Start
from jb_env.gamekit.tools.hand_play import Controls, Sound, hand_play_of
from jb_env.kernels.types import Array, State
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
        self.env = replay.make_env().unwrapped
        self.env.reset(seed=replay.seed, options=replay.reset_options)
        self.view = view_of(self.env)
        self.hand_play = hand_play_of(self.view.game)(self.view.level())
        self.seconds = 0.0  # on the clock
        self.earned = 0.0  # the sum of the rewards since the person began to play
        self.ghost: list[State] = []
        self._ghost_distances = np.zeros(1)  # the furthest that it has been, at each tick
        self._practice_from: Snapshot | None = None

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
        env = Env(env_id, **recorded({**hand_play_of(game).options, **options, **direct}))
        seed = secrets.randbits(48)
        env.reset(seed=seed, options=dict(start or {}))
        return cls(begin_replay(view_of(env), seed, start), course)

    @classmethod
    def practice(cls, replay: Replay, snapshot: Snapshot) -> "Playthrough":
        """A game from some moment of an episode. No replay leads there, so it is never stored."""
        options = {**replay.options, **hand_play_of(lookup(replay.env_id).game).options}
        playthrough = cls.new(replay.env_id, options, replay.reset_options)
        playthrough.env.set_state(snapshot)
        playthrough._practice_from = snapshot
        return playthrough

    @classmethod
    def trial(cls, env_id: str, options: Mapping[str, Any], start: Start) -> "Playthrough":
        """Practice on a level in the editor."""
        fresh = cls.new(env_id, options, start.reset_options)
        for action in start.actions:
            fresh.env.step(action)
        stored = fresh.env.get_state().to_json()
        stored["state"] |= start.state
        return cls.practice(fresh.replay, Snapshot.from_json(stored))

    @property
    def is_practice(self) -> bool:
        return self._practice_from is not None

    @property
    def has_replay(self) -> bool:
        return bool(self.replay.actions) and not self.is_practice

    def again(self) -> "Playthrough":
        """The same game from its start, with a new seed; or the same practice."""
        if self._practice_from:
            return self.practice(self.replay, self._practice_from)
        replay = self.replay
        fresh = Playthrough.new(replay.env_id, replay.options, replay.reset_options, self.course)
        fresh.ghost, fresh._ghost_distances = self.ghost, self._ghost_distances
        return fresh

    def race(self, rival: Replay) -> None:
        self.ghost = list(every_tick(rival)[1])
        distances = list(map(self._distance, self.ghost))
        self._ghost_distances = np.maximum.accumulate(distances)

    def _distance(self, state: State) -> float:
        assert self.hand_play.gauge
        return float(state[self.hand_play.gauge[0]])

    def gap(self) -> float:
        """Seconds since the ghost was where the player is; negative if it has yet to come."""
        distances, tick = self._ghost_distances, len(self.replay.actions)
        here = self._distance(self.view.state())
        # The ghost may have stood here for a while, as both do at the start.
        first, last = (int(distances.searchsorted(here, side)) for side in ("left", "right"))
        then = min(max(tick, first), max(last - 1, first), len(distances) - 1)
        if self.outcome is Outcome.CLEARED:
            then = len(distances) - 1
        return (tick - then) / self.view.ticks_per_second

    def sounds(self, before: State) -> list[Sound]:
        """Those of the tick or move that has just been played."""
        after, endings = self.view.state(), {Outcome.CLEARED: "win", Outcome.LOST: "lose"}
        heard = [sound for sound, now in self.hand_play.sounds(before, after).items() if now]
        return heard + ([cast(Sound, endings[self.outcome])] if self.outcome else [])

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
        return Outcome(self.view.state()["outcome"])

    @property
    def result(self) -> float | None:
        return self.hand_play.result(self.view.state(), self.seconds)

    def advance(self, controls: Controls, elapsed: float) -> Iterator[Array]:
        """Play one frame. Returns the canvases of any phase that the env skipped."""
        before = self.view.state()
        self.seconds += elapsed if self.hand_play.clock_runs(before) else 0
        action = self.hand_play.action(controls, before)
        if action is None:
            return iter(())
        self.earned += float(self.env.step(action)[1])
        self.replay.actions.append(int(action))
        return self.hand_play.interlude(before, self.view.state(), self.paint)

    def paint(self, state: State | None = None) -> Array:
        state = self.view.state() if state is None else state
        canvas = self.view.paint(0, state, self.view.window_scale)
        if self.ghost and (draw := self.hand_play.scene(self.view.game, *canvas.shape).ghost):
            draw(canvas, state, self.ghost[min(len(self.replay.actions), len(self.ghost) - 1)])
        self.hand_play.decorate(canvas, state, self.seconds)
        return canvas
