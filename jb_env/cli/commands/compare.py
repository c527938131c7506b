"""jb-env compare."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from jb_env.cli.flags import SPLIT_HELP, TRACK_HELP, JsonFlag, LevelFlag, OptionFlags, parse_pairs
from jb_env.cli.output import print_json
from jb_env.util.errors import UserError, require
from jb_env.util.files import free_name

_OWN_FLAGS = ("metric", "episodes", "id", "track", "split", "progress", "methods", "allow_mismatch")


def compare(
    methods: Annotated[
        list[str],
        typer.Argument(
            metavar="[NAME=]FOLDER",
            help="Each method's run, or folder of runs. The first method is the baseline. Folders "
            "that are given the same name count as one method. A sweep's folder is given alone.",
        ),
    ],
    metric: Annotated[
        str | None,
        typer.Option(
            help="What to compare: return (the default), success, or another row of evaluate. On a "
            "track: unseen (the default), or another of its parts."
        ),
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(min=1, help="How many episodes each run plays. The default is 100."),
    ] = None,
    env_id: Annotated[
        str | None,
        typer.Option("--id", help="The env to score on. The default is the runs' own."),
    ] = None,
    track: Annotated[str | None, typer.Option(help=f"Score on the Gauntlet. {TRACK_HELP}")] = None,
    split: Annotated[str | None, typer.Option(help=SPLIT_HELP)] = None,
    level: LevelFlag = None,
    options: OptionFlags = None,
    out: Annotated[
        list[Path] | None,
        typer.Option(
            "--out",
            "-o",
            metavar="FILE",
            help="Write the figure (.png, .pdf, .svg) or the table (.md, .csv, .json). It may be "
            "repeated; a new .png is written if it is left out.",
        ),
    ] = None,
    show: Annotated[
        Literal["curves", "scores", "diagnostics"] | None,
        typer.Option(help="Draw only this panel."),
    ] = None,
    cpu_time: Annotated[
        bool, typer.Option("--cpu-time", help="Draw the curves against CPU time, not steps.")
    ] = False,
    smooth: Annotated[
        int | None, typer.Option(min=1, help="Average each curve over this many points.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare methods over their training seeds, in a table and a figure.

    Example: jb-env compare runs/base runs/mine -o figure.pdf
    """
    import jb_agents
    from jb_agents.comparison.result import FIGURE_SUFFIXES, check_suffix
    from jb_env.util.options import refuse_unknown

    paths = out or [free_name(Path("comparison.png"))]
    figures = [path for path in paths if check_suffix(path) in FIGURE_SUFFIXES]
    given = {"show": show, "x": "cpu_seconds" if cpu_time else None, "smooth": smooth}
    drawing = {name: value for name, value in given.items() if value is not None}
    if drawing and not figures:
        raise UserError("--show, --cpu-time and --smooth are for a figure; add -o figure.png")
    if figures:
        require("matplotlib", "plots").use("agg")  # It only writes files, so it needs no display.
    env_options: dict[str, Any] = parse_pairs(options) | ({"level": level} if level else {})
    refuse_unknown([name for name in env_options if name in _OWN_FLAGS], [], "env option")
    result = jb_agents.compare(
        _named(methods),
        metric=metric,
        episodes=episodes,
        id=env_id,
        track=track,
        split=split,
        progress=True,
        **env_options,
    )
    if not as_json:
        print(result, end="\n\n")
    for path in paths:
        result.save(path, **(drawing if path in figures else {}))
        if not as_json:
            print(f"{'Figure' if path in figures else 'Table'}: {path}")
    if as_json:
        print_json(result.to_json() | {"files": list(map(str, paths))})


def _named(arguments: list[str]) -> dict[str, Any]:
    from jb_agents.comparison.methods import names_for

    # A folder may have an equals sign in its own name, as in gamma=0.9.
    bare = [text for text in arguments if os.path.lexists(text) or "=" not in text[1:]]
    names = dict(zip(bare, names_for(bare), strict=True))
    methods: dict[str, Any] = {}
    for text in arguments:
        name, folder = (names[text], text) if text in names else text.split("=", 1)
        methods.setdefault(name, []).append(folder)
    return methods
