"""jb-env play."""

import functools
import warnings
from pathlib import Path
from typing import Annotated

import typer

import jb_env
from jb_env.cli.flags import LevelFlag, OptionFlags
from jb_env.cli.target import is_replay, resolve_target
from jb_env.core.window import has_screen
from jb_env.gamekit.registry import lookup
from jb_env.recording.replay import Replay, load_replay
from jb_env.util.errors import LevelWarning, UserError

_RIVALS = {"The trained agent": "ppo", "The expert": "expert"}


def play(
    target: Annotated[
        str | None,
        typer.Argument(help="An env id, or a level that reloads when saved. None opens the menu."),
    ] = None,
    row: Annotated[int | None, typer.Option(help="JumpyBall: start from this row.")] = None,
    ghost: Annotated[
        str | None, typer.Option(help="JumpyBall: race a .replay, ppo, expert or a run folder.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="Where saves and rankings go, in place of your data folder.")
    ] = None,
    level: LevelFlag = None,
    options: OptionFlags = None,
) -> None:
    """Play by hand.

    Example: jb-env play mine.bmp --row 400
    """
    rival_replay = load_replay(Path(ghost)) if ghost and is_replay(ghost) else None
    chosen = resolve_target(target, level, options) if target else None
    start = {} if row is None else {"start_row": row}
    if not chosen and (start or level or options or (ghost and not rival_replay)):
        raise UserError("say what to play: give an env id or a level file")
    if chosen:
        with warnings.catch_warnings():  # Mistakes belong in the terminal, warnings on screen.
            warnings.simplefilter("ignore", LevelWarning)
            jb_env.make(chosen.env_id, **chosen.options).reset(options=start)
    if not has_screen():
        raise UserError("there is no screen to play on; run this on a desktop")

    from jb_env.ui.arcade.menus import Arcade

    rivals = {title: functools.partial(_race, agent) for title, agent in _RIVALS.items()}
    with Arcade(rivals, data) as arcade:
        if chosen:
            if rival_replay and lookup(rival_replay.env_id).game is not lookup(chosen.env_id).game:
                raise UserError(f"{ghost} is a replay of another game; choose one of this game")
            rival = functools.partial(_race, rival_replay or ghost) if ghost else None
            arcade.play(chosen.env_id, chosen.options, start, rival)
        elif rival_replay:
            arcade.race_replay(rival_replay)
        else:
            arcade.lobby()


def _race(rival: Replay | str, course: Replay) -> Replay:
    """A rival's run on the level of a person's game, at the step length that agents know."""
    import jb_agents

    if isinstance(rival, Replay):
        return rival
    options = {k: v for k, v in course.options.items() if k not in ("frame_skip", "sticky_actions")}
    env = jb_env.make(course.env_id, **options)
    return jb_agents.record(jb_agents.load(rival, env), env, course.seed, course.reset_options)
