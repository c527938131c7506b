"""jb-env difficulty."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from jb_env.cli.flags import (
    AGENTS,
    AddressFlag,
    JsonFlag,
    LevelFlag,
    LevelsArgument,
    OptionFlags,
    RayFlag,
    parse_pairs,
    refuse_unused,
)
from jb_env.cli.output import print_json, print_table
from jb_env.cli.people import print_people, report_without_study, save_map
from jb_env.cli.target import load_levels
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import Entry, names_id
from jb_env.gamekit.tools.analysis import OwnMeasure
from jb_env.util.errors import UserError
from jb_env.util.files import free_name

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
    replays: Annotated[
        Path | None,
        typer.Option(help="A folder of people's games from a shared page, to rank and to map."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The .png for their map. The default is a new one."),
    ] = None,
    level: LevelFlag = None,
    options: OptionFlags = None,
    ray: RayFlag = False,
    address: AddressFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure the hardness of levels of any game, on all cores.

    Hardness runs from 0 to 1. It is the fraction of episodes that the game's scripted expert
    loses, averaged over eight noise levels. The noise level is the probability of a mistake on
    each step. For JumpyBall, the table also has the noisy expert's falls per 1,000 rows.

    Example: jb-env difficulty my_levels/ --agent ppo --replays class/
    """
    from jb_agents import study
    from jb_agents.evaluation import describe_conditions
    from jb_agents.parallel.sweeps import sweep
    from jb_agents.studies.prepared_level import entry_to_study

    refuse_unused("without --replays", out=out and not replays)
    if out and out.suffix.lower() != ".png":
        raise UserError(f"{out}: the map's name must end in .png")
    unused = {"agent": agent, "out": out, "seed": seed, "ray": address or ray}
    if replays and report_without_study(target, level, options, replays, as_json=as_json, **unused):
        return
    # An id with generated levels stands for those that the people played.
    is_id = replays and names_id(target) and not level
    levels, entry = (target, entry_to_study(None, target)) if is_id else load_levels(target, level)
    where = address or ray
    result = study(
        levels,
        agent or [],
        env_id=entry and entry.env_id,
        episodes=episodes,
        seed=seed,
        options=parse_pairs(options),
        replays=replays,
        ray=where,
        progress=not is_id and len(levels) > 1,
    )
    scores = sweep(functools.partial(_own_measure, entry, seed), result._levels, where)
    people = result.people
    drawn = people and save_map(result, out or free_name(Path("failures.png")))
    if as_json:
        pairs = zip(result.levels, scores, strict=True)
        listed = [{**row, **own.difficulty_json} for row, own in pairs]
        print_json({"levels": listed, **people.to_json(), "map": str(drawn)} if people else listed)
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
    if people:
        print()
        print_people(people, result.levels)
        print(f"Wrote {drawn}, a map of where people failed beside where the agents did.")


def _own_measure(entry: Entry | None, seed: int, level: BaseLevel) -> OwnMeasure:
    from jb_agents.studies.prepared_level import prepare

    return prepare(level, None, entry).analyst.own_measure(level, seed)


def _wins(row: Mapping[str, Any], name: str) -> str:
    rate, low, high = (100 * row[f"{name}_{key}"] for key in ("win_rate", "low", "high"))
    return f"{rate:.0f} ({low:.0f}-{high:.0f})"
