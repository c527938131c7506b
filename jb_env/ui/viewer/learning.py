"""Watching a training: a grid of games under its latest policy, beside its learning curve."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from jb_agents.policies.loading import Agent, bind
from jb_env.core.make import make_vec
from jb_env.core.rollout import Rollout
from jb_env.core.view import view_of
from jb_env.gamekit.registry import Entry, find
from jb_env.kernels.types import Array, State
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.chart import Chart, round_range
from jb_env.ui.toolkit.child import Child
from jb_env.ui.toolkit.hints import Hint
from jb_env.ui.toolkit.keys import is_key
from jb_env.ui.toolkit.painter import FAINT, GOLD, INK, MINT, SKY, Painter
from jb_env.ui.toolkit.screen import Pacer, QuitError, Screen
from jb_env.ui.viewer.film import video_painter
from jb_env.ui.viewer.scene import GAP, draw_game

Curve: TypeAlias = Sequence[Sequence[float | None]]  # steps, mean return, success rate

_FILM_SECONDS = 12
_FILM_SPEED = 3
_FRAME_RATE = 30  # The training needs the processor more.
_LAST_LOOK_SECONDS = 4
_MOST_POINTS, _MOST_KEPT = 400, 64
_SEND_EVERY = 0.25  # seconds


class Progress(NamedTuple):
    agent: Agent
    curve: Curve


class Training(NamedTuple):
    """What is being learned."""

    title: str
    entry: Entry  # The window's process may not have registered it.
    options: Mapping[str, Any]
    envs: int = 16


class LearningScene:
    """It has envs and random numbers of its own, so it cannot change the training."""

    def __init__(self, training: Training) -> None:
        self._training = training
        self._envs = make_vec(find(training.entry).env_id, training.envs, **training.options)
        self._rollout = Rollout(self._envs, 0)  # It is stepped on beyond its first episodes.
        self.view = view_of(self._envs)
        self._policy = bind("random", self._envs, 0)
        self._progress = Progress("random", [])
        self._actions: Array | None = None
        self._ticks: list[list[State]] = []  # each env's states within the present step
        self._tick, self._ticks_per_step = 0, self.view.options.get("frame_skip", 1)
        self._step()

    def show(self, progress: Progress) -> None:
        if progress is not self._progress:
            self._policy = bind(progress.agent, self._envs, len(progress.curve))
            self._progress = progress

    def advance(self, ticks: int) -> None:
        steps, self._tick = divmod(self._tick + ticks, self._ticks_per_step)
        for _ in range(steps):
            self._step()

    def _step(self) -> None:
        if self._actions is not None:
            self._rollout.step(self._actions)
        self._actions = self._policy(self._rollout.obs, deterministic=False)
        self._ticks = [
            [self.view.state(env), *self.view.preview(action, env)]
            for env, action in enumerate(np.ravel(self._actions).tolist())
        ]

    def draw(self, painter: Painter, room: Area, status: str, size: int = 14) -> None:
        curve, (height, width) = self._progress.curve, self.view.game.frame_size
        heading, room = room.inset(GAP + 2, 0).cut_top(3 * size + 4)
        title = f"Learning {self._training.title}"
        painter.text(title, heading.left, heading.y, size + 5, GOLD, bold=True)
        steps = f"{curve[-1][0] if curve else 0:,.0f} steps"
        painter.text(steps, heading.right, heading.y, size + 5, INK, "midright", bold=True)
        painter.text(status, heading.x, heading.y, size + 2, FAINT, "center")
        side, room = room.cut_bottom(GAP)[1].cut_right(room.width * 0.32, GAP)
        panes = room.tile(len(self._ticks), width, height, 0, 6)
        for env, (states, pane) in enumerate(zip(self._ticks, panes, strict=True)):
            draw_game(painter, self.view, env, states[min(self._tick, len(states) - 1)], pane)
        _draw_curves(painter, side, curve, size)


def _draw_curves(painter: Painter, area: Area, curve: Curve, size: int) -> None:
    stride = len(curve) // _MOST_POINTS + 1
    steps, returns, wins = np.array([*curve[::stride], *curve[-1:]], float).reshape(-1, 3).T
    series = (("Return", returns, SKY, "{:.1f}"), ("Wins", 100 * wins, MINT, "{:.0f}%"))
    for panel, (name, values, paint, form) in zip(area.split(2, 1, GAP), series, strict=True):
        x, y = steps[~np.isnan(values)], values[~np.isnan(values)]
        room = painter.panel(panel, name, form.format(y[-1]) if len(y) else "", size)
        up = (0, 100) if name == "Wins" else round_range(y)
        chart = Chart.draw(painter, room, (0, steps.max(initial=1)), up, "steps", size)
        chart.curve(painter, x, y, paint)


def show_live(connection: Any, training: Training) -> None:
    """The window. It is sent a `Progress` now and then, and None tells it that training is over."""
    scene = LearningScene(training)
    with contextlib.closing(Screen()) as screen, contextlib.suppress(QuitError):
        pacer, status, seconds_left = Pacer(), "", math.inf
        hints = [Hint(["escape"], "close this window; the training goes on")]
        connection.send("ready")
        while seconds_left > 0:
            scene.draw(screen, screen.begin("learning", hints), status)
            screen.flip(f"Learning {training.title}", _FRAME_RATE)
            if any(is_key(event, "escape", "q") for event in screen.events()):
                return
            scene.advance(pacer.due(scene.view.ticks_per_second))
            seconds_left -= pacer.elapsed
            if not status and connection.poll():
                if (progress := connection.recv()) is None:
                    status, seconds_left = "finished", _LAST_LOOK_SECONDS
                else:
                    scene.show(progress)


class LearningWatcher:
    """Follows a training, for a window in another process and for a video."""

    def __init__(self, training: Training, *, live: bool) -> None:
        self._training = training
        self._history = [Progress("random", [])]
        self._updates, self._keep_every = 0, 1
        self._latest: Callable[[], Progress] | None = None
        self._window = Child(show_live, training) if live else None
        self._sender = ThreadPoolExecutor(1)
        self._sending: Future[None] | None = None
        self._sent_at = -math.inf
        if self._window:
            with contextlib.suppress(EOFError):
                self._window.connection.recv()  # A quick training would be over before it opens.

    def on_update(self, agent: Callable[[], Any], curve: Curve) -> None:
        """It never waits for the window, which may be busy or closed."""
        self._latest = latest = functools.cache(lambda: Progress(agent(), list(curve)))
        if self._updates % self._keep_every == 0:
            self._history.append(latest())
            if len(self._history) > _MOST_KEPT:
                self._history, self._keep_every = self._history[::2], 2 * self._keep_every
        self._updates += 1
        is_free = not self._sending or self._sending.done()
        if self._window and is_free and time.monotonic() > self._sent_at + _SEND_EVERY:
            self._send(latest())

    def _send(self, message: Progress | None) -> None:
        if self._window:  # The error of a closed window stays in the future, unread.
            self._sending = self._sender.submit(self._window.connection.send, message)
            self._sent_at = time.monotonic()

    def finish(self) -> None:
        """Show the final policy for a moment."""
        if self._latest:
            self._history.append(self._latest())
            self._send(self._latest())
        self._send(None)
        self.close(_LAST_LOOK_SECONDS + 5)

    def close(self, patience: float = 0) -> None:
        if self._window:
            self._window.close(patience)
        self._window = None
        self._sender.shutdown()

    def frames(self, rate: float, enlarged: bool) -> Iterator[Array]:
        return self.film(video_painter(enlarged=enlarged), rate)

    def film(self, painter: Painter, rate: float, size: int = 14) -> Iterator[Array]:
        """The whole training in a few seconds, the last quarter of them under its final policy."""
        scene, history = LearningScene(self._training), self._history
        count, played = int(_FILM_SECONDS * rate), 0
        for frame in range(count):
            scene.show(history[min(int(frame / (0.75 * count) * len(history)), len(history) - 1)])
            due = int(frame * _FILM_SPEED * scene.view.ticks_per_second / rate)
            scene.advance(due - played)
            played = due
            painter.start(painter.surface)
            scene.draw(painter, painter.area, f"speed {_FILM_SPEED}", size)
            yield painter.rgb()
