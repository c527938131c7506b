"""jb-env check."""

import functools
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from PIL import Image

from jb_env.cli.flags import (
    AGENTS,
    JsonFlag,
    LevelFlag,
    LevelsArgument,
    LevelSeedsFlag,
    PanelFlag,
    one_or_all,
)
from jb_env.cli.output import print_json
from jb_env.cli.target import load_levels
from jb_env.gamekit.level import BaseLevel, Note
from jb_env.util.errors import LevelWarning
from jb_env.util.files import replacing

_NO_WIN_FOUND = 1


def check(
    target: LevelsArgument,
    more: Annotated[
        list[str] | None, typer.Argument(help="More levels to check.", show_default=False)
    ] = None,
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the pictures.")] = Path(
        "checks"
    ),
    agent: Annotated[
        list[str] | None,
        typer.Option(
            help=f"An agent whose failures to show too. Repeat the flag for more. {AGENTS}"
        ),
    ] = None,
    panel: PanelFlag = None,
    level: LevelFlag = None,
    level_seeds: LevelSeedsFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Check levels of any game after an edit.

    For each level, this prints warnings, whether it can be won, how hard it is, and where and why,
    and writes a picture of those places. The exit status is 1 if no way to win was found.

    Example: jb-env check mine.bmp --agent ppo
    """
    from jb_agents.parallel.sweeps import sweep
    from jb_agents.studies.panels import panel_for
    from jb_agents.studies.players import read_agents
    from jb_agents.studies.review import review

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LevelWarning)
        targets = [target, *(more or ())]
        loaded = [load_levels(each, level, level_seeds) for each in targets]
    levels, jobs = [one for some, _ in loaded for one in some], []
    for some, entry in loaded:
        agents = read_agents(agent or [], some[0], {}, entry)
        judges = panel_for(some[0], entry, one_or_all(panel))
        jobs += [functools.partial(review, entry=entry, panel=judges, agents=agents)] * len(some)
    notes = [str(each.message) for each in caught if each.category is LevelWarning]
    for note in () if as_json else notes:
        print(f"warning: {note}")

    reports = []
    for each, job, stem in zip(levels, jobs, _picture_stems(levels), strict=True):
        (result,) = sweep(job, [each])  # Here Ctrl-C need not wait for the solver.
        paths = {}
        for name, picture in result.pictures.items():
            parts = stem, re.sub(r"[^\w.-]", "_", name), "check.png"
            paths[name] = str(out / ".".join(filter(None, parts)))
            with replacing(paths[name]) as scratch:
                Image.fromarray(picture).save(scratch)
        facts = {"name": each.name, "winnable": result.winnable, "picture": paths.get("")}
        reports.append({**facts, **each.describe(), **result.facts})
        for name, own in result.facts["agents"].items():
            own["picture"] = paths.get(name)
        placed = [_placed(note) for note in result.notes]
        notes += [f"{each.name}: {note}" for note in placed]
        if not as_json:
            described = (f"{k.replace('_', ' ')} {value}" for k, value in each.describe().items())
            print(f"{each.name}: {', '.join(described)}".rstrip())
            for line in (*result.lines, *(f"warning: {note}" for note in placed)):
                print(f"  {line}")
            for path in paths.values():
                print(f"  Picture: {path}")
    if as_json:
        print_json({"warnings": notes, "levels": reports})
    if not all(report["winnable"] for report in reports):
        raise typer.Exit(_NO_WIN_FOUND)


def _placed(note: Note) -> str:
    place = "" if note.row is None else f"row {note.row}, column {note.column}: "
    return place + note.message


def _picture_stems(levels: Sequence[BaseLevel]) -> list[str]:
    """One each, also for levels of one name, and on a disk that ignores letter case."""
    own_names = {level.name.casefold() for level in levels}
    taken: set[str] = set()
    stems = []
    for level in levels:
        name, number = level.name, 1
        while name.casefold() in taken or (number > 1 and name.casefold() in own_names):
            number += 1
            name = f"{level.name}-{number}"
        taken.add(name.casefold())
        stems.append(name)
    return stems
