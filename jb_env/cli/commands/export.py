"""jb-env export."""

from pathlib import Path
from typing import Annotated

import typer

from jb_env.cli.flags import JsonFlag, OptionFlags, TargetArgument
from jb_env.cli.output import print_json, quoted
from jb_env.cli.target import resolve_target
from jb_env.util.files import free_name


def export(
    target: TargetArgument,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The .onnx file to write. The default is a new one."),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(help="A run folder or a .npz, in place of the run's or the id's own policy."),
    ] = None,
    options: OptionFlags = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a policy of the fast learner as ONNX, to run it outside Python.

    Example: jb-env export runs/JB-Ice-v0-1 -o policy.onnx
    """
    import jb_agents

    chosen = resolve_target(target, None, options, agent)
    out = out or free_name(Path("policy.onnx"))
    jb_agents.export(chosen.agent, out, chosen.env_id, **chosen.options)
    if as_json:
        print_json({"path": str(out), "bytes": out.stat().st_size})
    else:
        print(f"Wrote {quoted(out)}")
