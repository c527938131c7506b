"""jb-env gauntlet."""

import os
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from jb_env.cli.flags import AGENTS, SPLIT_HELP, TRACK_HELP, JsonFlag, OptionFlags, parse_pairs
from jb_env.cli.output import print_json, print_table
from jb_env.util.errors import UserError, require
from jb_env.util.files import free_name, replacing
from jb_env.util.options import refuse_unknown


def gauntlet(
    agent: Annotated[
        str, typer.Argument(help=f"{AGENTS} A folder of seeds is scored as one method.")
    ] = "ppo",
    track: Annotated[str, typer.Option(help=TRACK_HELP)] = "levels",
    split: Annotated[str, typer.Option(help=SPLIT_HELP, show_default=False)] = "test",
    options: OptionFlags = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            "-o",
            help="The .png of the transfer families, or of a folder's seeds. The families get a "
            "new file if this is left out.",
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Score an agent, or a folder of seeds, on a track of the benchmark.

    Example: jb-env gauntlet runs/JB-GauntletMemory-v0-1 --track memory
    """
    import jb_agents
    from jb_agents.gauntlet.conditions import observation_names
    from jb_agents.gauntlet.tracks import check_track
    from jb_agents.runs.group import runs_in
    from jb_agents.runs.run import RUN_FILE

    chosen, given = check_track(track, split), parse_pairs(options)
    refuse_unknown(given, observation_names(chosen), "observation option")
    if out and out.suffix.lower() != ".png":
        raise UserError(f"{out}: end the picture's name in .png")
    # Path.exists raises on names that are too long.
    if os.path.isdir(agent) and not Path(agent, RUN_FILE).exists() and runs_in(Path(agent)):  # noqa: PTH112
        _score_seeds(agent, track, split, given, out, as_json=as_json)
        return
    has_families = "transfer" in chosen.parts
    if out and not has_families:
        raise UserError(f"the {track} track has no families of levels to draw; leave out --out")
    result = jb_agents.run_gauntlet(agent, track=track, split=split, progress=True, **given)
    if not as_json:
        print(f"{agent} in the Gauntlet", result, sep="\n")
    picture = (out or free_name(Path("gauntlet.png"))) if has_families else None
    if picture:
        with replacing(picture) as scratch:
            result.picture().save(scratch)
    if as_json:
        print_json({"agent": agent, **result.to_json(), "picture": picture and str(picture)})
    elif picture:
        print(f"Picture: {picture}")


def _score_seeds(
    folder: str, track: str, split: str, options: dict[str, Any], out: Path | None, *, as_json: bool
) -> None:
    import jb_agents
    from jb_agents.comparison.result import with_metric
    from jb_agents.gauntlet.result import describe_track, expert_rates
    from jb_agents.gauntlet.tracks import TRACKS

    if out:
        require("matplotlib", "plots").use("agg")  # It only writes files, so it needs no display.
    result = jb_agents.compare(folder, track=track, split=split, progress=True, **options)
    expert, notes = expert_rates(track, split), result.warnings
    rows = {
        part: with_metric(result, part).rows[0] | {"expert": expert[part]}
        for part in TRACKS[track].parts
    }
    conditions = {"track": track, "split": split, "entry": result.rows[0]["entry"]}
    if out:
        result.save(out)
    if as_json:
        facts = {"conditions": conditions, "warnings": notes, "picture": out and str(out)}
        print_json({"agent": folder, **rows, **facts})
        return
    print(f"{folder} in the Gauntlet", describe_track(conditions), sep="\n")
    for note in notes:
        print(textwrap.fill(f"Note: {note}.", 96))
    print_table(["", "success", "95% interval", "by seed", "expert"], map(_cells, rows.values()))
    print("The intervals are over the training seeds, and hold for these very levels.")
    print(f"The expert is the reference. {TRACKS[track].expert_note}")
    if out:
        print(f"Picture: {out}")


def _cells(row: dict[str, Any]) -> list[str]:
    span = "-" if row["low"] is None else f"{100 * row['low']:.1f} to {100 * row['high']:.1f}"
    seeds = ", ".join(f"{100 * value:.0f}" for value in row["values"])
    return [row["metric"], f"{row['mean']:.1%}", span, seeds, f"{row['expert']:.1%}"]
