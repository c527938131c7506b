"""Minesweeper by hand: a cursor that follows the mouse and the arrow keys, flags and a clock."""

from collections.abc import Iterator, Mapping

from jb_env.gamekit.game import Game
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.hand_play import Controls, Course, HandPlay, Paint, Scene, Sound
from jb_env.games.minesweeper.render.frame import Frame, decorate, frame_for, frame_size, paint
from jb_env.games.minesweeper.rules import may_flag, may_open
from jb_env.games.minesweeper.state import PRESETS
from jb_env.kernels.types import Array, PackedLevel, State

_MOVES = {"left": (0, -1), "right": (0, 1), "up": (-1, 0), "down": (1, 0)}
_LAST_LOOK_FRAMES = 120  # at the ended board, before a menu covers it
_REPEAT_AFTER, _REPEAT_EVERY = 18, 4  # frames for which an arrow key is held


class MinesweeperPlay(HandPlay):
    courses = tuple(
        Course(
            name.upper() if name == "msx" else name.title(), "JB-Minesweeper-v0", {"preset": name}
        )
        for name in PRESETS
        if name != "dense"
    )
    keys = {
        **{move: (move,) for move in _MOVES},
        "open": ("space",),
        "flag": ("f", "left shift", "right shift"),
    }
    hints = {
        "move": tuple(_MOVES),
        "open (or click)": ("open",),
        "flag (or right-click)": ("flag",),
    }
    credit = (
        "Minesweeper follows the MSX game that Ruud Gelissen builds in MCODE SPECIAL, the "
        "machine-code course of the disk magazine FutureDisk."
    )
    help = (
        "Open every cell that has no mine. A number tells how many of the eight cells around it "
        "are mines. The left mouse button opens a cell and the right one flags it. Flags are only "
        "reminders: you need none to win. On a random board the first cell is always safe."
    )
    ranks_by = "time"
    gauge = ("open_count", "cell")
    options = {"flags": True}
    hides_when_paused = True

    def __init__(self, level: PackedLevel) -> None:
        self._rows, self._columns = int(level["rows"]), int(level["columns"])
        self._canvas_size = frame_size(self._rows, self._columns)
        self._held_frames = 0
        self.cursor = (self._rows // 2, self._columns // 2)

    @classmethod
    def scene(cls, game: Game, height: int, width: int) -> Scene:
        level = game.levels[0].packed[0]
        frame = frame_for(int(level["rows"]), int(level["columns"]), height, width)
        return Scene(paint, frame.arrays, decorate=decorate, board=frame.art[1:])

    def action(self, controls: Controls, state: State) -> int | None:
        self._follow_keys(controls)
        click = controls.click if self._follow_mouse(controls) else None
        row, column = self.cursor
        cell = row * self._columns + column
        if (click == "left" or "open" in controls.pressed) and may_open(state, row, column):
            return cell
        if (click == "right" or "flag" in controls.pressed) and may_flag(state, row, column):
            return self._rows * self._columns + cell
        return None

    def result(self, state: State, seconds: float) -> float | None:
        return seconds if state["outcome"] == Outcome.CLEARED else None

    def decorate(self, canvas: Array, state: State, seconds: float) -> None:
        self._canvas_size = canvas.shape[0], canvas.shape[1]
        row, column = self.cursor
        decorate(canvas, state, self._frame().arrays, row * self._columns + column, float(seconds))

    def sounds(self, before: State, after: State) -> Mapping[Sound, object]:
        return {
            "click": after["open_count"] > before["open_count"],
            "bump": (after["flagged"] != before["flagged"]).any(),
            "blast": after["outcome"] == Outcome.LOST,
        }

    def interlude(self, before: State, after: State, paint: Paint) -> Iterator[Array]:
        if after["outcome"] != Outcome.PLAYING:
            yield from [paint(after)] * _LAST_LOOK_FRAMES

    def clock_runs(self, state: State) -> bool:
        return bool(state["open_count"])

    def _frame(self) -> Frame:
        return frame_for(self._rows, self._columns, *self._canvas_size)

    def _follow_keys(self, controls: Controls) -> None:
        moves = [control for control in controls.pressed if control in _MOVES]
        held = [control for control in _MOVES if control in controls.held]
        self._held_frames = self._held_frames + 1 if held and not moves else 0
        if self._held_frames >= _REPEAT_AFTER and self._held_frames % _REPEAT_EVERY == 0:
            moves = held
        row = self.cursor[0] + sum(_MOVES[move][0] for move in moves)
        column = self.cursor[1] + sum(_MOVES[move][1] for move in moves)
        self.cursor = min(max(row, 0), self._rows - 1), min(max(column, 0), self._columns - 1)

    def _follow_mouse(self, controls: Controls) -> bool:
        """Whether the mouse points at a cell, which then has the cursor."""
        if controls.pointer is None:
            return False
        (x, y), (height, width) = controls.pointer, self._canvas_size
        cell = self._frame().cell_under(x * width, y * height)
        self.cursor = cell or self.cursor
        return cell is not None
