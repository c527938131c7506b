"""Replays as a Minari dataset."""

import os
import shutil
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any
from unittest import mock

import numpy as np

from jb_env.core.make import make, make_vec
from jb_env.core.playing.rollout import Rollout
from jb_env.core.settings import without_unused
from jb_env.core.view import view_of
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.registry import Entry, lookup
from jb_env.kernels.types import Array
from jb_env.recording.replay import Replay
from jb_env.util.errors import UnsupportedError, UserError, require
from jb_env.util.files import write_bytes

_NOT_RULES = (*OBSERVATION_NAMES, "render_mode")


def write_dataset(dataset_id: str, replays: Sequence[Replay], options: Mapping[str, Any]) -> str:
    """Play the replays into a new local dataset, and return its folder.

    `options` go to the dataset's env, beneath those that the replays fix.
    """
    minari = require("minari", "datasets")
    require("h5py", "datasets")
    try:
        minari.dataset.minari_dataset.parse_dataset_id(dataset_id)
    except (ValueError, TypeError):
        raise UserError(f"a dataset id looks like jb_env/ice-v0, not {dataset_id!r}") from None
    folder = minari.storage.get_dataset_path(dataset_id)
    unfinished = folder.with_name(f".{folder.name}.unfinished")
    if folder.exists() and not unfinished.exists():
        raise UserError(f"the dataset {dataset_id} already exists; raise its version number")
    entry = lookup(replays[0].env_id)
    shared, starts = _one_env_for(
        replays, entry.game.levels_form_run and options.get("level_order") != "random"
    )
    unused = {option.name for option in entry.generator_options if "level" in shared}
    chosen = without_unused(entry, {"max_episode_steps": _limit(replays), **options, **shared})
    chosen = {name: value for name, value in chosen.items() if name not in unused}
    env = make(entry.env_id, **chosen)
    episodes = [
        minari.data_collector.EpisodeBuffer(
            seed=replay.seed, options=start or None, **_play(env, replay, start)
        )
        for replay, start in zip(replays, starts, strict=True)
    ]
    scores = _reference_scores(entry, chosen)
    write_bytes(unfinished, b"")  # If this process is killed, the next one starts over.
    shutil.rmtree(folder, ignore_errors=True)
    try:
        # Minari cannot write under a relative path.
        root = str(minari.storage.get_dataset_path().absolute())
        with warnings.catch_warnings(), mock.patch.dict(os.environ, MINARI_DATASETS_PATH=root):
            warnings.filterwarnings("ignore", "`.*` is set to None")  # author, e-mail and so on
            minari.create_dataset_from_buffers(
                dataset_id,
                episodes,
                env,
                jpeg_encoding=False,
                **scores,
            )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    finally:
        unfinished.unlink()
    return str(folder)


def _reference_scores(entry: Entry, options: Mapping[str, Any]) -> dict[str, Any]:
    """The mean returns of random play and of the expert, for Minari's normalized scores."""
    rules = {k: v for k, v in options.items() if k not in _NOT_RULES}
    if entry.max_episode_steps and rules["max_episode_steps"] == -1:  # Random play might never end.
        rules["max_episode_steps"] = entry.default_limit(rules)
    rules["time_limit"] = rules["max_episode_steps"] in (None, -1)
    if not entry.game.has_time_limit:
        del rules["time_limit"]
    # The experts of the action games are slow, and their returns vary little.
    envs = make_vec(entry.env_id, 10 if entry.game.ticks_per_second else 200, **rules)
    view, rng = view_of(envs), np.random.default_rng(0)

    def random_play() -> Array:
        masks = view.masks()
        return np.asarray((masks + rng.random(masks.shape)).argmax(axis=1))

    def mean_return(choose: Callable[[], Array]) -> float:
        rollout = Rollout(envs, 0)
        rollout.finish(lambda _: choose())
        return float(rollout.returns.mean())

    try:
        expert = view.expert()
    except UnsupportedError:
        return {}
    return {
        "ref_min_score": mean_return(random_play),
        "ref_max_score": mean_return(expert),
        "num_episodes_average_score": envs.num_envs,
    }


def _limit(replays: Sequence[Replay]) -> int | None:
    """The id's own limit on steps, unless it would cut a replay short."""
    limit = lookup(replays[0].env_id).default_limit(replays[0].options)
    return None if all(len(each.actions) <= (limit or np.inf) for each in replays) else -1


def _one_env_for(
    replays: Sequence[Replay], plays_runs: bool
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The options of an env that can play every replay, and each one's reset options there."""
    shared, starts = replays[0].all_options(), [dict(each.reset_options) for each in replays]
    pools = "level" in shared and not plays_runs
    if pools:
        shared["level"] = []
    for number, (replay, start) in enumerate(zip(replays, starts, strict=True), 1):
        options = replay.all_options()
        if pools and "level" in options:
            if options["level"][0] not in shared["level"]:
                shared["level"].append(options["level"][0])
            start["level"] = shared["level"].index(options["level"][0])
            options["level"] = shared["level"]
        if lookup(replay.env_id).game is not lookup(replays[0].env_id).game or options != shared:
            raise UserError(
                f"replay {number} has another game, options or stages than the first; "
                f"a dataset has one env, so give it a dataset of its own"
            )
        if not replay.actions:
            raise UserError(f"replay {number} has no steps; leave it out")
    return shared, starts


def _play(env: Any, replay: Replay, start: dict[str, Any]) -> dict[str, Any]:
    rollout = Rollout(env, replay.seed, [start], truncates=False)
    first_obs, first_info = rollout.obs, rollout.first_info
    results = [
        (step.obs, step.rewards.item(), step.terminated.item(), step.info_of(0))
        for step in rollout.replay(replay.actions)
    ]
    obs, rewards, terminations, infos = zip(*results, strict=True)
    return {
        "observations": _stack([first_obs, *obs]),
        "actions": np.array(replay.actions[: len(rewards)]),
        "rewards": list(rewards),
        "terminations": list(terminations),
        "truncations": [False] * (len(rewards) - 1) + [not terminations[-1]],
        "infos": _stack([first_info, *infos]),
    }


def _stack(values: list[Any]) -> Any:
    if isinstance(values[0], dict):
        return {key: np.array([value[key] for value in values]) for key in values[0]}
    return np.array(values)
