"""Watching a training: a grid of games under its latest policy, beside its learning curve."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from jb_agents.policies.loading import bind, read_agent
from jb_agents.policies.network_policy import NetworkPolicy
from jb_env.core.make import make_vec
from jb_env.core.playing.rollout import Rollout
from jb_env.core.view import view_of
from jb_env.gamekit.registry import Entry, find
from jb_env.kernels.types import Array, State
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.chart import Chart, round_range
from jb_env.ui.toolkit.hints import Hint
from jb_env.ui.toolkit.keys import is_key
from jb_env.ui.toolkit.painter import FAINT, GOLD, INK, MINT, SKY, Painter
from jb_env.ui.toolkit.screen import Pacer, Screen
from jb_env.ui.viewer.captions import place_of
from jb_env.ui.viewer.scene import GAP, draw_game

Curve: TypeAlias = Sequence[Sequence[float | None]]  # steps, mean return, success rate

_FILM_SECONDS = 12
_FILM_SPEED = 3
_FRAME_RATE = 30  # The training needs the processor more.
_HINTS_DURING = [Hint(["escape"], "close this window; the training goes on")]
_MOST_POINTS = 400


class Progress(NamedTuple):
    agent: Any  # as `load` takes it
    curve: Curve


class Ending(NamedTuple):
    history: Sequence[Progress]
    word: str = "finished"


News: TypeAlias = Progress | Ending | None


class Training(NamedTuple):
    """What is being learned."""

    title: str
    entry: Entry  # The window's process may not have registered it.
    options: Mapping[str, Any]
    envs: int = 16


class LearningScene:
    """It has envs and random numbers of its own, so it cannot change the training."""

    def __init__(self, training: Training) -> None:
        self._envs = make_vec(find(training.entry).env_id, training.envs, **training.options)
        self._rollout = Rollout(self._envs, 0)  # It is stepped on beyond its first episodes.
        self.view = view_of(self._envs)
        self.title = place_of(self.view) if self.view.has_users_level else training.title
        self._policy = bind("random", self._envs, 0)
        self._progress = Progress("random", [])
        self._actions: Array | None = None
        self._ticks: list[list[State]] = []  # each env's states within the present step
        self._tick, self._ticks_per_step = 0, self.view.options.get("frame_skip", 1)
        self._step()

    def show(self, progress: Progress) -> None:
        if progress is not self._progress:
            policy = bind(read_agent(progress.agent, self._envs), self._envs, len(progress.curve))
            if isinstance(policy, NetworkPolicy) and isinstance(self._policy, NetworkPolicy):
                policy.continue_from(self._policy)  # Or each update would wipe its memory.
            self._policy = policy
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
        title = f"Learning {self.title}"
        left = heading.width / 2 - 3 * size if status else heading.width - 10 * size
        painter.text(title, heading.left, heading.y, size + 5, GOLD, bold=True, room=left)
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


def _at(history: Sequence[Progress], share: float) -> Progress:
    """The progress at a share of a film, whose last quarter shows the final policy."""
    return history[min(int(share / 0.75 * len(history)), len(history) - 1)]


async def show_learning(screen: Screen, scene: LearningScene, news: Callable[[], News]) -> None:
    """The live view. It stays after the training, which can then be played again."""
    pacer, is_paused, replayed = Pacer(), False, math.inf
    history, ending = Ending([])
    while True:
        if isinstance(message := news(), Ending):
            history, ending = message
        elif message:
            scene.show(message)
        if history:
            scene.show(_at(history, min(replayed / _FILM_SECONDS, 1)))
            status = "replay" if replayed < 0.75 * _FILM_SECONDS else ending
            hints = [Hint(["space"], "play" if is_paused else "pause")]
            hints += [Hint(["r"], "replay the training")]
            hints += [] if screen.in_notebook else [Hint(["escape"], "close")]
        else:
            status, hints = "training", [] if screen.in_notebook else _HINTS_DURING
        scene.draw(screen, screen.begin("learning", hints), status)
        caption = f"Learning {scene.title}" + f", {ending}" * bool(history)
        await (screen.rest(caption) if is_paused else screen.flip(caption, _FRAME_RATE))
        ticks = pacer.due(scene.view.ticks_per_second)
        if not is_paused:
            scene.advance(ticks)
            replayed += pacer.elapsed
        for event in screen.events():
            if is_key(event, "escape", "q") and not screen.in_notebook:
                return
            if history and is_key(event, "space", "p"):
                is_paused = not is_paused
            elif history and is_key(event, "r"):
                is_paused, replayed = False, 0


def film_learning(
    training: Training, history: Sequence[Progress], painter: Painter, rate: float, size: int = 14
) -> Iterator[Array]:
    """The whole training in a few seconds, the last quarter of them under its final policy."""
    scene, count, played = LearningScene(training), int(_FILM_SECONDS * rate), 0
    for frame in range(count):
        scene.show(_at(history, frame / count))
        due = int(frame * _FILM_SPEED * scene.view.ticks_per_second / rate)
        scene.advance(due - played)
        played = due
        painter.start(painter.surface)
        scene.draw(painter, painter.area, f"speed {_FILM_SPEED}", size)
        yield painter.rgb()
