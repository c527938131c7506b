"""jb-env record."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import jb_env
from jb_env.cli.commands.play import RowFlag, start_options
from jb_env.cli.flags import (
    AGENTS,
    TARGET_OR_REPLAY,
    JsonFlag,
    LevelFlag,
    OptionFlags,
    SeedFlag,
    parse_pairs,
    refuse_unused,
)
from jb_env.cli.output import print_json
from jb_env.cli.target import Target, as_trained, is_replay, read_replay, resolve_target
from jb_env.core.make import variant_options
from jb_env.gamekit.registry import lookup
from jb_env.recording import games_file
from jb_env.recording.replay import SUFFIX, Replay
from jb_env.recording.video import check_suffix
from jb_env.util.errors import UserError
from jb_env.util.files import free_name

if TYPE_CHECKING:
    from jb_env.ui.viewer.episode import Episode

_GIF_SECONDS, _EPISODES = 20, 10

AgentsFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        help=f"{AGENTS} Several play side by side.",
    ),
]
EnvsFlag = Annotated[
    int, typer.Option("--envs", min=1, help="Show this many episodes side by side.")
]
DetailsFlag = Annotated[
    bool, typer.Option("--details", help="Show what the agent observes, chooses and expects.")
]


def episodes_of(
    targets: list[str],
    agents: list[str] | None,
    envs: int,
    seed: int,
    row: int | None,
    level: Path | None,
    options: list[str] | None,
    episodes: int | None = None,
) -> tuple[str, "Iterator[list[Episode]]"]:
    """A title, and the rounds of episodes that a viewer shows together."""
    from jb_env.ui.viewer.lineup import Lineup
    from jb_env.ui.viewer.replays import replays_in, rounds_of

    if replays := replays_in(targets):
        unused = {"agent": agents, "envs": envs > 1, "level": level, "option": options}
        refuse_unused("on a replay", seed=seed, episodes=episodes not in (None, 1))
        for name in (name for name, value in (unused | {"row": row is not None}).items() if value):
            raise UserError(f"a replay is played as it was recorded; leave out --{name}")
        return "Replay" + "s" * (len(replays) > 1), rounds_of(replays)
    if len(targets) > 1:
        raise UserError("give one target, or several replays")
    env_id, env_options, own_agent = resolve_target(targets[0], level, options)
    _drop_render_mode(env_options)
    names, start = agents or [own_agent], start_options(row)
    inherited = env_options.keys() - parse_pairs(options).keys()
    lineup = Lineup(
        env_id, env_options, names, seed=seed, envs=envs, start=start, inherited=inherited
    )
    return lineup.title, lineup.rounds(episodes)


def _drop_render_mode(options: dict[str, Any]) -> None:
    is_given = options.pop("render_mode", None)
    refuse_unused("on this command's pictures", **{"option render_mode": is_given})


def _play_episodes(target: Target, seed: int, episodes: int, row: int | None) -> list[Replay]:
    import jb_agents

    env = jb_env.make(target.env_id, **target.options)
    policy, start = jb_agents.load(target.agent, env, seed), start_options(row) or None
    return [jb_agents.record(policy, env, seed + episode, start) for episode in range(episodes)]


def _refuse_the_level(out: Path, level: object) -> None:
    if isinstance(level, str | Path) and out.resolve() == Path(level).resolve():
        raise UserError(f"{out} is the level itself; choose another name with --out")


def _film(
    title: str, episodes: "list[Episode]", details: bool, out: Path, seconds: float | None
) -> list[Replay]:
    from jb_env.ui.viewer.film import film_scene
    from jb_env.ui.viewer.scene import Scene

    film_scene(Scene(title, episodes, details=details), out, seconds)
    return [episode.replay for episode in episodes]


def record(
    targets: Annotated[
        list[str],
        typer.Argument(help=f"{TARGET_OR_REPLAY} Several replays make a dataset or a video."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", help="The .gif, .mp4 or .replay to write. The default is a new GIF."
        ),
    ] = None,
    agents: AgentsFlag = None,
    envs: EnvsFlag = 1,
    dataset: Annotated[
        str | None, typer.Option(help="Write a Minari dataset with this id, such as jb_env/ice-v0.")
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(min=1, help=f"How many episodes a dataset gets. The default is {_EPISODES}."),
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(help=f"A video's greatest length. For a GIF, the default is {_GIF_SECONDS}."),
    ] = None,
    seed: SeedFlag = 0,
    row: RowFlag = None,
    details: DetailsFlag = False,
    level: LevelFlag = None,
    options: OptionFlags = None,
    as_json: JsonFlag = False,
) -> None:
    """Record a GIF, an MP4, a replay or a Minari dataset.

    Example: jb-env record JB-Grass-v0 --agent expert -o grass.mp4
    """
    if out and dataset:
        raise UserError("give either --out or --dataset, not both")
    are_games = any(Path(each).suffix.lower() == games_file.SUFFIX for each in targets)
    if len(targets) > 1 and not (are_games or all(map(is_replay, targets))):
        raise UserError("give one target, or several replays")
    out = out or free_name(Path(f"{Path(targets[0]).stem}.gif"))
    check_suffix(out, SUFFIX)
    is_video = not dataset and out.suffix.lower() != SUFFIX
    refuse_unused(
        "without a .gif or an .mp4 to write", seconds=seconds is not None and not is_video
    )
    refuse_unused("without --dataset", episodes=episodes not in (None, 1) and not dataset)
    seconds = _GIF_SECONDS if seconds is None and out.suffix.lower() == ".gif" else seconds
    written = str(out)
    is_gallery = are_games or (len(targets) > 1 and not dataset)
    if details or envs > 1 or len(agents or ()) > 1 or is_gallery:
        if dataset or out.suffix.lower() == SUFFIX:
            raise UserError("--details and games side by side need a .gif or an .mp4 as --out")
        title, rounds = episodes_of(targets, agents, envs, seed, row, level, options)
        if not (is_gallery or is_replay(targets[0])):
            _refuse_the_level(out, resolve_target(targets[0], level, options).options.get("level"))
        replays = _film(title, next(rounds), details, out, seconds)
    else:
        if is_replay(targets[0]):
            unused = {"agent": agents, "row": row is not None, "level": level}
            replays = [read_replay(t, **unused, option=options and not dataset) for t in targets]
            env_options = resolve_target(replays[0].env_id, flags=options).options
            fixed = {f"option {name}": name in replays[0].all_options() for name in env_options}
            refuse_unused("on a replay", seed=seed, episodes=episodes and dataset, **fixed)
        else:
            chosen = resolve_target(targets[0], level, options, agents[0] if agents else None)
            _drop_render_mode(chosen.options)
            _refuse_the_level(out, chosen.options.get("level"))
            chosen = as_trained(chosen, options)
            # A replay names only the base id, and has no observation settings.
            env_options = variant_options(lookup(chosen.env_id), chosen.options) | chosen.options
            replays = _play_episodes(chosen, seed, (episodes or _EPISODES) if dataset else 1, row)
        if dataset:
            from jb_env.recording.minari_export import write_dataset

            written = write_dataset(dataset, replays, env_options)
        else:
            replays[0].save(out, seconds)
    if as_json:
        steps = sum(len(replay.actions) for replay in replays)
        print_json({"path": written, "episodes": len(replays), "steps": steps})
    else:
        print(f"Wrote {written}")
