"""jb-env gauntlet."""

from pathlib import Path
from typing import Annotated

import typer

from jb_env.cli.flags import AGENTS, JsonFlag
from jb_env.cli.output import print_json
from jb_env.util.errors import UserError
from jb_env.util.files import free_name, replacing


def gauntlet(
    agent: Annotated[str, typer.Argument(help=AGENTS)] = "ppo",
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The .png of the families; a new one if left out."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Score an agent on the benchmark's two test sets.

    Example: jb-env gauntlet runs/JB-Gauntlet-v0-1
    """
    import jb_agents

    if out and out.suffix.lower() != ".png":
        raise UserError(f"{out}: end the picture's name in .png")
    result = jb_agents.run_gauntlet(agent, progress=True)
    if not as_json:
        print(f"{agent} in the Gauntlet", result, sep="\n")
    picture = out or free_name(Path("gauntlet.png"))
    with replacing(picture) as scratch:
        result.picture().save(scratch)
    if as_json:
        print_json({"agent": agent, **result.to_json(), "picture": str(picture)})
    else:
        print(f"Picture: {picture}")
