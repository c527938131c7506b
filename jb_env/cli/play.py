"""jb-env play."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import jb_env
from jb_env.cli.flags import LevelFlag, OptionFlags
from jb_env.cli.target import is_replay, resolve_target
from jb_env.core.window import has_screen
from jb_env.gamekit.registry import lookup
from jb_env.gamekit.tools import hand_play_of
from jb_env.gamekit.tools.hand_play import Course
from jb_env.recording.replay import load_replay
from jb_env.util.errors import LevelWarning, UserError

if TYPE_CHECKING:
    from jb_env.ui.arcade.menus import Arcade

RowFlag = Annotated[int | None, typer.Option("--row", help="JumpyBall: start from this row.")]
DataFlag = Annotated[
    Path | None,
    typer.Option("--data", help="Where saves and settings go, in place of your data folder."),
]


def play(
    target: Annotated[
        str | None,
        typer.Argument(help="An env id, or a level that reloads when saved. None opens the menu."),
    ] = None,
    row: RowFlag = None,
    ghost: Annotated[
        str | None, typer.Option(help="JumpyBall: race a .replay, ppo, expert or a run folder.")
    ] = None,
    data: DataFlag = None,
    level: LevelFlag = None,
    options: OptionFlags = None,
) -> None:
    """Play by hand.

    Example: jb-env play mine.bmp --row 400
    """
    rival_replay = load_replay(Path(ghost)) if ghost and is_replay(ghost) else None
    chosen = resolve_target(target, level, options) if target else None
    start = start_options(row)
    if not chosen and (start or level or options or (ghost and not rival_replay)):
        raise UserError("say what to play: give an env id or a level file")
    if chosen:
        hand_play_of(lookup(chosen.env_id).game)
        with warnings.catch_warnings():  # Mistakes belong in the terminal, warnings on screen.
            warnings.simplefilter("ignore", LevelWarning)
            jb_env.make(chosen.env_id, **chosen.options).reset(options=start)
    with open_arcade(data) as arcade:
        if chosen:
            game = lookup(chosen.env_id).game
            if rival_replay and lookup(rival_replay.env_id).game is not game:
                raise UserError(f"{ghost} is a replay of another game; choose one of this game")
            course = Course("", chosen.env_id, chosen.options)
            arcade.menu(game).play(course, start, rival_replay or ghost)
        elif rival_replay:
            arcade.menu(lookup(rival_replay.env_id).game).race_replay(rival_replay)
        else:
            arcade.lobby()


def start_options(row: int | None) -> dict[str, Any]:
    return {} if row is None else {"start_row": row}


def open_arcade(data: Path | None) -> "Arcade":
    if not has_screen():
        raise UserError("there is no screen to open a window on; run this on a desktop")
    from jb_env.ui.arcade.menus import Arcade

    return Arcade(data)
