"""jb-env watch, play and record."""

import contextlib
import functools
import itertools
import warnings
from pathlib import Path
from typing import Annotated

import typer

import jb_env
from jb_env.cli.common import (
    AgentFlag,
    JsonFlag,
    LevelFlag,
    OptionFlags,
    Target,
    print_json,
    resolve_target,
)
from jb_env.core.errors import LevelWarning, UserError
from jb_env.core.registry import lookup
from jb_env.core.replay import SUFFIX, Replay, load_replay
from jb_env.core.video import SUFFIXES
from jb_env.core.window import has_screen

_GIF_SECONDS = 20
_RIVALS = {"The trained agent": "ppo", "The expert": "expert"}
_TARGET_HELP = "An env id, a level file or folder, a run folder, or a .replay."
SeedFlag = Annotated[int, typer.Option(min=0, help="The first episode's seed.")]


def _is_replay(target: str) -> bool:
    return Path(target).suffix.lower() == SUFFIX


def _read_replay(path: str, **unused: object) -> Replay:
    if given := [name for name, value in unused.items() if value]:
        raise UserError(f"a replay is played as it was recorded; leave out --{given[0]}")
    return load_replay(Path(path))


def _free_gif(target: str) -> Path:
    names = (f"{Path(target).stem}{f'-{n}' if n else ''}.gif" for n in itertools.count())
    return next(Path(name) for name in names if not Path(name).exists())


def _play_episodes(target: Target, seed: int, episodes: int) -> list[Replay]:
    import jb_agents

    env = jb_env.make(target.env_id, **target.options)
    policy = jb_agents.load(target.agent, env, seed)
    return [jb_agents.record(policy, env, seed + episode) for episode in range(episodes)]


def watch(
    target: Annotated[str, typer.Argument(help=_TARGET_HELP)],
    agent: AgentFlag = None,
    episodes: Annotated[int | None, typer.Option(min=1, help="Stop after so many.")] = None,
    seed: SeedFlag = 0,
    speed: Annotated[float, typer.Option(min=0.1, max=16, help="1 is real time.")] = 1,
    details: Annotated[
        bool, typer.Option("--details", help="Show the action and what the agent observes.")
    ] = False,
    level: LevelFlag = None,
    options: OptionFlags = None,
) -> None:
    """Watch an agent or a replay in a window. With no screen, write a GIF.

    Example: jb-env watch JB-Sky-v0 --details
    """
    import jb_agents

    flags = {"agent": agent, "level": level, "option": options}
    replay = _read_replay(target, **flags) if _is_replay(target) else None
    chosen = None if replay else resolve_target(target, level, options, agent)
    if not has_screen():
        print("There is no screen, so here is a GIF instead.")
        record([target], None, agent, seed=seed, level=level, options=options)
        return

    from jb_env.ui.stage import QuitError, Stage
    from jb_env.ui.viewer import Viewer, moments, watch_replay
    from jb_env.ui.widgets import show_loading

    if chosen:
        env = jb_env.make(chosen.env_id, **chosen.options)
        policy = jb_agents.load(chosen.agent, env, seed)
    with contextlib.closing(Stage()) as stage, contextlib.suppress(QuitError):
        show_loading(stage)
        if replay:
            watch_replay(stage, replay, details=details, speed=speed)
        elif chosen:
            title = f"{Path(chosen.agent).name} on {Path(target).name}"
            seeds = itertools.islice(itertools.count(seed), episodes)
            viewer = Viewer(stage, env, title, details=details, speed=speed)
            viewer.watch(moments(env, policy, each) for each in seeds)


def play(
    target: Annotated[
        str | None,
        typer.Argument(help="An env id, or a level that reloads when saved. None opens the menu."),
    ] = None,
    row: Annotated[int | None, typer.Option(help="JumpyBall: start from this row.")] = None,
    ghost: Annotated[
        str | None, typer.Option(help="JumpyBall: race a .replay, ppo, expert or a run folder.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="Where saves and rankings go, in place of your data folder.")
    ] = None,
    level: LevelFlag = None,
    options: OptionFlags = None,
) -> None:
    """Play by hand.

    Example: jb-env play mine.bmp --row 400
    """
    rival_replay = load_replay(Path(ghost)) if ghost and _is_replay(ghost) else None
    chosen = resolve_target(target, level, options) if target else None
    start = {} if row is None else {"start_row": row}
    if not chosen and (start or level or options or (ghost and not rival_replay)):
        raise UserError("say what to play: give an env id or a level file")
    if chosen:
        with warnings.catch_warnings():  # Mistakes belong in the terminal, warnings on screen.
            warnings.simplefilter("ignore", LevelWarning)
            jb_env.make(chosen.env_id, **chosen.options).reset(options=start)
    if not has_screen():
        raise UserError("there is no screen to play on; run this on a desktop")

    from jb_env.ui.arcade import Arcade

    rivals = {title: functools.partial(_race, agent) for title, agent in _RIVALS.items()}
    with Arcade(rivals, data) as arcade:
        if chosen:
            if rival_replay and lookup(rival_replay.env_id).game is not lookup(chosen.env_id).game:
                raise UserError(f"{ghost} is a replay of another game; choose one of this game")
            rival = functools.partial(_race, rival_replay or ghost) if ghost else None
            arcade.play(chosen.env_id, chosen.options, start, rival)
        elif rival_replay:
            arcade.race_replay(rival_replay)
        else:
            arcade.lobby()


def _race(rival: Replay | str, course: Replay) -> Replay:
    """A rival's run on the level of a person's game, at the step length that agents know."""
    import jb_agents

    if isinstance(rival, Replay):
        return rival
    options = {k: v for k, v in course.options.items() if k not in ("frame_skip", "sticky_actions")}
    env = jb_env.make(course.env_id, **options)
    return jb_agents.record(jb_agents.load(rival, env), env, course.seed, course.reset_options)


def record(
    targets: Annotated[
        list[str], typer.Argument(help=f"{_TARGET_HELP} A dataset takes many replays.")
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
    if len(targets) > 1 and not (dataset and all(map(_is_replay, targets))):
        raise UserError("give one target; only --dataset takes several, and only replays")
    out = out or _free_gif(targets[0])
    if out.suffix.lower() not in (*SUFFIXES, SUFFIX):
        raise UserError(f"{out}: end the name in .gif, .mp4 or .replay")
    if _is_replay(targets[0]):
        flags = {"agent": agent, "level": level, "option": options and not dataset}
        replays = [_read_replay(each, **flags) for each in targets]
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
        from jb_env.core.dataset import write_dataset

        written = write_dataset(dataset, replays, env_options)
    else:
        replays[0].save(out, _GIF_SECONDS if seconds is None and out.suffix == ".gif" else seconds)
        written = str(out)
    if as_json:
        steps = sum(len(replay.actions) for replay in replays)
        print_json({"path": written, "episodes": len(replays), "steps": steps})
    else:
        print(f"Wrote {written}")
