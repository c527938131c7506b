"""jb-env train."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from jb_env.cli.evaluate import evaluate
from jb_env.cli.flags import (
    AddressFlag,
    JsonFlag,
    LevelFlag,
    OptionFlags,
    RayFlag,
    TargetArgument,
    parse_pairs,
)
from jb_env.cli.target import resolve_target
from jb_env.util.errors import UserError

_INTERRUPTED = 130


def train(
    target: TargetArgument,
    steps: Annotated[int | None, typer.Option(help="Env steps in all.")] = None,
    seed: Annotated[int | None, typer.Option(help="The training seed; 0 if left out.")] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The run folder; runs/ID-N if left out.")
    ] = None,
    resume: Annotated[
        bool,
        typer.Option("--resume", help="Continue a run: the target, --out, or the id's latest."),
    ] = False,
    recipe: Annotated[str | None, typer.Option(help="A recipe's name or .toml file.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Override the recipe: gamma=0.99."),
    ] = None,
    level: LevelFlag = None,
    options: OptionFlags = None,
    ray: RayFlag = False,
    address: AddressFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Train an agent, then score it. Ctrl-C saves the run.

    Example: jb-env train JB-Ice-v0
    """
    import jb_agents
    from jb_agents.training.run import RUN_FILE, latest_run, new_folder

    env_id, env_options, _ = resolve_target(target, level, options)
    if (Path(target) / RUN_FILE).exists():
        if not resume:
            raise UserError(f"{target} is a run already; add --resume to continue it")
        out = Path(target)
    folder = out or (latest_run(env_id, env_options) if resume else new_folder(env_id))
    # Schedulers and `docker stop` end a job with SIGTERM.
    on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        jb_agents.train(
            env_id,
            steps,
            seed=seed,
            folder=folder,
            resume=resume,
            recipe=recipe,
            settings=parse_pairs(settings),
            ray=address or ray,
            **env_options,
        )
    except KeyboardInterrupt:
        if (folder / RUN_FILE).exists():
            print(f"Saved. Continue with: jb-env train {folder} --resume", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    finally:
        signal.signal(signal.SIGTERM, on_termination)
    evaluate(str(folder), as_json=as_json)
    if not as_json:
        print(f"Watch it with: jb-env watch {folder}")
