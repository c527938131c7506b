"""jb-env check."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from PIL import Image

from jb_env.cli.flags import JsonFlag, LevelFlag, LevelsArgument
from jb_env.cli.output import print_json
from jb_env.cli.target import load_levels
from jb_env.gamekit.level import BaseLevel, Note
from jb_env.gamekit.tools.analysis import Review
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
    level: LevelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Check levels of any game after an edit.

    For each level, this prints warnings, whether it can be won and how hard it is, and writes a
    picture of where the expert fails. The exit status is 1 if no way to win was found.

    Example: jb-env check mine.bmp
    """
    from jb_agents.parallel.sweeps import sweep
    from jb_agents.studies.prepared_level import prepare
    from jb_agents.studies.review import review

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LevelWarning)
        targets = [target, *(more or ())]
        loaded = [load_levels(each, level) for each in targets]
    levels = [one for some, _ in loaded for one in some]
    entries = [entry for some, entry in loaded for _ in some]
    notes = [str(each.message) for each in caught if each.category is LevelWarning]
    for note in () if as_json else notes:
        print(f"warning: {note}")

    def examine(number: int) -> tuple[Review, Mapping[str, Any]]:
        each, entry = levels[number], entries[number]
        own = prepare(each, None, entry).analyst.own_measure(each, 0).check_json if as_json else {}
        return review(each, entry=entry), own

    reports = []
    for number, (each, picture) in enumerate(zip(levels, _picture_paths(levels, out), strict=True)):
        ((result, own),) = sweep(examine, [number])  # Here Ctrl-C need not wait for the solver.
        with replacing(picture) as scratch:
            Image.fromarray(result.picture).save(scratch)
        facts = {"name": each.name, "winnable": result.winnable, "picture": str(picture)}
        reports.append({**facts, **each.describe(), **result.facts, **own})
        placed = [_placed(note) for note in result.notes]
        notes += [f"{each.name}: {note}" for note in placed]
        if not as_json:
            described = (f"{k.replace('_', ' ')} {value}" for k, value in each.describe().items())
            print(f"{each.name}: {', '.join(described)}")
            for line in (*result.lines, *(f"warning: {note}" for note in placed)):
                print(f"  {line}")
            print(f"  Picture: {picture}")
    if as_json:
        print_json({"warnings": notes, "levels": reports})
    if not all(report["winnable"] for report in reports):
        raise typer.Exit(_NO_WIN_FOUND)


def _placed(note: Note) -> str:
    place = "" if note.row is None else f"row {note.row}, column {note.column}: "
    return place + note.message


def _picture_paths(levels: Sequence[BaseLevel], folder: Path) -> list[Path]:
    """One each, also for levels of one name, and on a disk that ignores letter case."""
    own_names = {level.name.casefold() for level in levels}
    taken: set[str] = set()
    paths = []
    for level in levels:
        name, number = level.name, 1
        while name.casefold() in taken or (number > 1 and name.casefold() in own_names):
            number += 1
            name = f"{level.name}-{number}"
        taken.add(name.casefold())
        paths.append(folder / f"{name}.check.png")
    return paths
