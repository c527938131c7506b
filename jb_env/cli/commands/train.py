"""jb-env train."""

import contextlib
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from jb_env.cli.commands.evaluate import evaluate
from jb_env.cli.flags import (
    AddressFlag,
    JsonFlag,
    LevelFlag,
    OptionFlags,
    RayFlag,
    TargetArgument,
    parse_pairs,
)
from jb_env.cli.output import print_json, quoted
from jb_env.cli.target import resolve_target
from jb_env.gamekit.registry import lookup, names_id
from jb_env.recording.video import check_writable
from jb_env.util.errors import MissingExtraError, UserError
from jb_env.util.signals import STOP_SIGNALS

_INTERRUPTED = 130


def _count(text: str) -> int:
    if not float(text).is_integer():  # 1e6 is one.
        raise ValueError(text)
    return int(float(text))


def train(
    context: typer.Context,
    target: TargetArgument,
    steps: Annotated[
        int | None,
        typer.Option(
            parser=_count, metavar="N", help="The total number of env steps to train for."
        ),
    ] = None,
    learner: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="fast (our own PPO, and the default), sb3, dqn, rllib, or your subclass of "
            "jb_agents.Learner as FILE.py:CLASS.",
        ),
    ] = None,
    fast: Annotated[bool, typer.Option("--fast", help="Short for --learner fast.")] = False,
    seed: Annotated[
        int | None,
        typer.Option(help="The training seed, or the first of --seeds. The default is 0."),
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(
            help="Train this many seeds on all cores, for jb-env compare. --ray or --address "
            "spreads them over a cluster."
        ),
    ] = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=A,B",
            help="Try these values of a hyperparameter or an env option, as in gamma=0.9,0.99. "
            "If it is repeated, every combination is trained.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The run folder. The default is runs/ID-N.")
    ] = None,
    resume: Annotated[
        bool,
        typer.Option("--resume", help="Continue a run: the target, --out, or the id's latest run."),
    ] = False,
    trust: Annotated[
        bool,
        typer.Option("--trust", help="Resume an RLlib run, whose checkpoints can run code."),
    ] = False,
    recipe: Annotated[str | None, typer.Option(help="A recipe's name or .toml file.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="Change a hyperparameter, as in gamma=0.99."
        ),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="AGENT",
            help="Fine-tune: begin with the agent of a run folder, a policy file or ppo.",
        ),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Watch it learn in a window.")] = False,
    record: Annotated[
        Path | None, typer.Option(help="Write that view as a .gif or an .mp4.")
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
    from jb_agents.api.watching import train_and_show
    from jb_agents.recipes.loading import refuse_settings_as_options
    from jb_agents.runs.group import seeds_of, sweep_of
    from jb_agents.runs.run import RUN_FILE, run_files_in
    from jb_agents.training.groups import Group
    from jb_agents.training.launch import training

    named = target.rpartition(":")[0] if names_id(target) else ""
    if (stored := run_files_in(Path(target))) or (Path(target) / RUN_FILE).exists():
        if not resume:
            kind = "holds runs" if stored else "is a run"
            raise UserError(f"{target} {kind} already; add --resume to continue it")
        out = Path(target)
        target = str(stored[0].parent) if stored else target
        if sweep_of(out):  # Its first run's options are not those of all.
            target = resolve_target(target).env_id
    refuse_settings_as_options(lookup(resolve_target(target).env_id), parse_pairs(options))
    env_id, env_options, _ = resolve_target(target, level, options)
    if record:
        check_writable(record)
    source = learner and learner.rpartition(":")[0]
    # A printed command starts a new process, which needs the user's game and learner again.
    modules = [*(context.find_root().params.get("modules") or ()), named, source]
    imports = (f"--import {quoted(Path(each))}" for each in dict.fromkeys(modules) if each)
    command = " ".join(["jb-env", *imports])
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
                seeds=seeds,
                sweep=parse_pairs(sweep) or None,
                folder=out,
                resume=resume,
                trust=trust,
                recipe=recipe,
                settings=parse_pairs(settings),
                start_from=start_from,
                ray=address or ray,
                is_watched=bool(watch or record),
            ) as trainer,
        ):
            train_and_show(trainer, progress=True, live=watch, video=record)
    except KeyboardInterrupt:
        if trainer and (isinstance(trainer, Group) or trainer.is_saved):
            with contextlib.suppress(OSError):  # The terminal may be gone.
                hint = f"{command} train {quoted(trainer.folder)} --resume"
                hint += " --trust" * (trainer.run.learner == "rllib")
                hint += f" --address {address}" if address else " --ray" * ray
                hint += f" --learner {quoted(Path(str(learner)))}" if source else ""
                state = "Saved" if trainer.is_saved else "Some runs are back at their last save"
                print(f"{state}. Continue with: {hint}", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    if seeds_of(trainer.folder):
        _score_group(trainer.folder, trainer.run.env_id, f"{command} compare", as_json)
        return
    evaluate(str(trainer.run.folder), as_json=as_json)
    if not as_json and lookup(trainer.run.env_id).game.kernels.draw:
        print(f"Watch it with: {command} watch {quoted(trainer.run.folder)}")


def _score_group(folder: Path, env_id: str, command: str, as_json: bool) -> None:
    import jb_agents
    from jb_agents.comparison.conditions import UnsaidConditionsError
    from jb_agents.comparison.result import with_metric

    hint = f"Compare it with another method: {command} {quoted(folder)} OTHER"
    try:
        result = jb_agents.compare(folder, progress=True)
        text, document = f"{result}\n", result.to_json()
        if result.winner:
            hint = f"Draw what each setting does: {command} {quoted(folder)}"
        elif "falls" in lookup(env_id).game.info:
            clean = with_metric(result, "success_without_falls").rows[0]["mean"]
            text += f"\nThe agents finish {clean:.0%} of those episodes without a fall.\n"
            document["success_without_falls"] = clean
    except MissingExtraError as error:  # The training needed no extra, and has succeeded.
        text, document = f"The runs are finished. They were not scored, as {error}.", {}
    except UnsaidConditionsError as error:
        text, document = f"The runs are finished. They were not scored, as {error}.", {}
        hint = f"Score them with: {command} {quoted(folder)} --level PATH"
    if as_json:
        print_json({"folder": str(folder), **document})
    else:
        print(f"{text}\n{hint}")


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
