"""jb-env watch."""

from typing import Annotated

import typer

from jb_env.cli.commands.play import DataFlag, RowFlag
from jb_env.cli.commands.record import AgentsFlag, DetailsFlag, EnvsFlag, episodes_of, record
from jb_env.cli.flags import TARGET_OR_REPLAY, LevelFlag, OptionFlags, SeedFlag, refuse_unused
from jb_env.core.display.window import has_screen


def watch(
    targets: Annotated[
        list[str],
        typer.Argument(
            help=f"{TARGET_OR_REPLAY} Several replays, or .games files from a shared page, play "
            f"side by side."
        ),
    ],
    agents: AgentsFlag = None,
    envs: EnvsFlag = 1,
    episodes: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many episodes.")
    ] = None,
    seed: SeedFlag = 0,
    row: RowFlag = None,
    speed: Annotated[
        float, typer.Option(min=0.1, max=16, help="The playback speed, where 1 is real time.")
    ] = 1,
    details: DetailsFlag = False,
    level: LevelFlag = None,
    options: OptionFlags = None,
    data: DataFlag = None,
) -> None:
    """Watch agents or replays in a window. With no screen, write a GIF.

    Example: jb-env watch JB-Sky-v0 --details
    """
    if not has_screen():
        unused = {"episodes": episodes not in (None, 1), "speed": speed != 1, "data": data}
        refuse_unused("on the GIF that is written when there is no screen", **unused)
        print("There is no screen, so here is a GIF instead.")
        record(
            targets,
            None,
            agents,
            envs,
            seed=seed,
            row=row,
            details=details,
            level=level,
            options=options,
        )
        return
    from jb_env.ui.watching import Show, open_viewer

    show = Show(*episodes_of(targets, agents, envs, seed, row, level, options, episodes))
    open_viewer(show, details=details, speed=speed, data=data)
