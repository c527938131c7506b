"""jb-env share."""

from pathlib import Path
from typing import Annotated

import typer

from jb_env.cli.flags import JsonFlag, LevelFlag, OptionFlags, TargetArgument, parse_pairs
from jb_env.cli.output import print_json, quoted
from jb_env.cli.target import resolve_target
from jb_env.gamekit.registry import names_id
from jb_env.util.files import free_name


def share(
    target: TargetArgument,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The .html file to write. The default is a new one."),
    ] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--agent",
            help="An agent to watch and race: ppo, expert, a run folder, or any other that "
            "evaluate takes. Repeat the flag for more. A run brings its own.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the agents' games.")] = 0,
    level: LevelFlag = None,
    options: OptionFlags = None,
    as_json: JsonFlag = False,
) -> None:
    """Write one HTML file in which anyone can play, with no server, network or Python.

    Visitors can save their games, which `jb-env difficulty --replays` and `jb-env watch` read.

    Example: jb-env share my-desert.bmp --agent ppo -o desert.html
    """
    import jb_agents
    from jb_env.sharing.page import check_name

    env_id = resolve_target(target, level, options).env_id
    stem = (level or Path(target)).resolve().stem if level or not names_id(target) else env_id
    out = out or free_name(Path(f"{stem}.html"))
    check_name(out)
    given = parse_pairs(options) | ({"level": level} if level else {})
    jb_agents.share(target, agents, seed=seed, **given).save(out)
    if as_json:
        print_json({"path": str(out), "bytes": out.stat().st_size})
    else:
        print(f"Wrote {quoted(out)} ({out.stat().st_size // 1000:,} KB). Open it in a browser.")
