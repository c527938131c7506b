"""Minesweeper in the viewer."""

import numpy as np

from jb_env.gamekit.inspection import Board, Inspector, Labels
from jb_env.gamekit.state import Outcome
from jb_env.games.minesweeper.chances import CLOSED, MAX_NODES, NODE_DTYPE, find_chances
from jb_env.games.minesweeper.expert import visible_board
from jb_env.games.minesweeper.render.frame import frame_for
from jb_env.kernels.jit import Record


class MinesweeperInspector(Inspector):
    labels = {
        "board": Labels(
            "1 where a cell is of that kind",
            planes=("closed", "flagged", *(f"shows {count}" for count in range(9))),
        ),
        "density": Labels(entries=("mines per cell",)),
    }
    failure = "mine"

    def __init__(self) -> None:
        self._nodes = np.empty(MAX_NODES, NODE_DTYPE)  # Pages that stay unused cost nothing.

    def failed(self, before: Record, after: Record) -> bool:
        return bool(after["outcome"] == Outcome.LOST)

    def board(self, state: Record, level: Record, height: int, width: int) -> Board | None:
        if state["outcome"] != Outcome.PLAYING:
            return None
        rows, columns = int(level["rows"]), int(level["columns"])
        cells, around = visible_board(state, level)
        chances = np.empty(len(cells))
        find_chances(cells, around, int(level["mine_count"]), self._nodes, chances)
        risks = np.where(cells == CLOSED, chances, np.nan).reshape(rows + 2, columns + 2)
        _, tops, lefts = frame_for(rows, columns, height, width).art
        return Board(tops, lefts, risks[1:-1, 1:-1])
