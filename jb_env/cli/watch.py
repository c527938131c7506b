"""jb-env watch."""

import contextlib
import itertools
from pathlib import Path
from typing import Annotated

import typer

import jb_env
from jb_env.cli.flags import TARGET_OR_REPLAY, AgentFlag, LevelFlag, OptionFlags, SeedFlag
from jb_env.cli.record import record
from jb_env.cli.target import is_replay, read_replay, resolve_target
from jb_env.core.window import has_screen


def watch(
    target: Annotated[str, typer.Argument(help=TARGET_OR_REPLAY)],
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
    replay = read_replay(target, **flags) if is_replay(target) else None
    chosen = None if replay else resolve_target(target, level, options, agent)
    if not has_screen():
        print("There is no screen, so here is a GIF instead.")
        record([target], None, agent, seed=seed, level=level, options=options)
        return

    from jb_env.ui.toolkit.screen import QuitError, Screen
    from jb_env.ui.toolkit.widgets import show_loading
    from jb_env.ui.viewer.playback import Viewer, moments, watch_replay

    if chosen:
        env = jb_env.make(chosen.env_id, **chosen.options)
        policy = jb_agents.load(chosen.agent, env, seed)
    with contextlib.closing(Screen()) as screen, contextlib.suppress(QuitError):
        show_loading(screen)
        if replay:
            watch_replay(screen, replay, details=details, speed=speed)
        elif chosen:
            title = f"{Path(chosen.agent).name} on {Path(target).name}"
            seeds = itertools.islice(itertools.count(seed), episodes)
            viewer = Viewer(screen, env, title, details=details, speed=speed)
            viewer.watch(moments(env, policy, each) for each in seeds)
