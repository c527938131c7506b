"""The screens of a game in progress: play, pause and the end."""

import time
from collections.abc import Iterable
from typing import Any

from jb_env.gamekit.state import Outcome
from jb_env.kernels.jit import Array
from jb_env.ui.arcade.game_screens import GameScreens
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.arcade.reload import Reloader
from jb_env.ui.toolkit.keys import is_key
from jb_env.ui.toolkit.screen import FRAME_RATE, INK, NIGHT, QuitError
from jb_env.ui.toolkit.widgets import Item, Page, choose
from jb_env.ui.viewer.playback import watch_replay
from jb_env.util.errors import UserError

_PAUSE_KEYS = ("escape", "p")
_LONGEST_FRAME = 0.25  # A stall, such as dragging the window, is not counted as play.


class PlayScreen:
    """Plays a playthrough, and any that follow from it, until the person leaves."""

    def __init__(
        self,
        screens: GameScreens,
        playthrough: Playthrough,
        reloader: Reloader | None = None,
        *,
        is_saved: bool = False,
    ) -> None:
        self._screens, self._screen = screens, screens.screen
        self._playthrough, self._reloader = playthrough, reloader
        self._owns_save = is_saved

    def run(self) -> None:
        try:
            while following := self._play():
                self._playthrough, self._owns_save = following, False
        except QuitError:
            # Closing the window loses no game, and overwrites no other's save.
            in_progress = (
                self._playthrough.replay.actions and self._playthrough.outcome is Outcome.PLAYING
            )
            if in_progress and (self._owns_save or not self._screens.storage.has("save")):
                self._save()
            elif in_progress:
                self._screens.storage.keep_replay(self._playthrough.replay)
            raise

    def _play(self) -> Playthrough | None:
        """Returns the playthrough to play next, if any."""
        screen, playthrough, bindings = self._screen, self._playthrough, self._screens.bindings()
        rate = playthrough.view.game.ticks_per_second or FRAME_RATE
        waiting = self._count_in()
        last = time.perf_counter()
        while playthrough.outcome is Outcome.PLAYING:
            frame = screen.clear(playthrough.paint())
            screen.flip(f"Playing {self._screens.game.title}", rate)
            events = waiting + screen.events()
            if self._reloader and (reloaded := self._reloader.poll()):
                return reloaded
            if any(is_key(event, "r") for event in events):
                return playthrough.again()
            if any(is_key(event, *_PAUSE_KEYS) for event in events):
                choice = self._pause()
                if choice == "Give up":
                    break
                if choice != "Resume":
                    return playthrough.again() if choice == "Start again" else None
                events, last = [], time.perf_counter()
            elapsed, last = time.perf_counter() - last, time.perf_counter()
            controls = bindings.controls(events, screen.keys_down(), frame)
            waiting = self._animate(playthrough.advance(controls, min(elapsed, _LONGEST_FRAME)))
        return self._end()

    def _count_in(self) -> list[Any]:
        screen, canvas = self._screen, self._playthrough.paint()
        until = time.monotonic() + self._playthrough.hand_play.opening_seconds
        while time.monotonic() < until:
            screen.clear(canvas)
            screen.box(screen.rect(300, 205, 360, 70), NIGHT)
            screen.heading("Get ready", 242, 5, INK)
            screen.flip("Get ready")
            if pauses := self._pause_requests():
                return pauses
        return []

    def _pause_requests(self) -> list[Any]:
        """Presses of a pause key during an animation, which play then honours."""
        return [event for event in self._screen.events() if is_key(event, *_PAUSE_KEYS)]

    def _animate(self, canvases: Iterable[Array]) -> list[Any]:
        for canvas in canvases:
            self._screen.clear(canvas)
            self._screen.flip(self._screens.game.title)
            if pauses := self._pause_requests():
                return pauses
        return []

    def _pause(self) -> str:
        playthrough = self._playthrough
        behind = None if playthrough.hand_play.hides_when_paused else playthrough.paint()
        page = Page("Paused", playthrough.course or "", behind=behind)
        labels = ["Resume", "Save", "Save and leave", "Start again", "Give up"]
        while True:
            index = choose(self._screen, page, list(map(Item, labels)), back_keys=_PAUSE_KEYS)
            choice = labels[index or 0]
            is_safe = self._save() if choice.startswith("Save") else True
            if is_safe and choice != "Save":
                return choice

    def _save(self) -> bool:
        try:
            self._screens.storage.write("save", self._playthrough.to_json())
        except UserError as error:
            self._screen.tell(str(error))
            return False
        self._screen.tell("Saved")
        self._owns_save = True
        return True

    def _end(self) -> Playthrough | None:
        screens, playthrough = self._screens, self._playthrough
        won, result = playthrough.outcome is Outcome.CLEARED, playthrough.result
        subtitle = "" if result is None else screens.describe(result)
        page = Page("Victory" if won else "Game over", subtitle, behind=playthrough.paint())
        with screens.telling_errors():
            if playthrough.replay.actions:
                kept = screens.storage.keep_replay(playthrough.replay)
                page.text = f"Its replay is {kept.name}, in\n{kept.parent}"
            if playthrough.course and won:
                screens.note_finished(playthrough.course)
            if playthrough.course and result is not None:
                screens.enter_ranking(playthrough.course, result, page.behind)
        labels = ["Leave", "Play again", "Watch the replay"]
        labels += ["Race this run"] if playthrough.hand_play.has_ghosts else []
        while (index := choose(self._screen, page, list(map(Item, labels)))) == 2:
            watch_replay(self._screen, playthrough.replay)
        if not index:
            return None
        following = (self._reloader and self._reloader.poll()) or playthrough.again()
        if labels[index] == "Race this run":
            following.race(playthrough.replay)
        return following
