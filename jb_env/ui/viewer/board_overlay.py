"""On a board: each closed cell's true risk, and the cells that the policy would open."""

import numpy as np

from jb_env.gamekit.tools.inspection import Board
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.painter import GOLD, INK, NIGHT, Colour, Painter, mix
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.viewer.episode import Episode, Moment

_SAFE, _EVEN, _DEADLY = (40, 170, 96), (60, 74, 128), (214, 52, 60)
_LEAST_SHOWN = 0.02  # probability
_SMALLEST_TEXT = 8
_LEGEND_WIDTH = 130


def _risk_colour(risk: float) -> Colour:
    return _SAFE if risk == 0 else mix(_EVEN, _DEADLY, round(risk, 2))


class BoardOverlay:
    def __init__(self) -> None:
        self._key: object = None
        self._picture: pygame.Surface | None = (
            None  # of the board as it was last drawn; None without one
        )

    def draw(
        self, painter: Painter, frame: Area, episode: Episode, moment: Moment, beside: Area
    ) -> None:
        """Nothing is drawn in a game without a board. The legend goes where `beside` has room."""
        rect = painter.rect(frame).clip(painter.surface.get_rect())
        if self._key != (key := (episode, moment.step, rect)):
            level, size = episode.view.level(0, moment.state), episode.view.game.frame_size
            self._key, self._picture = key, None
            if board := episode.inspector.board(moment.state, level, *size):
                self._draw_board(painter, frame, board, size, moment)
                self._picture = painter.surface.subsurface(rect).copy()
        if self._picture is not None:
            painter.surface.blit(self._picture, rect)
            if (
                beside.right - frame.right >= _LEGEND_WIDTH - 14
                and frame.height > beside.height - 1
            ):
                _draw_legend(painter, Area(frame.right + 10, frame.top + 8, _LEGEND_WIDTH, 24))

    def _draw_board(
        self, painter: Painter, frame: Area, board: Board, pixels: tuple[int, int], moment: Moment
    ) -> None:
        tops = (frame.top + board.tops * frame.height / pixels[0]).tolist()
        lefts = (frame.left + board.lefts * frame.width / pixels[1]).tolist()
        risks, side = board.risks, tops[1] - tops[0]

        def cell(action: int) -> Area:
            row, column = divmod(action % risks.size, risks.shape[1])
            return Area(lefts[column], tops[row], side, side)

        size = int(min(side * 0.5, 15))
        for place in np.flatnonzero(~np.isnan(risks)).tolist():
            area, risk = cell(place), round(risks.item(place), 9)
            painter.box(area, _risk_colour(risk), NIGHT if side > 6 else None, 0, 1)
            if size >= _SMALLEST_TEXT:
                painter.text(f"{100 * risk:.0f}", area.x, area.y, size, INK, "center")
        if (probabilities := moment.probabilities) is not None:
            for action in np.flatnonzero(probabilities >= _LEAST_SHOWN).tolist():
                painter.box(cell(action), None, INK, 0, 1 + side / 8 * probabilities.item(action))
        if moment.action is not None:
            painter.box(cell(moment.action).inset(-3), None, GOLD, 3, 4)


def _draw_legend(painter: Painter, line: Area) -> None:
    painter.text("chance of a", line.left, line.y, 13)
    painter.text("mine, in %", line.left, line.y + 17, 13)
    entries = (
        ("0, safe", _risk_colour(0), None),
        ("50", _risk_colour(0.5), None),
        ("100", _risk_colour(1), None),
        ("chosen", NIGHT, GOLD),
        ("considered", NIGHT, INK),
    )
    for number, (words, fill, edge) in enumerate(entries):
        swatch = Area(line.left, line.top + 46 + 26 * number + 14 * bool(edge), 18, 18)
        painter.box(swatch, fill, edge, 0)
        painter.text(words, swatch.right + 8, swatch.y, 13)
