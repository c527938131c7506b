"""Opening the viewer, for `jb_agents.watch` and for the command of that name."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

from jb_agents.policies.loading import name_of, run_behind
from jb_env.gamekit.registry import ENTRIES, find, lookup_stored
from jb_env.gamekit.tools import hand_play_of
from jb_env.ui.arcade.menus import Arcade, in_arcade
from jb_env.ui.toolkit.hosts import open_screen
from jb_env.ui.viewer.episode import Episode
from jb_env.ui.viewer.lineup import MOST_AT_ONCE, Lineup
from jb_env.ui.viewer.replays import replays_in, rounds_of
from jb_env.util.errors import UserError, brief
from jb_env.util.options import FLAG, check_seed, int_range, real


class Show(NamedTuple):
    title: str
    rounds: Iterator[list[Episode]]  # The episodes of a round are shown together.


def plan_show(agent: Any, env: Any, options: Mapping[str, Any], *, envs: int, seed: int) -> Show:
    """From the arguments of `jb_agents.watch`."""
    if replays := replays_in(agent):
        given = {"env": env is not None, "envs": envs != 1, "seed": seed}
        if unused := [name for name, is_given in given.items() if is_given] + list(options):
            raise UserError(f"a replay is played as it was recorded; leave out {unused[0]}")
        return Show("Replay" + "s" * (len(replays) > 1), rounds_of(replays))
    if not (agents := list(agent) if isinstance(agent, list | tuple) else [agent]):
        raise UserError("the list of agents is empty; give at least one")
    if "render_mode" in options:
        raise UserError("the viewer draws the games itself; leave out render_mode")
    own = set(options)
    if env is None:
        env, options = _home_of(agents[0], options)
    elif isinstance(env, gymnasium.Env):
        if options:
            raise UserError(f"an env keeps its options; give {next(iter(options))} to jb_env.make")
    elif isinstance(env, str):
        env = find(env).env_id
    else:
        raise UserError(f"env must be an id or a single env from jb_env.make, not {brief(env)}")
    envs = int_range(1, MOST_AT_ONCE).check("envs", envs)
    lineup = Lineup(
        env, options, agents, seed=check_seed(seed), envs=envs, inherited=options.keys() - own
    )
    return Show(lineup.title, lineup.rounds())


def _home_of(agent: Any, options: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The id and the options that a run trained with."""
    if (run := run_behind(agent)) is None:
        example = 'watch("ppo", "JB-Ice-v0")'
        if isinstance(agent, gymnasium.Env) or agent in list(ENTRIES):
            raise UserError(f"the agent comes first, and then the env, as in {example}")
        raise UserError(f"say where {name_of(agent)} is to play, as in {example}")
    return lookup_stored(run.env_id).env_id, {**run.options, **options}


def open_viewer(
    show: Show, *, details: bool, speed: float, takes_over: bool = False, data: Path | None = None
) -> None:
    details, speed = FLAG.check("details", details), real(0.1, 16).check("speed", speed)
    first = next(show.rounds)
    game = type(first[0].view.game)
    if FLAG.check("take_over", takes_over):
        hand_play_of(game)

    async def program(arcade: Arcade) -> None:
        is_widget = arcade.screen.in_notebook
        viewer = arcade.viewer(
            game, show.title, details=details, speed=speed, stays=is_widget, can_leave=not is_widget
        )
        # A widget outlasts its rounds, so it goes back to the start of a replay.
        rounds = itertools.chain([first], show.rounds, itertools.repeat(first) if is_widget else ())
        await viewer.watch(rounds, takes_over=takes_over)

    open_screen(in_arcade(program, data))
