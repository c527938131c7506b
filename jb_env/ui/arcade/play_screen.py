"""The screens of a game in progress: play, pause and the end."""

import math
from collections.abc import Iterator
from typing import Any

from jb_env.core.snapshot import Snapshot
from jb_env.gamekit.state import Outcome
from jb_env.kernels.types import Array
from jb_env.recording.replay import Replay
from jb_env.ui.arcade.game_screens import GameScreens
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.arcade.reload import Reloader
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.keys import BUTTON, is_key
from jb_env.ui.toolkit.painter import CORAL, FAINT, GOLD, INK, MINT, NIGHT
from jb_env.ui.toolkit.screen import FRAME_RATE, Pacer, QuitError
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.toolkit.widgets import Item, Page, choose, select, show_loading
from jb_env.ui.viewer.episode import Episode
from jb_env.ui.viewer.playback import Viewer
from jb_env.util.errors import UserError

_PAUSE_KEYS = ("escape", "p")
_COUNT_FROM, _COUNT_SECONDS = 3, 0.7
_RACE_PANEL = 220
_CLOCK_SECONDS = 0.2  # Between moves, only the clock of a turn-based game changes.


def viewer_for(screens: GameScreens, title: str, **options: Any) -> Viewer:
    """A viewer in which the person can take over."""

    async def take_over(replay: Replay, snapshot: Snapshot, waits: bool) -> None:
        await show_loading(screens.screen)
        play_screen = PlayScreen(screens, Playthrough.practice(replay, snapshot))
        if not waits or await play_screen.wait_for_player():
            await play_screen.run()

    return Viewer(screens.screen, title, take_over, **options)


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
        self._screens, self._screen, self._speaker = screens, screens.screen, screens.speaker
        self._playthrough, self._reloader = playthrough, reloader
        self._owns_save = is_saved
        self._bindings = screens.bindings()
        self._hints = screens.key_hints("go back" if playthrough.is_practice else "pause")

    async def wait_for_player(self) -> bool:
        """A widget gets no keys before it is clicked. Returns False for Esc."""
        screen, canvas = self._screen, self._playthrough.paint()
        while True:
            x, y = self._draw(canvas).at(0.5, self._playthrough.hand_play.prompt_height)
            screen.lettering("Click to play", x, y, 5, GOLD, "center", NIGHT)
            await screen.rest("Click to play")
            for event in screen.events():
                is_held = getattr(event, "repeat", False)
                if event.type in (pygame.MOUSEBUTTONUP, pygame.KEYDOWN, BUTTON) and not is_held:
                    return not is_key(event, "escape")

    async def run(self) -> None:
        try:
            while following := await self._play():
                self._playthrough, self._owns_save = following, False
        except QuitError:
            # Closing the window loses no game, and overwrites no other's save.
            playthrough = self._playthrough
            in_progress = playthrough.has_replay and playthrough.outcome is Outcome.PLAYING
            if in_progress and (self._owns_save or not self._screens.storage.has("save")):
                self._save()
            elif in_progress:
                self._screens.storage.keep_replay(playthrough.replay)
            raise

    async def _play(self) -> Playthrough | None:
        """Returns the playthrough to play next, if any."""
        screen, playthrough = self._screen, self._playthrough
        rate = playthrough.view.game.ticks_per_second
        caption = f"Playing {self._screens.game.title}"
        events, pacer = await self._count_in(), Pacer()
        while playthrough.outcome is Outcome.PLAYING:
            frame = self._draw(playthrough.paint())
            if rate:
                await screen.flip(caption, rate)
            else:
                await screen.rest(caption, _CLOCK_SECONDS)
            events += [] if any(is_key(e, *_PAUSE_KEYS) for e in events) else self._events()
            if self._reloader and (reloaded := self._reloader.poll()):
                return reloaded
            if any(is_key(event, "r") for event in events):
                return playthrough.again()
            if any(is_key(event, *_PAUSE_KEYS) for event in events):
                if playthrough.is_practice and any(is_key(event, "escape") for event in events):
                    return None
                choice = await self._pause()
                if choice == "Give up":
                    break
                if choice != "Resume":
                    return playthrough.again() if choice == "Start again" else None
                events, pacer = [], Pacer()
            due = pacer.due(rate or FRAME_RATE)
            ticks = due if rate else 1
            if (
                ticks
                and (after_interlude := await self._advance(events, frame, ticks, pacer))
                is not None
            ):
                events, pacer = after_interlude, Pacer()
            elif ticks:
                events = []
        return await self._end()

    async def _advance(
        self, events: list[pygame.event.Event], frame: Area, ticks: int, pacer: Pacer
    ) -> list[pygame.event.Event] | None:
        """Play the ticks that are due. After an interlude, returns the input that ended it."""
        playthrough = self._playthrough
        for tick in range(ticks):
            presses, before = [] if tick else events, playthrough.view.state()
            controls = self._bindings.controls(presses, self._screen.keys_down(), frame)
            interlude = playthrough.advance(controls, pacer.elapsed / ticks)
            self._speaker.play(playthrough.sounds(before))
            if (first := next(interlude, None)) is not None:
                return await self._animate(first, interlude)
            if playthrough.outcome is not Outcome.PLAYING:
                break
        return None

    def _events(self) -> list[pygame.event.Event]:
        """New input up to a pause key; what follows that is for the pause menu."""
        events = []
        for event in self._screen.events():
            events.append(event)
            if is_key(event, *_PAUSE_KEYS):
                break
        if any(is_key(event, "f9") for event in events) and not self._screen.in_notebook:
            with self._screens.telling_errors():
                self._screens.switch_sound()
                self._screen.tell("Sound off" if self._speaker.muted else "Sound on", 1)
        return events

    def _draw(self, canvas: Array) -> Area:
        screen = self._screen
        room = screen.begin("play", self._hints)
        if self._playthrough.is_practice:
            heading, room = room.inset(12, 0).cut_top(44)
            screen.text("You are playing", heading.left, heading.y, 19, GOLD, bold=True)
            earned = f"your return {self._playthrough.earned:z.1f}"
            screen.text(earned, heading.right, heading.y, 16, INK, "midright", bold=True)
        if not self._playthrough.ghost:
            return screen.picture(canvas, room)
        frame = screen.picture(canvas, room.inset(_RACE_PANEL, 0))
        gap, x, y = self._playthrough.gap(), frame.right + _RACE_PANEL / 2, frame.top + 70
        words, paint = ("behind", CORAL) if gap > 0 else ("ahead", MINT) if gap else ("tied", GOLD)
        screen.lettering("The race", x, y - 40, 2, FAINT, "center")
        screen.lettering(f"{abs(gap):.1f} s", x, y, 5, paint, "center")
        screen.lettering(words, x, y + 42, 3, paint, "center")
        return frame

    async def _count_in(self) -> list[pygame.event.Event]:
        screen, playthrough = self._screen, self._playthrough
        canvas, pacer, count = playthrough.paint(), Pacer(), 0
        is_race = bool(playthrough.ghost)
        opening = playthrough.hand_play.opening_seconds
        if playthrough.is_practice and playthrough.view.game.ticks_per_second:
            opening = max(opening, 1)  # The hands have to reach the keys.
        left = _COUNT_FROM * _COUNT_SECONDS if is_race else opening
        while left > 0:
            if is_race and count != (count := math.ceil(round(left / _COUNT_SECONDS, 6))):
                self._speaker.play(["count"])
            x, y = self._draw(canvas).at(0.5, playthrough.hand_play.prompt_height)
            words, dot = (str(count), 16) if is_race else ("Get ready", 6)
            screen.lettering(words, x, y, dot, GOLD, "center", NIGHT)
            await screen.flip("Get ready")
            if pauses := self._pause_requests():
                return pauses
            pacer.due(1)
            left -= pacer.elapsed
        self._speaker.play(["go"] if is_race else [])
        return []

    def _pause_requests(self) -> list[pygame.event.Event]:
        """Presses of a pause key during an animation, which play then honours."""
        return [event for event in self._events() if is_key(event, *_PAUSE_KEYS)]

    async def _animate(self, first: Array, rest: Iterator[Array]) -> list[pygame.event.Event]:
        canvas: Array | None = first
        pacer = Pacer()
        while canvas is not None:
            self._draw(canvas)
            await self._screen.flip(self._screens.game.title)
            if pauses := self._pause_requests():
                return pauses
            for _ in range(pacer.due(FRAME_RATE)):
                canvas = next(rest, None)
        return []

    async def _pause(self) -> str:
        playthrough = self._playthrough
        behind = None if playthrough.hand_play.hides_when_paused else playthrough.paint()
        page = Page("Paused", playthrough.course or "", behind=behind)
        labels = ["Resume", "Save", "Save and leave", "Start again", "Give up"]
        labels = ["Resume", "Start again", "Go back"] if playthrough.is_practice else labels
        index: int | None = 0
        while True:
            index = await choose(
                self._screen, page, list(map(Item, labels)), index or 0, _PAUSE_KEYS
            )
            choice = labels[index or 0]
            is_safe = self._save() if choice.startswith("Save") else True
            if is_safe and choice == "Save":
                self._screen.tell("Saved")
            elif is_safe:
                if self._reloader:
                    self._reloader.remind()
                return choice

    def _save(self) -> bool:
        try:
            self._screens.storage.write("save", self._playthrough.to_json())
        except UserError as error:
            self._screen.tell(str(error))
            return False
        self._owns_save = True
        return True

    async def _end(self) -> Playthrough | None:
        screens, playthrough = self._screens, self._playthrough
        won = playthrough.outcome is Outcome.CLEARED
        result = None if playthrough.is_practice else playthrough.result
        page = Page("Victory" if won else "Game over", behind=playthrough.paint())
        page.result = "" if result is None else screens.describe(result)
        if playthrough.is_practice or playthrough.hand_play.ranks_by == "return":
            page.subtitle = f"Your return is {playthrough.earned:z.1f}"
        if playthrough.ghost and won:
            gap = playthrough.gap()
            page.subtitle = f"{abs(gap):.2f} s {'behind' if gap > 0 else 'ahead of'} the ghost"
        with screens.telling_errors():
            if playthrough.has_replay:
                page.footnote = f"Its replay is {screens.storage.keep_replay(playthrough.replay)}"
            if playthrough.course and won:
                screens.note_finished(playthrough.course)
            if playthrough.course and result is not None:
                await screens.enter_ranking(playthrough.course, result, page)
        labels = ["Play again", *["Watch the replay"] * playthrough.has_replay]
        labels += ["Race this run"] * (playthrough.has_replay and playthrough.hand_play.has_ghosts)
        while (
            choice := await select(self._screen, page, [*labels, "Leave"])
        ) == "Watch the replay":
            await viewer_for(screens, "Replay", stays=True).watch(
                [[Episode.of_replay(playthrough.replay)]]
            )
        if choice not in labels:
            return None
        following = (self._reloader and self._reloader.poll()) or playthrough.again()
        if choice == "Race this run":
            following.race(playthrough.replay)
        return following
