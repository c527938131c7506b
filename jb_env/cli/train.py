"""jb-env train."""

import contextlib
import signal
import sys
from collections.abc import Iterator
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
from jb_env.cli.output import quoted
from jb_env.cli.target import resolve_target
from jb_env.cli.watch import check_watching, watching_training
from jb_env.gamekit.registry import lookup
from jb_env.util.errors import UserError
from jb_env.util.signals import STOP_SIGNALS

_INTERRUPTED = 130


def _count(text: str) -> int:
    if not float(text).is_integer():  # 1e6 is one.
        raise ValueError(text)
    return int(float(text))


def train(
    target: TargetArgument,
    steps: Annotated[
        int | None, typer.Option(parser=_count, metavar="N", help="Env steps in all.")
    ] = None,
    fast: Annotated[
        bool,
        typer.Option(
            "--fast",
            help="Use our own PPO, which needs no torch. It takes seconds for a JumpyBall "
            "level, and minutes for harder tasks such as Mario Bros.",
        ),
    ] = False,
    learner: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.py:CLASS", help="Train with your subclass of jb_agents.Learner."
        ),
    ] = None,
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
    watch: Annotated[
        bool, typer.Option("--watch", help="With --fast: see it play and learn in a window.")
    ] = False,
    record: Annotated[
        Path | None, typer.Option(help="With --fast: write that view as a .gif or an .mp4.")
    ] = None,
    level: LevelFlag = None,
    options: OptionFlags = None,
    ray: RayFlag = False,
    address: AddressFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Train an agent, then score it. Ctrl-C saves the run.

    Example: jb-env train JB-Ice-v0 --fast
    """
    from jb_agents.training.launch import training
    from jb_agents.training.recipe import load_recipe, misplaced_setting, setting_names
    from jb_agents.training.run import RUN_FILE

    for name, value in parse_pairs(options).items():
        if name in setting_names() and name not in _option_names(target):
            raise UserError(misplaced_setting(name, value))
    env_id, env_options, _ = resolve_target(target, level, options)
    if (Path(target) / RUN_FILE).exists():
        if not resume:
            raise UserError(f"{target} is a run already; add --resume to continue it")
        out = Path(target)
    if watch or record:
        # Otherwise the run itself tells its algorithm, later.
        is_known = not (fast or learner or resume or recipe or settings)
        check_watching(record, load_recipe(env_id).algorithm if is_known else "fast")
    trainer = None
    try:
        with (
            _stops_as_ctrl_c(),
            training(
                env_id,
                steps,
                env_options,
                fast=fast,
                learner=learner,
                seed=seed,
                folder=out,
                resume=resume,
                recipe=recipe,
                settings=parse_pairs(settings),
                ray=address or ray,
            ) as trainer,
            watching_training(trainer.run, live=watch, video=record) as trainer.watcher,
        ):
            trainer.train(progress=True)
    except KeyboardInterrupt:
        if trainer and trainer.is_saved:
            with contextlib.suppress(OSError):  # The terminal may be gone.
                hint = f"jb-env train {quoted(trainer.run.folder)} --resume"
                hint += f" --learner {quoted(Path(learner))}" if learner else ""
                print(f"Saved. Continue with: {hint}", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    evaluate(str(trainer.run.folder), as_json=as_json)
    if not as_json:
        first = f"--import {quoted(Path(learner.rpartition(':')[0]))} " if learner else ""
        print(f"Watch it with: jb-env {first}watch {quoted(trainer.run.folder)}")


def _option_names(target: str) -> list[str]:
    return [option.name for option in lookup(resolve_target(target).env_id).options]


@contextlib.contextmanager
def _stops_as_ctrl_c() -> Iterator[None]:
    fatal = [number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
