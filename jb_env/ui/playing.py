"""The screens of a game in progress: play, pause and the end."""

import time
from collections.abc import Iterable
from typing import Any

from jb_env.core.errors import UserError
from jb_env.core.jit import Array
from jb_env.core.layout import Outcome
from jb_env.ui.cabinet import Cabinet
from jb_env.ui.lettering import pygame
from jb_env.ui.reload import Reloader
from jb_env.ui.sitting import Sitting
from jb_env.ui.stage import FRAME_RATE, INK, NIGHT, QuitError
from jb_env.ui.viewer import watch_replay
from jb_env.ui.widgets import Item, Page, choose, is_key

_PAUSE_KEYS = (pygame.K_ESCAPE, pygame.K_p)
_LONGEST_FRAME = 0.25  # A stall, such as dragging the window, is not counted as play.


class Playing:
    """Plays a sitting, and any that follow from it, until the person leaves."""

    def __init__(
        self,
        cabinet: Cabinet,
        sitting: Sitting,
        reloader: Reloader | None = None,
        *,
        is_saved: bool = False,
    ) -> None:
        self._cabinet, self._stage = cabinet, cabinet.stage
        self._sitting, self._reloader = sitting, reloader
        self._owns_save = is_saved

    def run(self) -> None:
        try:
            while following := self._play():
                self._sitting, self._owns_save = following, False
        except QuitError:
            # Closing the window loses no game, and overwrites no other's save.
            in_progress = self._sitting.replay.actions and self._sitting.outcome is Outcome.PLAYING
            if in_progress and (self._owns_save or not self._cabinet.storage.has("save")):
                self._save()
            elif in_progress:
                self._cabinet.storage.keep_replay(self._sitting.replay)
            raise

    def _play(self) -> Sitting | None:
        """Returns the sitting to play next, if any."""
        stage, sitting, bindings = self._stage, self._sitting, self._cabinet.bindings()
        rate = sitting.batch.game.ticks_per_second or FRAME_RATE
        waiting = self._count_in()
        last = time.perf_counter()
        while sitting.outcome is Outcome.PLAYING:
            frame = stage.clear(sitting.paint())
            stage.flip(f"Playing {self._cabinet.game.title}", rate)
            events = waiting + stage.events()
            if self._reloader and (reloaded := self._reloader.poll()):
                return reloaded
            if any(is_key(event, pygame.K_r) for event in events):
                return sitting.again()
            if any(is_key(event, *_PAUSE_KEYS) for event in events):
                choice = self._pause()
                if choice == "Give up":
                    break
                if choice != "Resume":
                    return sitting.again() if choice == "Start again" else None
                events, last = [], time.perf_counter()
            elapsed, last = time.perf_counter() - last, time.perf_counter()
            controls = bindings.controls(events, stage.keys_down(), frame)
            waiting = self._animate(sitting.advance(controls, min(elapsed, _LONGEST_FRAME)))
        return self._end()

    def _count_in(self) -> list[Any]:
        stage, canvas = self._stage, self._sitting.paint()
        until = time.monotonic() + self._sitting.hands.opening_seconds
        while time.monotonic() < until:
            stage.clear(canvas)
            stage.box(stage.rect(300, 205, 360, 70), NIGHT)
            stage.heading("Get ready", 242, 5, INK)
            stage.flip("Get ready")
            if pauses := self._pause_requests():
                return pauses
        return []

    def _pause_requests(self) -> list[Any]:
        """Presses of a pause key during an animation, which play then honours."""
        return [event for event in self._stage.events() if is_key(event, *_PAUSE_KEYS)]

    def _animate(self, canvases: Iterable[Array]) -> list[Any]:
        for canvas in canvases:
            self._stage.clear(canvas)
            self._stage.flip(self._cabinet.game.title)
            if pauses := self._pause_requests():
                return pauses
        return []

    def _pause(self) -> str:
        sitting = self._sitting
        behind = None if sitting.hands.hides_when_paused else sitting.paint()
        page = Page("Paused", sitting.course or "", behind=behind)
        labels = ["Resume", "Save", "Save and leave", "Start again", "Give up"]
        while True:
            index = choose(self._stage, page, list(map(Item, labels)), back_keys=_PAUSE_KEYS)
            choice = labels[index or 0]
            is_safe = self._save() if choice.startswith("Save") else True
            if is_safe and choice != "Save":
                return choice

    def _save(self) -> bool:
        try:
            self._cabinet.storage.write("save", self._sitting.to_json())
        except UserError as error:
            self._stage.tell(str(error))
            return False
        self._stage.tell("Saved")
        self._owns_save = True
        return True

    def _end(self) -> Sitting | None:
        cabinet, sitting = self._cabinet, self._sitting
        won, result = sitting.outcome is Outcome.CLEARED, sitting.result
        subtitle = "" if result is None else cabinet.describe(result)
        page = Page("Victory" if won else "Game over", subtitle, behind=sitting.paint())
        with cabinet.telling_errors():
            if sitting.replay.actions:
                kept = cabinet.storage.keep_replay(sitting.replay)
                page.text = f"Its replay is {kept.name}, in\n{kept.parent}"
            if sitting.course and won:
                cabinet.note_finished(sitting.course)
            if sitting.course and result is not None:
                cabinet.enter_ranking(sitting.course, result, page.behind)
        labels = ["Leave", "Play again", "Watch the replay"]
        labels += ["Race this run"] if sitting.hands.has_ghosts else []
        while (index := choose(self._stage, page, list(map(Item, labels)))) == 2:
            watch_replay(self._stage, sitting.replay)
        if not index:
            return None
        following = (self._reloader and self._reloader.poll()) or sitting.again()
        if labels[index] == "Race this run":
            following.race(sitting.replay)
        return following
