"""jb-env difficulty."""

import functools
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from jb_env.cli.flags import AGENTS, AddressFlag, JsonFlag, LevelFlag, LevelsArgument, RayFlag
from jb_env.cli.output import print_json, print_table
from jb_env.cli.target import load_levels
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import Entry
from jb_env.gamekit.tools.analysis import OwnMeasure

_LEGEND = """
hardness: the fraction of episodes that the expert loses, averaged over eight noise levels.
blind: the best policy that ignores its observations, which is random or repeats one action.
The ranges in parentheses are 95% confidence intervals."""


def difficulty(
    target: LevelsArgument,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            help=f"An agent whose win rate to measure. Repeat the flag for more agents. {AGENTS}"
        ),
    ] = None,
    episodes: Annotated[
        int, typer.Option(min=1, help="How many episodes each agent plays on each level.")
    ] = 20,
    seed: Annotated[int, typer.Option(min=0, help="The random seed of all episodes.")] = 0,
    level: LevelFlag = None,
    ray: RayFlag = False,
    address: AddressFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure the hardness of levels of any game, on all cores.

    Hardness runs from 0 to 1. It is the fraction of episodes that the game's scripted expert
    loses, averaged over eight noise levels. The noise level is the probability of a mistake on
    each step. For JumpyBall, the table also has the noisy expert's falls per 1,000 rows.

    Example: jb-env difficulty my_levels/ --agent ppo
    """
    from jb_agents import study
    from jb_agents.evaluation import describe_conditions
    from jb_agents.parallel.sweeps import sweep

    (levels, entry), where = load_levels(target, level), address or ray
    result = study(
        levels,
        agent or [],
        env_id=entry and entry.env_id,
        episodes=episodes,
        seed=seed,
        ray=where,
        progress=len(levels) > 1,
    )
    scores = sweep(functools.partial(_own_measure, entry, seed), levels, where)
    if as_json:
        print_json(
            [{**row, **own.difficulty_json} for row, own in zip(result.levels, scores, strict=True)]
        )
        return
    columns = [
        "level",
        "hardness",
        *(f"{name} wins, %" for name in result.agents),
        *scores[0].difficulty_cells,
    ]
    rows = [
        [
            row["name"],
            "{hardness:.2f} ({hardness_low:.2f}-{hardness_high:.2f})".format(**row),
            *(_wins(row, name) for name in result.agents),
            *own.difficulty_cells.values(),
        ]
        for row, own in zip(result.levels, scores, strict=True)
    ]
    print_table(columns, rows)
    print(_LEGEND, result.conditions["success"])
    for name, conditions in result.conditions["agents"].items():
        print(f"{name} played {episodes} episodes per level in {describe_conditions(conditions)}.")


def _own_measure(entry: Entry | None, seed: int, level: BaseLevel) -> OwnMeasure:
    from jb_agents.studies.prepared_level import prepare

    return prepare(level, None, entry).analyst.own_measure(level, seed)


def _wins(row: Mapping[str, Any], name: str) -> str:
    rate, low, high = (100 * row[f"{name}_{key}"] for key in ("win_rate", "low", "high"))
    return f"{rate:.0f} ({low:.0f}-{high:.0f})"
