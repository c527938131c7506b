"""Watching a policy or a replay, with pause, single steps and speeds."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import gymnasium

from jb_env.core.view import single_view_of
from jb_env.kernels.jit import Record
from jb_env.recording.replay import Replay
from jb_env.ui.toolkit.keys import is_key
from jb_env.ui.toolkit.screen import FAINT, FRAME_RATE, GOLD, INK, WIDTH, Screen
from jb_env.ui.toolkit.text import pygame
from jb_env.ui.viewer import observation_panel

SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16)
_HINT = "Space: pause     Right: one step     Up, Down: speed     Tab: details     Esc: leave"
_LINGER_SECONDS = 1.5


class Moment(NamedTuple):
    """One tick of an episode."""

    state: Record
    obs: Any  # what the present action was chosen on
    action: int | None
    steps: int
    total: float
    ends_step: bool


def moments(
    env: gymnasium.Env[Any, Any],
    act: Callable[[Any], int | None],
    seed: int,
    options: dict[str, Any] | None = None,
) -> Iterator[Moment]:
    """An episode, until it ends or `act` gives None."""
    view, total = single_view_of(env), 0.0
    obs, _ = env.reset(seed=seed, options=options)
    yield Moment(view.state(), obs, None, 0, total, True)
    for steps in itertools.count(1):
        if (action := act(obs)) is None:
            return
        for state in view.preview(action):
            yield Moment(state, obs, action, steps, total, False)
        seen, (obs, reward, terminated, truncated, _) = obs, env.step(action)
        total += float(reward)
        yield Moment(view.state(), seen, action, steps, total, True)
        if terminated or truncated:
            return


def watch_replay(
    screen: Screen, replay: Replay, *, details: bool = False, speed: float = 1
) -> None:
    env, actions = replay.make_env(), iter(replay.actions)
    episode = moments(env, lambda _: next(actions, None), replay.seed, replay.reset_options)
    Viewer(screen, env, "Replay", details=details, speed=speed).watch([episode])


class Viewer:
    def __init__(
        self,
        screen: Screen,
        env: gymnasium.Env[Any, Any],
        title: str,
        *,
        details: bool,
        speed: float,
    ) -> None:
        self._screen, self._view, self._title = screen, single_view_of(env), title
        self._details, self._speed, self._paused = details, speed, False

    def watch(self, episodes: Iterable[Iterator[Moment]]) -> None:
        """Show the episodes, or as much of them as comes before Esc."""
        for episode in episodes:
            if not self._watch_one(episode):
                return

    def _watch_one(self, episode: Iterator[Moment]) -> bool:
        pace = self._view.ticks_per_second
        rate = pace if pace > FRAME_RATE / 2 else FRAME_RATE
        moment, due, over_at = next(episode), 0.0, None
        while self._paused or over_at is None or time.monotonic() < over_at + _LINGER_SECONDS:
            self._draw(moment, rate, ended=over_at is not None)
            events = self._screen.events()
            if any(is_key(event, "escape", "q") for event in events):
                return False
            single_steps = sum(map(self._handle_key, events))
            due += 0 if self._paused else self._speed * pace / rate
            while (due >= 1 or single_steps) and over_at is None:
                if (following := next(episode, None)) is None:
                    over_at = time.monotonic()
                elif single_steps:
                    moment, single_steps = following, single_steps - following.ends_step
                else:
                    moment, due = following, due - 1
        return True

    def _handle_key(self, event: Any) -> bool:
        """Returns whether a single step was asked for."""
        if is_key(event, "space", "p"):
            self._paused = not self._paused
        elif is_key(event, "tab"):
            self._details = not self._details
        elif is_key(event, "up"):
            self._speed = min((s for s in SPEEDS if s > self._speed), default=self._speed)
        elif is_key(event, "down"):
            self._speed = max((s for s in SPEEDS if s < self._speed), default=self._speed)
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_RIGHT:
            self._paused = True
            return True
        return False

    def _draw(self, moment: Moment, rate: float, *, ended: bool) -> None:
        screen, view = self._screen, self._view
        screen.clear()
        canvas = view.paint(0, moment.state, view.window_scale)
        screen.window.place(canvas, screen.rect(10, 44, 620 if self._details else 940, 640))
        status = "ended" if ended else "paused" if self._paused else f"speed {self._speed:g}"
        screen.text(self._title, 16, 22, 18, GOLD)
        counts = f"step {moment.steps}     return {moment.total:.1f}     {status}"
        screen.text(counts, WIDTH - 16, 22, 18, INK, "midright")
        screen.text(_HINT, WIDTH / 2, 702, 15, FAINT, "center")
        if self._details:
            action = "-" if moment.action is None else view.game.action_names[moment.action]
            observation_panel.draw(screen, view, moment.obs, action)
        paused_at = f", paused at step {moment.steps}" if self._paused else ""
        screen.flip(self._title + paused_at, rate)
