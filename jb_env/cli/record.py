"""jb-env record."""

from pathlib import Path
from typing import Annotated

import typer

import jb_env
from jb_env.cli.flags import TARGET_OR_REPLAY, AgentFlag, JsonFlag, LevelFlag, OptionFlags, SeedFlag
from jb_env.cli.output import print_json
from jb_env.cli.target import Target, is_replay, read_replay, resolve_target
from jb_env.recording.replay import Replay
from jb_env.recording.video import check_suffix
from jb_env.util.errors import UserError
from jb_env.util.files import free_name

_GIF_SECONDS = 20


def _play_episodes(target: Target, seed: int, episodes: int) -> list[Replay]:
    import jb_agents

    env = jb_env.make(target.env_id, **target.options)
    policy = jb_agents.load(target.agent, env, seed)
    return [jb_agents.record(policy, env, seed + episode) for episode in range(episodes)]


def record(
    targets: Annotated[
        list[str], typer.Argument(help=f"{TARGET_OR_REPLAY} A dataset takes many replays.")
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="A .gif, .mp4 or .replay; a new GIF if left out."),
    ] = None,
    agent: AgentFlag = None,
    dataset: Annotated[
        str | None, typer.Option(help="Write a Minari dataset with this id, such as jb_env/ice-v0.")
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, help="An agent's episodes in a dataset.")] = 10,
    seconds: Annotated[
        float | None, typer.Option(help=f"Cut a video here; a GIF is cut at {_GIF_SECONDS}.")
    ] = None,
    seed: SeedFlag = 0,
    level: LevelFlag = None,
    options: OptionFlags = None,
    as_json: JsonFlag = False,
) -> None:
    """Record a GIF, an MP4, a replay or a Minari dataset.

    Example: jb-env record JB-Grass-v0 --agent expert -o grass.mp4
    """
    if out and dataset:
        raise UserError("give either --out or --dataset, not both")
    if len(targets) > 1 and not (dataset and all(map(is_replay, targets))):
        raise UserError("give one target; only --dataset takes several, and only replays")
    out = out or free_name(Path(f"{Path(targets[0]).stem}.gif"))
    check_suffix(out)
    if is_replay(targets[0]):
        flags = {"agent": agent, "level": level, "option": options and not dataset}
        replays = [read_replay(each, **flags) for each in targets]
        env_options = resolve_target(replays[0].env_id, flags=options).options
    else:
        chosen = resolve_target(targets[0], level, options, agent)
        played = chosen.options.get("level")
        if isinstance(played, str | Path) and out.resolve() == Path(played).resolve():
            raise UserError(f"{out} is the level itself; choose another name with --out")
        replays, env_options = (
            _play_episodes(chosen, seed, episodes if dataset else 1),
            chosen.options,
        )
    if dataset:
        from jb_env.recording.minari_export import write_dataset

        written = write_dataset(dataset, replays, env_options)
    else:
        replays[0].save(out, _GIF_SECONDS if seconds is None and out.suffix == ".gif" else seconds)
        written = str(out)
    if as_json:
        steps = sum(len(replay.actions) for replay in replays)
        print_json({"path": written, "episodes": len(replays), "steps": steps})
    else:
        print(f"Wrote {written}")
