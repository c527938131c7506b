"""An episode that can be looked at in any order.

One env plays ahead with the policy. A second goes to any step, from the snapshot before it.
"""

import bisect
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import gymnasium
import numpy as np

from jb_agents.policies.policy import Policy
from jb_env.core.env import Env
from jb_env.core.playing.rollout import Rollout
from jb_env.core.snapshot import Snapshot
from jb_env.core.view import single_view_of, view_of
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.tools import inspector_of
from jb_env.kernels.types import Array, State
from jb_env.recording.replay import Replay, begin_replay
from jb_env.util.errors import UserError

_SNAPSHOT_EVERY = 16


class Moment(NamedTuple):
    """An episode after some steps, as its player decides on the next."""

    step: int
    state: State
    obs: Any
    total: float  # the return so far
    action: int | None  # None at the end
    probabilities: Array | None


class Episode:
    def __init__(
        self,
        name: str,
        env: gymnasium.Env[Any, Any],
        player: Policy | list[int],
        seed: int,
        options: Mapping[str, Any] | None = None,
        value_note: str = "",
    ) -> None:
        """`player` is a policy for this env, or the actions of a replay."""
        self.name, self._player, self.value_note = name, player, value_note
        self._ahead, playing = cast(Env, env.unwrapped), single_view_of(env)
        playing.game.require_pictures()
        is_replay = isinstance(player, list)
        self._rollout = rollout = Rollout(env, seed, [options or {}], truncates=not is_replay)
        self._coming = (
            rollout.replay(player) if isinstance(player, list) else rollout.play(self._choose)
        )
        self._playing = playing
        self.replay = begin_replay(playing, seed, options)
        observing = {name: playing.options[name] for name in OBSERVATION_NAMES}
        self._shown = self.replay.make_env(**observing).unwrapped
        self.view = view_of(self._shown)
        self.inspector = inspector_of(self.view.game)
        self.ticks_per_step: int = playing.options.get("frame_skip", 1)
        self.ending = "ended" if player == [] else ""  # in a word, once it is played out
        self.totals, self.values = [0.0], list[float]()
        self.failures: list[int] = []  # the steps at which a failing action was chosen
        self._state = playing.state()
        self.places = [self.inspector.place(self._state)]
        self._probabilities: list[Array] = []
        self._snapshots = [self._ahead.get_state()]
        self._at, self._seen = 0, self._shown.set_state(self._snapshots[0])
        self._ticks: list[State] | None = None
        self.strip = self.inspector.strip(self.view.level())

    @classmethod
    def of_replay(cls, replay: Replay) -> "Episode":
        return cls("Replay", replay.make_env(), replay.actions, replay.seed, replay.reset_options)

    @property
    def steps(self) -> int:
        """How many have been played so far."""
        return len(self.replay.actions)

    def play_to(self, step: float) -> None:
        while self.steps < step and not self.ending:
            self._play_step()

    def _choose(self, obs: Any) -> int:
        """What the policy thinks is noted now, as one with memory cannot be asked again later."""
        policy = cast(Policy, self._player)
        if (probabilities := policy.probabilities(obs)) is not None:
            self._probabilities.append(np.ravel(probabilities))
        if (value := policy.values(obs)) is not None:
            self.values.append(np.asarray(value).item())
        self._action = int(policy(obs))
        return self._action

    def _play_step(self) -> None:
        player, before, result = self._player, self._state, next(self._coming)
        self._state = self._playing.state()
        if self.inspector.failed(before, self._state):
            self.failures.append(self.steps)
        self.replay.actions.append(player[self.steps] if isinstance(player, list) else self._action)
        arrived = self._playing.last_action(), self._state["steps"]
        if arrived != (self.replay.actions[-1], self.steps):
            raise UserError(
                "a wrapper changes or repeats the actions, so the viewer could not show this "
                "episode as it was played; do that in the agent, or use the frame_skip option"
            )
        self.totals.append(float(self._rollout.returns[0]))
        self.places.append(self.inspector.place(self._state))
        if self.steps % _SNAPSHOT_EVERY == 0:
            self._snapshots.append(self._ahead.get_state())
        if result.terminated[0]:
            self.ending = "won" if result.info_of(0)["is_success"] else "lost"
        elif not self._rollout.playing[0]:
            self.ending = "ended" if isinstance(player, list) else "out of time"

    def failure_after(self, step: int, patience: int) -> int | None:
        """The next failure, if there is one already played or within `patience` more steps."""
        while (at := bisect.bisect(self.failures, step)) == len(self.failures):
            if self.ending or self.steps > step + patience:
                return None
            self._play_step()
        return self.failures[at]

    def _seek(self, step: int) -> int:
        self.play_to(step + 1)
        step = min(step, self.steps)
        if not step - step % _SNAPSHOT_EVERY <= self._at <= step:
            self._seen = self._shown.set_state(self._snapshots[step // _SNAPSHOT_EVERY])
            self._at, self._ticks = step - step % _SNAPSHOT_EVERY, None
        for action in self.replay.actions[self._at : step]:
            self._seen, self._ticks = self._shown.step(action)[0], None
        self._at = step
        return step

    def moment(self, tick: int) -> Moment:
        """The step that a tick lies in, with the state at that very tick; at most the last."""
        wanted, within = divmod(tick, self.ticks_per_step)
        step = self._seek(wanted)
        action = self.replay.actions[step] if step < self.steps else None
        state = self.view.state()
        if within and action is not None:
            if self._ticks is None:
                self._ticks = [state, *self.view.preview(action)]
            state = self._ticks[min(within, len(self._ticks) - 1)]
        probabilities = self._probabilities[step] if step < len(self._probabilities) else None
        return Moment(step, state, self._seen, self.totals[step], action, probabilities)

    def snapshot(self, step: int) -> Snapshot:
        self._seek(step)
        return self._shown.get_state()
