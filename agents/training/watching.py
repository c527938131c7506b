"""The live view and the video of a training. Their screens are imported only when used."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from jb_agents.training.run import Run
from jb_env.core.notebook import notebook_shell
from jb_env.core.window import has_screen, load_pygame
from jb_env.gamekit.registry import lookup
from jb_env.recording.video import check_writable, write_video
from jb_env.util.errors import UserError, require
from jb_env.util.files import free_name


def check_watching(video: Path | None, algorithm: str) -> None:
    """A mistake must not wait until the training is over."""
    if algorithm != "fast":
        raise UserError("only the fast learner can be watched or recorded; add --fast or fast=True")
    if video:
        check_writable(video)


def check_watchable(run: Run, video: Path | None = None) -> None:
    check_watching(video, run.recipe.algorithm)
    lookup(run.env_id).game.require_pictures()
    load_pygame()
    if notebook_shell() and not video:
        require("jupyter_rfb", "notebooks")


@contextlib.contextmanager
def watching_training(
    run: Run, *, live: bool, video: Path | None = None
) -> Iterator[Callable[..., None] | None]:
    """What a training calls after each update, to be shown live or written as a video."""
    if not (live or video):
        yield None
        return
    check_watchable(run, video)
    from jb_env.ui.viewer.learning import Training
    from jb_env.ui.viewer.learning_watcher import LearningWatcher

    if live and not (notebook_shell() or has_screen()):
        live, video = False, video or free_name(Path(f"{run.name}-learning.gif"))
        print(f"There is no screen, so the training is recorded as {video}.", file=sys.stderr)
    training = Training(run.name, lookup(run.env_id), run.options)
    with contextlib.closing(LearningWatcher(training, live=live)) as watcher:
        yield watcher.on_update
        watcher.finish()
    if video:
        write_video(watcher.frames, video, None)
        print(f"Wrote {video}", file=sys.stderr)
