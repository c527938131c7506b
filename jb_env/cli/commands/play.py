"""jb-env play."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import jb_env
from jb_env.cli.flags import LevelFlag, OptionFlags, parse_pairs, refuse_unused
from jb_env.cli.target import is_replay, resolve_target
from jb_env.core.display.window import NoScreenError, has_screen
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.registry import lookup
from jb_env.gamekit.tools import hand_play_of
from jb_env.gamekit.tools.hand_play import Course
from jb_env.recording.replay import load_replay
from jb_env.util.errors import LevelWarning, UserError

if TYPE_CHECKING:
    from jb_env.ui.arcade.menus import Arcade
    from jb_env.ui.toolkit.screen import Program

# A person sees the window, acts at every tick, and has no limit on steps.
_NOT_FOR_PEOPLE = (
    "frame_skip",
    "sticky_actions",
    "max_episode_steps",
    "render_mode",
    "num_threads",
)
RowFlag = Annotated[int | None, typer.Option("--row", help="In JumpyBall, start from this row.")]
DataFlag = Annotated[
    Path | None,
    typer.Option("--data", help="Where saves and settings go, in place of your data folder."),
]


def play(
    target: Annotated[
        str | None,
        typer.Argument(
            help="An env id, or a level that reloads when saved. Leave it out for the menu."
        ),
    ] = None,
    row: RowFlag = None,
    ghost: Annotated[
        str | None,
        typer.Option(help="In JumpyBall, race against a .replay, ppo, expert or a run folder."),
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
        game = lookup(chosen.env_id).game
        hand_play_of(game)
        # Only a ghost observes.
        fixed = {*_NOT_FOR_PEOPLE, *(() if ghost and not rival_replay else OBSERVATION_NAMES)}
        unused = {f"option {name}": True for name in parse_pairs(options) if name in fixed}
        refuse_unused("in play by hand", **unused)
        if rival_replay and lookup(rival_replay.env_id).game is not game:
            raise UserError(f"{ghost} is a replay of another game; choose one of this game")
        own = {name: value for name, value in chosen.options.items() if name not in fixed}
        course = Course("", chosen.env_id, own)
        with warnings.catch_warnings():  # Mistakes belong in the terminal, warnings on screen.
            warnings.simplefilter("ignore", LevelWarning)
            jb_env.make(chosen.env_id, **chosen.options | {"render_mode": None}).reset(
                options=start
            )
        open_arcade(
            lambda arcade: arcade.menu(game).play(course, start, rival_replay or ghost), data
        )
    elif rival_replay:
        game = lookup(rival_replay.env_id).game
        open_arcade(lambda arcade: arcade.menu(game).race_replay(rival_replay), data)
    else:
        open_arcade(lambda arcade: arcade.lobby(), data)


def start_options(row: int | None) -> dict[str, Any]:
    return {} if row is None else {"start_row": row}


def open_arcade(start: "Callable[[Arcade], Program]", data: Path | None) -> None:
    if not has_screen():
        raise NoScreenError
    from jb_env.ui.arcade.menus import in_arcade
    from jb_env.ui.toolkit.window_host import run_in_window

    run_in_window(in_arcade(start, data))
