"""The picture of some episodes at one tick, for the window and for videos."""

import math
from collections.abc import Sequence

from jb_env.core.view import EnvView
from jb_env.kernels.types import State
from jb_env.ui.toolkit.area import Area, Point
from jb_env.ui.toolkit.painter import CORAL, FAINT, GOLD, INK, MINT, NIGHT, SKY, Colour, Painter
from jb_env.ui.viewer import decision_panels
from jb_env.ui.viewer.board_overlay import BoardOverlay
from jb_env.ui.viewer.episode import Episode, Moment
from jb_env.ui.viewer.observation_panel import ObservationPanel
from jb_env.ui.viewer.timeline import draw_strip, draw_timeline

GAP = 10
_AGENT_COLOURS = (GOLD, SKY, MINT, (240, 140, 255), (255, 164, 96), INK)
_LABEL = 22


def draw_game(painter: Painter, view: EnvView, env: int, state: State, room: Area) -> Area:
    """A state's frame, painted no larger than is needed. Returns where it went."""
    height, width = view.game.frame_size
    needed = math.ceil(room.fit(width, height).width * painter.scale / width - 0.15)
    return painter.picture(view.paint(env, state, min(max(needed, 1), view.window_scale)), room)


class Scene:
    def __init__(self, title: str, episodes: Sequence[Episode], *, details: bool) -> None:
        self.title, self.episodes, self.details = title, episodes, details
        self.chosen = episodes[0]  # the one that the details are about
        self.ticks_per_step = self.chosen.ticks_per_step
        self.timeline = Area(0, 0, 1, 1)
        self.panes: list[Area] = []
        names = list(dict.fromkeys(episode.name for episode in episodes))
        self._colours = {n: _AGENT_COLOURS[i % len(_AGENT_COLOURS)] for i, n in enumerate(names)}
        self._has_seeds = len({episode.replay.seed for episode in episodes}) > 1
        self._observations = {episode: ObservationPanel(episode) for episode in episodes}
        self._overlay = BoardOverlay()

    @property
    def steps(self) -> int:
        """Of the longest episode, as far as it has been played."""
        return max(episode.steps for episode in self.episodes)

    @property
    def is_played_out(self) -> bool:
        return all(episode.ending for episode in self.episodes)

    def reach(self, tick: int) -> int:
        """Play as far as a tick. Returns the nearest one that exists."""
        for episode in self.episodes:
            episode.play_to(tick // self.ticks_per_step + 1)
        return min(max(tick, 0), self.steps * self.ticks_per_step)

    def is_over(self, tick: int) -> bool:
        return self.is_played_out and tick >= self.steps * self.ticks_per_step

    def draw(
        self, painter: Painter, room: Area, tick: int, status: str = "", mouse: Point = (-1, -1)
    ) -> None:
        heading, room = room.inset(GAP + 2, 0).cut_top(44)
        bar, room = room.cut_bottom(38, 4)
        moment, step = self.chosen.moment(tick), tick // self.ticks_per_step
        painter.text(
            self.title, heading.left, heading.y, 19, GOLD, bold=True, room=room.width - 380
        )
        painter.text(status, heading.right, heading.y, 16, FAINT, "midright")
        if len(self.episodes) == 1:
            words, paint = _standing(self.chosen, moment, "return ")
            painter.text(words, heading.right - 120, heading.y, 16, paint, "midright", bold=True)
        self.timeline = draw_timeline(
            painter, bar, self.chosen, step, self.steps, self.is_played_out
        )
        if self.details:
            room = self._draw_details(painter, room, step, moment, mouse)
        self._draw_games(painter, room, tick)

    def _draw_details(
        self, painter: Painter, room: Area, step: int, moment: Moment, mouse: Point
    ) -> Area:
        """Returns the room that is left for the games."""
        episode = self.chosen
        if episode.strip is not None:
            strip, room = room.cut_bottom(52, GAP)
            rivals = [each for each in self.episodes if each.replay.seed == episode.replay.seed]
            draw_strip(painter, strip, [(each, self._colours[each.name]) for each in rivals], step)
        side, room = room.cut_right(max(430, room.width * 0.36), GAP)
        self._observations[episode].draw(painter, side, moment.obs, mouse)
        height, width = episode.view.game.frame_size
        if height > 1.2 * width:
            panels, room = room.cut_right(max(250, room.width * 0.4), GAP)
            note = decision_panels.note_height(episode, panels.width)
            charts, actions = panels.cut_bottom(max(190, panels.height * 0.34) + note, GAP)
        else:
            note = decision_panels.note_height(episode, room.width * 0.54 - GAP)
            panels, room = room.cut_bottom(max(204 + note, room.height * 0.34), GAP)
            actions, charts = panels.cut_left(panels.width * 0.46, GAP)
        decision_panels.draw_actions(painter, actions, episode, moment)
        decision_panels.draw_charts(painter, charts, episode, moment)
        return room

    def _draw_games(self, painter: Painter, room: Area, tick: int) -> None:
        height, width = self.chosen.view.game.frame_size
        label = _LABEL * (len(self.episodes) > 1)
        self.panes = room.tile(len(self.episodes), width, height, label, 8)
        for episode, pane in zip(self.episodes, self.panes, strict=True):
            moment, (line, below) = episode.moment(tick), pane.cut_top(label)
            frame = draw_game(painter, episode.view, 0, moment.state, below)
            if self.details and episode is self.chosen:
                self._overlay.draw(painter, frame, episode, moment, beside=room)
            if label:
                self._draw_label(painter, line, episode, moment)
                if episode is self.chosen:
                    painter.box(frame.inset(-2), None, self._colours[episode.name], 0)

    def _draw_label(self, painter: Painter, line: Area, episode: Episode, moment: Moment) -> None:
        who = [episode.name] * (len(self._colours) > 1)
        who += [f"seed {episode.replay.seed}"] * (self._has_seeds and (line.width > 220 or not who))
        size, is_wide = (15, True) if line.width > 260 else (12, False)
        words, paint = _standing(episode, moment, "return " * is_wide)
        if moment.action is None and not is_wide:  # There is no room for both on the line.
            badge = Area(line.left, line.bottom, line.width, 22)
            painter.tint(badge, NIGHT, 0.8)
            painter.text(episode.ending, badge.x, badge.y, 13, paint, "center", bold=True)
            words = f"{moment.total:z.1f}"
        room = line.width - (200 if is_wide else 44)
        colour = self._colours[episode.name]
        painter.text(", ".join(who), line.left, line.y, size, colour, bold=is_wide, room=room)
        painter.text(words, line.right, line.y, size, paint, "midright")


def _standing(episode: Episode, moment: Moment, prefix: str) -> tuple[str, Colour]:
    total = f"{prefix}{moment.total:z.1f}"
    if moment.action is not None:
        return total, INK
    return f"{episode.ending}, {total}", {"won": MINT, "ended": INK}.get(episode.ending, CORAL)
