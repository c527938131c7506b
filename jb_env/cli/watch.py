"""jb-env watch, and the view of a training."""

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jb_env.cli.flags import TARGET_OR_REPLAY, LevelFlag, OptionFlags, SeedFlag
from jb_env.cli.play import DataFlag, RowFlag, open_arcade, warn_unused
from jb_env.cli.record import AgentsFlag, DetailsFlag, EnvsFlag, episodes_of, record
from jb_env.core.window import has_screen
from jb_env.gamekit.registry import lookup
from jb_env.recording.video import check_writable, write_video
from jb_env.util.errors import UserError
from jb_env.util.files import free_name

if TYPE_CHECKING:
    from jb_agents.training.run import Run


def watch(
    target: Annotated[str, typer.Argument(help=TARGET_OR_REPLAY)],
    agents: AgentsFlag = None,
    envs: EnvsFlag = 1,
    episodes: Annotated[int | None, typer.Option(min=1, help="Stop after so many.")] = None,
    seed: SeedFlag = 0,
    row: RowFlag = None,
    speed: Annotated[float, typer.Option(min=0.1, max=16, help="1 is real time.")] = 1,
    details: DetailsFlag = False,
    level: LevelFlag = None,
    options: OptionFlags = None,
    data: DataFlag = None,
) -> None:
    """Watch agents or a replay in a window. With no screen, write a GIF.

    Example: jb-env watch JB-Sky-v0 --details
    """
    if not has_screen():
        print("There is no screen, so here is a GIF instead.")
        warn_unused("on that GIF", episodes=episodes not in (None, 1), speed=speed != 1, data=data)
        record(
            [target],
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
    title, rounds = episodes_of(target, agents, envs, seed, row, level, options, episodes)
    first = next(rounds)
    game, every = type(first[0].view.game), itertools.chain([first], rounds)
    warn_unused("on a game that cannot be taken over", data=data and not hasattr(game, "hand_play"))
    open_arcade(
        lambda arcade: arcade.viewer(game, title, details=details, speed=speed).watch(every), data
    )


def check_watching(video: Path | None, algorithm: str) -> None:
    """A mistake must not wait until the training is over."""
    if algorithm != "fast":
        raise UserError("only the fast learner can be watched or recorded; add --fast")
    if video:
        check_writable(video)


@contextlib.contextmanager
def watching_training(
    run: "Run", *, live: bool, video: Path | None
) -> Iterator[Callable[..., None] | None]:
    """What a training calls after each update, to be shown in a window or written as a video."""
    if not (live or video):
        yield None
        return
    check_watching(video, run.recipe.algorithm)
    lookup(run.env_id).game.require_pictures()
    from jb_env.ui.viewer.learning import LearningWatcher, Training

    if live and not has_screen():
        live, video = False, video or free_name(Path(f"{run.name}-learning.gif"))
        print(f"There is no screen, so the training is recorded as {video}.", file=sys.stderr)
    training = Training(run.name, lookup(run.env_id), run.options)
    with contextlib.closing(LearningWatcher(training, live=live)) as watcher:
        yield watcher.on_update
        watcher.finish()
    if video:
        write_video(watcher.frames, video, None)
        print(f"Wrote {video}", file=sys.stderr)
