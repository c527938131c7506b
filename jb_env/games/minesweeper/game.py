"""Minesweeper as the engine sees it."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from jb_env.gamekit.game import Expert, Game, Kernels
from jb_env.gamekit.generating import LevelGenerator
from jb_env.gamekit.level import BaseLevel, gather
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.analysis import Analyst
from jb_env.gamekit.tools.editing import Editing
from jb_env.gamekit.tools.hand_play import HandPlay
from jb_env.gamekit.tools.inspection import Inspector
from jb_env.games.minesweeper.generate import MinesweeperGenerator
from jb_env.games.minesweeper.level import SIDES, Level, RandomLevel
from jb_env.games.minesweeper.observe import INFO, make_parts, observe, report
from jb_env.games.minesweeper.render.art import make_art
from jb_env.games.minesweeper.render.draw import draw
from jb_env.games.minesweeper.render.frame import as_text, frame_for, frame_size
from jb_env.games.minesweeper.rules import (
    MASKED_REWARD,
    MINE_REWARD,
    WIN_REWARD,
    act,
    begin,
    mask,
)
from jb_env.games.minesweeper.state import (
    CONFIG_FIELDS,
    LAYOUT,
    MAX_CELLS,
    NO_CELL,
    PRESETS,
    FirstClick,
    Size,
)
from jb_env.kernels.types import Array, PackedLevel, State
from jb_env.util.errors import FormatError, LevelError, UserError
from jb_env.util.options import FLAG, Option, int_range, one_of, or_none


class Minesweeper(Game):
    name = "minesweeper"
    title = "Minesweeper"
    layout = LAYOUT
    level_type = Level
    generator_type = MinesweeperGenerator
    kernels = Kernels(begin, act, observe, report, draw, mask=mask)
    options = (
        Option(
            "preset",
            "msx",
            one_of(*PRESETS),
            "The size of the board and its number of mines, unless `level` is given.",
        ),
        Option("rows", None, or_none(SIDES), "The number of rows. None uses the preset's."),
        Option("columns", None, or_none(SIDES), "The number of columns. None uses the preset's."),
        Option(
            "mines",
            None,
            or_none(int_range(1, MAX_CELLS - 1)),
            "The number of mines. None uses the preset's.",
        ),
        Option(
            "first_click",
            "safe",
            one_of("safe", "zero", "any"),
            "The first cell opened has no mine ('safe'), has no mine around it either ('zero'), "
            "or may be a mine ('any').",
        ),
        Option(
            "flags",
            False,
            FLAG,
            "Whether each cell also has an action that sets or removes a flag.",
        ),
    )
    interface_options = ("flags",)
    config_fields = CONFIG_FIELDS
    info = INFO
    rewards = {
        "The action opens safe cells.": "cells opened / safe cells",
        "The last safe cell is opened.": f"{WIN_REWARD:+g}",
        "A mine is opened.": f"{MINE_REWARD:g}",
        "A flag is set or removed.": "0",
        "The action is one that the mask forbids.": f"{MASKED_REWARD:g}",
    }
    highest_return = 1 + WIN_REWARD
    ticks_per_second = None
    has_time_limit = True

    def __init__(self, options: Mapping[str, Any], levels: Sequence[BaseLevel]) -> None:
        super().__init__(options, levels)
        self._first_click = FirstClick[options["first_click"].upper()]
        chosen = {key: options[key] for key in Size._fields if options[key] is not None}
        if not self.levels:
            size = PRESETS[options["preset"]]._replace(**chosen)
            self._check_room(size, UserError)
            self.levels.append(RandomLevel(size))
        first = cast(Level, self.levels[0])
        for key, value in chosen.items():
            if value != getattr(first, key):
                raise UserError(
                    f"{key} is {value}, but {first.name} has {getattr(first, key)}; "
                    f"leave {key} out, as the level sets it"
                )
        self.rows, self.columns = first.rows, first.columns
        self.parts = make_parts(self.rows, self.columns)
        self.frame_size = frame_size(self.rows, self.columns)
        self.action_names = [
            f"{verb} row {row}, column {column}"
            for verb in (("open", "flag") if options["flags"] else ("open",))
            for row in range(self.rows)
            for column in range(self.columns)
        ]

    @classmethod
    def unused_options(cls, options: Mapping[str, Any]) -> dict[str, str]:
        level, unused = options.get("level"), {}
        if level is not None:
            unused["preset"] = "has no effect with a level, which sets the board; leave it out"
        elif all(options.get(key) is not None for key in Size._fields):
            unused["preset"] = "has no effect with rows, columns and mines; leave it out"
        if level is not None and options.get("first_click", "safe") != "safe":
            with warnings.catch_warnings(action="ignore"):  # The env reads them again.
                boards = gather(Level, level, is_run=False)
            if all(board.fixed for board in boards):
                unused["first_click"] = "has no effect on a board with fixed mines; leave it out"
        return unused

    def config(self) -> Mapping[str, Any]:
        return {**super().config(), "first_click": self._first_click.value}

    def art(self, height: int, width: int) -> tuple[Array, ...]:
        return tuple(make_art(self.rows, self.columns, height, width))

    def annotate(self, canvas: Array, state: State, level: PackedLevel) -> None:
        # The header needs room that an observation gives to the board, so all is painted anew.
        frame_for(self.rows, self.columns, *canvas.shape).paint(canvas, state, level)

    def as_text(self, state: State, level: PackedLevel) -> str:
        return as_text(state, level)

    def expert(self) -> Expert:
        from jb_env.games.minesweeper.expert import Planner

        return Planner()

    @classmethod
    def hand_play(cls) -> type[HandPlay]:
        from jb_env.games.minesweeper.play import MinesweeperPlay

        return MinesweeperPlay

    @classmethod
    def analyst(cls) -> type[Analyst[Level]]:
        from jb_env.games.minesweeper.analysis.analyst import MinesweeperAnalyst

        return MinesweeperAnalyst

    @classmethod
    def inspector(cls) -> type[Inspector]:
        from jb_env.games.minesweeper.inspection import MinesweeperInspector

        return MinesweeperInspector

    @classmethod
    def editing(cls) -> type[Editing]:
        from jb_env.games.minesweeper.edit import MinesweeperEditing

        return MinesweeperEditing

    def fitting_generator(self) -> LevelGenerator[Any]:
        if self.settings["mines"] is not None:
            raise UserError(
                "the generator chooses each board's number of mines; leave out mines, or give "
                "generate, a function from a seed to a board"
            )
        return self.generator(rows=self.rows, columns=self.columns)

    def check_level(self, level: BaseLevel) -> None:
        board = cast(Level, level)
        if (board.rows, board.columns) != (self.rows, self.columns):
            raise LevelError(
                f"{board.name}: this board has {board.rows} rows and {board.columns} columns, and "
                f"the env has {self.rows} and {self.columns}; make an env for each size"
            )
        if not board.fixed:
            self._check_room(Size(board.rows, board.columns, board.mines), LevelError)

    def _check_room(self, size: Size, error: type[UserError]) -> None:
        """Wherever the first open falls, the mines must fit around what it keeps clear."""
        room = size.rows * size.columns - max(self._first_click**2, 1)
        board = f"{size.rows} rows and {size.columns} columns"
        rule = f"first_click={self.settings['first_click']!r}"
        if room < 1:
            raise error(f"{rule} needs at least 10 cells; {board} leave no room for a mine")
        if size.mines > room:
            raise error(
                f"mines must be from 1 to {room:,} with {board} and {rule}, not {size.mines:,}"
            )

    def check_state(self, state: State, level: PackedLevel) -> None:
        if (level["rows"], level["columns"]) != (self.rows, self.columns):
            raise FormatError("the state is of a board of another size; make an env of that size")
        if state["flagged"].any() and not self.settings["flags"]:
            raise FormatError("the state has flags; make the env with flags=True")
        if flaw := _impossibility(state, level):
            raise FormatError(f"the state is impossible: {flaw}")


def _impossibility(state: State, level: PackedLevel) -> str | None:
    """What makes a state one that play cannot reach."""
    rows, columns = int(level["rows"]), int(level["columns"])
    mines, opened, flagged = state["mines"], state["opened"], state["flagged"]
    used = mines | opened | flagged
    if used[rows:].any() or int(used.max()) >> columns:
        return "it has cells beyond the board"
    if (opened & (mines | flagged)).any():
        return "an open cell has a mine or a flag"
    if np.bitwise_count(mines).sum() != level["mine_count"] * state["laid"] or (
        level["fixed"] and (mines != level["mines"]).any()
    ):
        return "its mines are not its level's"
    if np.bitwise_count(opened).sum() != state["open_count"] or (opened.any() > state["laid"]):
        return "its count of open cells is wrong"
    hit = int(state["exploded"])
    row, column = divmod(hit, columns)
    if hit != NO_CELL and not (row < rows and int(mines[row]) >> column & 1):
        return "a cell without a mine has exploded"
    won = state["open_count"] == rows * columns - level["mine_count"]
    outcome = state["outcome"]
    if (outcome == Outcome.CLEARED) != won or (outcome == Outcome.LOST) != (hit != NO_CELL):
        return "its outcome does not match its board"
    return None
