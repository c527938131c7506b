"""`watch`, and the view of a training. Their screens are imported only when they are used."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium

from jb_agents.policies.loading import AgentLike
from jb_agents.training.groups import Group
from jb_agents.training.trainer import Trainer
from jb_env.core.display.notebook import notebook_shell
from jb_env.core.display.window import has_screen
from jb_env.gamekit.registry import lookup
from jb_env.recording.replay import Replay
from jb_env.recording.video import write_video
from jb_env.util.errors import printable
from jb_env.util.files import free_name


def watch(
    agent: AgentLike | Sequence[AgentLike] | Replay = "ppo",
    env: str | gymnasium.Env[Any, Any] | None = None,
    *,
    details: bool = False,
    take_over: bool = False,
    envs: int = 1,
    seed: int = 0,
    speed: float = 1,
    **options: Any,
) -> None:
    """Watch agents play, in a window from a script and in a widget in a notebook.

    You can pause, go back and forth on the timeline, and take over with the keyboard. A script
    waits until the window is closed. In a notebook the call returns at once.

    Args:
        agent: Anything that `load` takes, or a list of such agents to see side by side. It may
            also be a replay, or the path of one.
        env: An id, or a single env, which is copied and left as it is. A run folder and a replay
            need none, as they know their own.
        details: Whether to open the inspector, which shows the agent's observation, its action
            probabilities, its value and its rewards.
        take_over: Whether you play first, by hand. Esc then leads to the agent's episode.
        envs: How many seeds each agent plays at once.
        seed: The seed of the first episode. Later episodes count up from it.
        speed: A multiple of real time, from 0.1 to 16.
        **options: Env options for an id, such as `level`.

    Example:
        >>> jb_agents.watch("ppo", "JB-Sky-v0", details=True)
        >>> jb_agents.watch(["ppo", "expert"], "JB-Random-v0", difficulty=0.8)
    """
    from jb_env.ui.watching import open_viewer, plan_show

    show = plan_show(agent, env, options, envs=envs, seed=seed)
    open_viewer(show, details=details, speed=speed, takes_over=take_over)


def train_and_show(
    trainer: Trainer | Group, *, progress: bool, live: bool, video: Path | None = None
) -> None:
    """Train, and show that live or write it as a video if asked to."""
    run, is_sweep = trainer.run, isinstance(trainer, Group) and trainer.is_sweep
    if progress:
        recipe = f" and the recipe {run.recipe.name}" if run.recipe.name else ""
        work = f"a sweep of {len(trainer.runs)} runs" if is_sweep else f"{run.recipe.steps:,} steps"
        _say(f"{run.name}: {work} with the learner {run.learner}{recipe}")
        if run.origin:
            _say(f"It starts from {run.origin}.")
    if isinstance(trainer, Group) or not (live or video):
        trainer.train(progress=progress)
    else:
        _train_watched(trainer, progress=progress, live=live, video=video)
    for each in trainer.runs if progress and not is_sweep else ():
        if (steps := each.agent_steps) < each.progress["steps"]:
            _say(f"The agent of {each.folder} is from step {steps:,}, as later ones played worse.")
        elif each.folder == trainer.folder:
            _say(f"The agent of {each.folder} is from its last step, {steps:,}.")


def _say(text: str) -> None:
    print(printable(text), file=sys.stdout if notebook_shell() else sys.stderr)


def _train_watched(trainer: Trainer, *, progress: bool, live: bool, video: Path | None) -> None:
    from jb_env.ui.viewer.learning import Training
    from jb_env.ui.viewer.learning_watcher import LearningWatcher

    run = trainer.run
    if live and not (notebook_shell() or has_screen()):
        live, video = False, video or free_name(Path(f"{run.name}-learning.gif"))
        print(f"There is no screen, so the training is recorded as {video}.", file=sys.stderr)
    training = Training(run.name, lookup(run.env_id), run.options)
    with contextlib.closing(LearningWatcher(training, live=live)) as watcher:
        trainer.watcher = watcher.on_update
        trainer.train(progress=progress)
        watcher.finish()
    if video:
        write_video(watcher.frames, video, None)
        print(f"Wrote {video}", file=sys.stderr)
