"""Minesweeper in the viewer."""

from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.inspection import Board, Inspector, Labels
from jb_env.games.minesweeper.guesses import probabilities_in
from jb_env.games.minesweeper.render.frame import frame_for
from jb_env.kernels.types import PackedLevel, State


class MinesweeperInspector(Inspector):
    labels = {
        "board": Labels(
            "1 where a cell is of that kind",
            planes=("closed", "flagged", *(f"shows {count}" for count in range(9))),
        ),
        "density": Labels(entries=("mines per cell",)),
    }
    failure = "mine"

    def failed(self, before: State, after: State) -> bool:
        return bool(after["outcome"] == Outcome.LOST)

    def board(self, state: State, level: PackedLevel, height: int, width: int) -> Board | None:
        if state["outcome"] != Outcome.PLAYING:
            return None
        rows, columns = int(level["rows"]), int(level["columns"])
        _, tops, lefts = frame_for(rows, columns, height, width).art
        return Board(tops, lefts, probabilities_in(state, level))
