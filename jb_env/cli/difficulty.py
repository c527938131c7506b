"""jb-env difficulty."""

import functools
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from jb_env.cli.flags import AddressFlag, JsonFlag, LevelsArgument, RayFlag
from jb_env.cli.output import print_json, print_table
from jb_env.cli.target import load_levels
from jb_env.gamekit.analysis import Analyst
from jb_env.gamekit.level import BaseLevel

_LEGEND = """
hardness: the share of games that the expert loses as it slips more and more often
blind: the best policy that never looks: random play, or one action held
In brackets: 95% intervals."""


def difficulty(
    target: LevelsArgument,
    agent: Annotated[
        list[str] | None,
        typer.Option(help="Also play this agent: ppo, expert, random or a run. May be repeated."),
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, help="Of each agent on each level.")] = 20,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the action noise.")] = 0,
    ray: RayFlag = False,
    address: AddressFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure the hardness of levels of any game, on all cores.

    Hardness runs from 0 to 1: the share of games that the expert loses as it slips more and more
    often. JumpyBall's levels also get its falls per 1,000 rows.

    Example: jb-env difficulty my_levels/ --agent ppo
    """
    from jb_agents import study
    from jb_agents.parallel.sweeps import sweep

    game, where = load_levels(target, None).game, address or ray
    levels = game.levels
    result = study(
        levels, agent or [], episodes=episodes, seed=seed, ray=where, progress=len(levels) > 1
    )
    scores = sweep(functools.partial(_own_score, game.analyst(), seed), levels, where)
    if as_json:
        print_json([row | facts for row, (facts, _) in zip(result.levels, scores, strict=True)])
        return
    columns = ["level", "hardness", *(f"{name} wins, %" for name in result.agents), *scores[0][1]]
    rows = [
        [
            row["name"],
            "{hardness:.2f} ({hardness_low:.2f}-{hardness_high:.2f})".format(**row),
            *(_wins(row, name) for name in result.agents),
            *cells.values(),
        ]
        for row, (_, cells) in zip(result.levels, scores, strict=True)
    ]
    print_table(columns, rows)
    print(_LEGEND)


def _own_score(
    analyst: Analyst[Any], seed: int, level: BaseLevel
) -> tuple[dict[str, Any], dict[str, str]]:
    return analyst.score(level, seed)


def _wins(row: Mapping[str, Any], name: str) -> str:
    rate, low, high = (100 * row[f"{name}_{key}"] for key in ("win_rate", "low", "high"))
    return f"{rate:.0f} ({low:.0f}-{high:.0f})"
