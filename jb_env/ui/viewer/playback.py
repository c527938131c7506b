"""The viewer's controls: play, pause, scrub, and take over."""

import itertools
import math
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeAlias

from jb_env.core.snapshot import Snapshot
from jb_env.recording.replay import Replay
from jb_env.ui.toolkit.hints import Hint
from jb_env.ui.toolkit.keys import command_of, is_key
from jb_env.ui.toolkit.screen import FRAME_RATE, Pacer, Screen
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.viewer.episode import Episode
from jb_env.ui.viewer.scene import Scene

# Lets the person play on from a snapshot of the replay's episode; with True, once they are ready.
TakeOver: TypeAlias = Callable[[Replay, Snapshot, bool], Awaitable[None]]

SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16)
_LINGER_SECONDS = 1.5
_LOOK_AHEAD = 20_000  # steps; an episode without a time limit may never end
_LOOK_AHEAD_SECONDS = 0.004  # of each frame
_STEPS = {"left": -1, "right": 1, "shift+left": -10, "shift+right": 10}


class Viewer:
    def __init__(
        self,
        screen: Screen,
        title: str,
        take_over: TakeOver | None,
        *,
        details: bool = False,
        speed: float = 1,
        stays: bool = False,
        can_leave: bool = True,
    ) -> None:
        """With `stays`, or once the person has used the timeline, it pauses at the end."""
        self._screen, self._title, self._take_over = screen, title, take_over
        self._details, self._speed, self._stays = details, speed, stays
        self._leaving_keys = ("escape", "q") if can_leave else ()
        self.tick, self._paused, self._scrubbing = 0, False, False

    async def watch(self, rounds: Iterable[Sequence[Episode]], *, takes_over: bool = False) -> None:
        """Show the rounds, or as much as comes before Esc. The person may play first."""
        stays = self._stays
        for number, episodes in enumerate(rounds):
            scene = Scene(self._title, episodes, details=self._details)
            if takes_over and self._take_over and not number:
                await self._take_over(scene.chosen.replay, scene.chosen.snapshot(0), True)
            self.tick, self._paused, self._stays = 0, False, stays
            if not await self._watch_one(scene):
                return

    async def _watch_one(self, scene: Scene) -> bool:
        pace, pacer, lingered = scene.chosen.view.ticks_per_second, Pacer(), 0.0
        rate = pace if pace > FRAME_RATE / 2 else FRAME_RATE
        while lingered < _LINGER_SECONDS:
            is_looking_ahead, was_paused = self._look_ahead(scene), self._paused
            caption = self._draw(scene)
            if self._paused:
                await self._screen.rest(caption, 0 if is_looking_ahead else math.inf)
            else:
                await self._screen.flip(caption, rate)
            for event in self._screen.events():
                # An Esc that is still held from the screen before must not close this one too.
                if is_key(event, "n", *self._leaving_keys):
                    return is_key(event, "n")
                await self._handle(scene, event, command_of(event))
            ticks = pacer.due(0 if was_paused else self._speed * pace)
            if not self._paused:
                self.tick = scene.reach(self.tick + ticks)
                self._paused = self._stays and scene.is_over(self.tick)
            is_lingering = scene.is_over(self.tick) and not self._paused
            lingered = lingered + pacer.elapsed if is_lingering else 0
        return True

    def _look_ahead(self, scene: Scene) -> bool:
        """Play on a little, so that the timeline soon shows all. Returns False once it does."""
        until = time.perf_counter() + _LOOK_AHEAD_SECONDS * (5 if self._paused else 1)
        last = self.tick // scene.ticks_per_step + _LOOK_AHEAD
        waiting = [each for each in scene.episodes if not each.ending and each.steps < last]
        for episode in itertools.cycle(sorted(waiting, key=lambda each: each.steps)):
            episode.play_to(episode.steps + 1)
            if time.perf_counter() > until:
                break
        return bool(waiting)

    async def _handle(self, scene: Scene, event: pygame.event.Event, command: str) -> None:
        step = self.tick // scene.ticks_per_step
        if command in _STEPS:
            self._go_to(scene, step + _STEPS[command])
        elif hasattr(event, "at"):
            self._handle_mouse(scene, event)
        elif event.type == pygame.MOUSEWHEEL:
            self._go_to(scene, step - event.y)
        elif getattr(event, "repeat", False):
            return
        elif command in ("space", "p"):
            self.tick = 0 if self._paused and scene.is_over(self.tick) else self.tick
            self._paused = not self._paused
        elif command in ("home", "end"):
            self._go_to(scene, 0 if command == "home" else max(scene.steps, step + _LOOK_AHEAD))
        elif command in ("d", "tab"):
            self._details = scene.details = not scene.details
        elif command == "up":
            self._speed = min((s for s in SPEEDS if s > self._speed), default=self._speed)
        elif command == "down":
            self._speed = max((s for s in SPEEDS if s < self._speed), default=self._speed)
        elif command == "f":
            self._find_failure(scene, step)
        elif command == "t" and self._take_over:
            await self._hand_over(scene, step, self._take_over)

    def _handle_mouse(self, scene: Scene, event: pygame.event.Event) -> None:
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._scrubbing = scene.timeline.inset(-10, 0).holds(event.at)
            for episode, pane in zip(scene.episodes, scene.panes, strict=False):
                if pane.holds(event.at) and len(scene.episodes) > 1:
                    scene.chosen = episode
        if self._scrubbing:
            self._go_to(scene, round(min(scene.timeline.share(event.at)[0], 1) * scene.steps))
            self._scrubbing = event.type != pygame.MOUSEBUTTONUP

    def _go_to(self, scene: Scene, step: int) -> None:
        self.tick, self._paused, self._stays = scene.reach(step * scene.ticks_per_step), True, True

    def _find_failure(self, scene: Scene, step: int) -> None:
        found = {each: each.failure_after(step, _LOOK_AHEAD) for each in scene.episodes}
        if failures := {each: at for each, at in found.items() if at is not None}:
            scene.chosen = min(failures, key=failures.__getitem__)
            self._go_to(scene, failures[scene.chosen])
        else:
            self._screen.tell(f"No {scene.chosen.inspector.failure} lies ahead", 1.5)

    async def _hand_over(self, scene: Scene, step: int, take_over: TakeOver) -> None:
        self._go_to(scene, step)
        if scene.chosen.moment(self.tick).action is None:
            self._screen.tell("This game is over; go back a step to take over")
        else:
            await take_over(scene.chosen.replay, scene.chosen.snapshot(step), False)

    def _draw(self, scene: Scene) -> str:
        """Returns the frame's caption."""
        hints = [
            Hint(["space"], "play" if self._paused else "pause"),
            Hint(["left", "right"], "step"),
            Hint(["up", "down"], "speed"),
            Hint(["f"], f"next {scene.chosen.inspector.failure}"),
            *[Hint(["t"], "take over")] * bool(self._take_over),
            Hint(["d"], "details"),
            Hint(["n"], "next episode"),
            *[Hint(["escape"], "leave")] * bool(self._leaving_keys),
        ]
        screen = self._screen
        status = "paused" if self._paused else f"speed {self._speed:g}"
        scene.draw(screen, screen.begin("viewer", hints), self.tick, status, screen.mouse)
        paused_at = f", paused at step {self.tick // scene.ticks_per_step}" if self._paused else ""
        return self._title + paused_at
