"""jb-env difficulty."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from jb_env.cli.flags import (
    AGENTS,
    AddressFlag,
    JsonFlag,
    LevelFlag,
    LevelsArgument,
    LevelSeedsFlag,
    OptionFlags,
    PanelFlag,
    RayFlag,
    one_or_all,
    parse_pairs,
    refuse_unused,
)
from jb_env.cli.output import print_json, print_table
from jb_env.cli.people import print_people, report_without_study, save_map
from jb_env.cli.target import load_levels
from jb_env.gamekit.registry import names_id
from jb_env.util.errors import UserError
from jb_env.util.files import free_name

_LEGEND = """
hardness: the share of attempts that end in a failure, for the players of the panel {panel}.
blind: the best policy that ignores its observations, which is random or repeats one action.
If it loses a smaller share of its games than the panel, that share is the hardness.
The ranges in parentheses are 95% confidence intervals."""


def difficulty(
    target: LevelsArgument,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            help=f"An agent whose win rate to measure. Repeat the flag for more agents. {AGENTS}"
        ),
    ] = None,
    panel: PanelFlag = None,
    practice: Annotated[
        bool,
        typer.Option("--practice", help="Also train a player on each level, until it masters it."),
    ] = False,
    effort: Annotated[
        float, typer.Option(help="A factor on the games that measure each hardness.")
    ] = 1.0,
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
    level_seeds: LevelSeedsFlag = None,
    options: OptionFlags = None,
    ray: RayFlag = False,
    address: AddressFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure the hardness of levels of any game, on all cores.

    Hardness runs from 0 to 1. It is the share of attempts that end in a failure, for a panel of
    trained players. In a game without level files, a level is a reset seed: 0 to 19 by default.

    Example: jb-env difficulty my_levels/ --agent ppo --replays class/
    """
    from jb_agents import study
    from jb_agents.evaluation import describe_conditions
    from jb_agents.studies.prepared_level import entry_to_study

    refuse_unused("without --replays", out=out and not replays)
    if out and out.suffix.lower() != ".png":
        raise UserError(f"{out}: the map's name must end in .png")
    unused = {"agent": agent, "out": out, "seed": seed, "ray": address or ray}
    unused |= {
        "panel": panel,
        "practice": practice,
        "effort": effort != 1,
        "level-seeds": level_seeds,
    }
    if replays and report_without_study(target, level, options, replays, as_json=as_json, **unused):
        return
    # An id with generated levels stands for those that the people played.
    is_id = replays and names_id(target) and not (level or level_seeds)
    levels, entry = (
        (target, entry_to_study(None, target)) if is_id else load_levels(target, level, level_seeds)
    )
    result = study(
        levels,
        agent or [],
        env_id=entry and entry.env_id,
        panel=one_or_all(panel),
        practice=practice,
        episodes=episodes,
        seed=seed,
        effort=effort,
        options=parse_pairs(options),
        replays=replays,
        ray=address or ray,
        progress=bool(entry or practice or (not is_id and len(levels) > 1)),
    )
    people, places = result.people, [list[dict[str, Any]]() for _ in result.levels]
    for place in result.places:
        places[place["level_index"]].append({k: place[k] for k in place if "level" not in k})
    drawn = people and save_map(result, out or free_name(Path("failures.png")))
    if as_json:
        listed = [{**row, "places": own} for row, own in zip(result.levels, places, strict=True)]
        print_json({"levels": listed, **people.to_json(), "map": str(drawn)} if people else listed)
        return
    columns = ["level", "hardness", f"failures {result.conditions['failure_rate']}"]
    columns += [f"{name} wins, %" for name in result.agents]
    columns += ["steps to master", "wins after practice, %"] * practice
    print_table(columns, [_cells(row, result.agents) for row in result.levels])
    if worst := [(row, own[0]) for row, own in zip(result.levels, places, strict=True) if own]:
        print()
        print_table(
            ["level", "where the panel fails most", "cause", "share"],
            [[row["name"], p["where"], p["cause"], f"{p['share']:.0%}"] for row, p in worst],
        )
    print(_LEGEND.format(**result.conditions), result.conditions["success"])
    for name, conditions in result.conditions["agents"].items():
        print(f"{name} played {episodes} episodes per level in {describe_conditions(conditions)}.")
    if people:
        print()
        print_people(people, result.levels)
        print(f"Wrote {drawn}, a map of where people failed beside where the agents did.")


def _cells(row: Mapping[str, Any], agents: Sequence[str]) -> list[str]:
    cells = [
        row["name"],
        "{hardness:.2f} ({hardness_low:.2f}-{hardness_high:.2f})".format(**row),
        "no win" if row["failure_rate"] is None else f"{row['failure_rate']:.2f}",
        *(_wins(row, name) for name in agents),
    ]
    if "practice_steps" in row:
        steps = row["practice_steps"]
        cells += ["not mastered" if steps is None else f"{steps:,}", _wins(row, "practised")]
    return cells


def _wins(row: Mapping[str, Any], name: str) -> str:
    rate, low, high = (100 * row[f"{name}_{key}"] for key in ("win_rate", "low", "high"))
    return f"{rate:.0f} ({low:.0f}-{high:.0f})"
