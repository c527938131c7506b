"""The one evaluation protocol: episode k is played from the seed TEST_SEED + k."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

import jb_env
from jb_agents.parallel.sweeps import sweep
from jb_agents.policies import Agent, bind, read_agent
from jb_env.core.make import portable_options
from jb_env.core.view import single_view_of, views_of
from jb_env.recording.replay import Replay, begin_replay
from jb_env.util.errors import UserError, brief
from jb_env.util.machine import one_blas_thread
from jb_env.util.options import whole
from jb_env.util.stats import Estimate, estimate

TEST_SEED = 1_000_000
_EPISODES_PER_JOB = 50
_NOT_RESULTS = ("executed_action", "action_mask", "TimeLimit.truncated", "episode")
_LABELS = ("level", "level_seed", "difficulty", "level_index")


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`episodes` holds a dict each: return, success, steps and the last info's numbers."""

    episodes: list[dict[str, Any]]

    @cached_property
    def metrics(self) -> dict[str, Estimate]:
        names = [name for name in self.episodes[0] if name not in _LABELS]
        return {name: estimate([each[name] for each in self.episodes]) for name in names}

    @property
    def mean_return(self) -> float:
        return self.metrics["return"].mean

    @property
    def success_rate(self) -> float:
        return self.metrics["success"].mean

    def to_json(self) -> dict[str, Any]:
        metrics = {name: value._asdict() for name, value in self.metrics.items()}
        return {"episodes": len(self.episodes), **metrics}

    def __repr__(self) -> str:
        lines = [f"{name:>10} {value}" for name, value in self.metrics.items()]
        return "\n".join([f"{len(self.episodes)} episodes: mean [95% interval]", *lines])


@one_blas_thread()
def evaluate(
    policy: Callable[[Any], Any],
    env: Any,
    episodes: int | None = None,
    seed: int = TEST_SEED,
    *,
    levels: Sequence[Any] | None = None,
    episodes_per_level: int | None = None,
) -> Evaluation:
    """Play whole episodes, 100 by default, on a single, vector or SB3 env. The vector is fastest.

    With `levels` (or seeds, on a generated id) each is played `episodes_per_level` times, and an
    episode's "level" is its place in that list. Returns are the env's own, whatever wraps it.
    """
    starts = _starts(env, episodes, levels, episodes_per_level)
    size = 1 if isinstance(env, gymnasium.Env) else env.num_envs
    views = []
    with contextlib.suppress(UserError):  # Envs in other processes give only their rewards.
        views = views_of(env)
    results: list[dict[str, Any]] = []
    for done in range(0, len(starts), size):
        batch = starts[done : done + size]
        options = [each[1] for each in (batch + batch[-1:] * size)[:size]]
        returns, playing, finished = np.zeros(size), np.arange(size) < len(batch), {}
        for steps, (rewards, ended, info_of) in enumerate(
            _play(policy, env, seed + done, options), 1
        ):
            returns += rewards
            if not (ending := np.flatnonzero(playing & ended).tolist()):
                continue
            if views:
                returns = np.concatenate([view.true_returns() for view in views])
            for index in ending:
                info = info_of(index)
                total = info["episode"]["r"] if not views and "episode" in info else returns[index]
                finished[index] = _result(float(total), steps, info) | batch[index][0]
            playing[ending] = False
            if not playing.any():
                break
        results += [finished[index] for index in range(len(batch))]
    return Evaluation(results)


def _starts(
    env: Any, episodes: int | None, levels: Sequence[Any] | None, per_level: int | None
) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Each episode's labels and reset options."""
    if episodes is not None:
        episodes = whole(1, 10**8).check("episodes", episodes)
    if levels is None:
        if per_level is not None:
            raise UserError("episodes_per_level needs levels; give those, or give episodes")
        return [({}, {})] * (episodes or 100)
    if not isinstance(levels, list | tuple | range | np.ndarray) or not len(levels):
        raise UserError(f"levels must be a list of at least one level or seed, not {brief(levels)}")
    if per_level is None:
        per_level = max((episodes or 0) // len(levels), 1)
    total = whole(1, 10**8 // len(levels)).check("episodes_per_level", per_level) * len(levels)
    if episodes not in (None, total):
        raise UserError(
            f"{episodes:,} episodes do not fit {len(levels):,} levels; give episodes_per_level"
        )
    is_generated = views_of(env)[0].generated
    keys = [
        "level_seed" if is_generated and isinstance(each, int | np.integer) else "level"
        for each in levels
    ]
    return [
        ({"level": n}, {keys[n]: levels[n]}) for n in range(len(levels)) for _ in range(per_level)
    ]


def record(
    policy: Callable[[Any], Any],
    env: gymnasium.Env[Any, Any],
    seed: int = TEST_SEED,
    options: dict[str, Any] | None = None,
) -> Replay:
    """Play one episode on a single env. The replay saves as a .replay, a .gif or an .mp4."""
    view = single_view_of(env)
    obs, _ = env.reset(seed=seed, options=options)
    replay, ended = begin_replay(view, int(seed), options), False
    while not ended:
        replay.actions.append(int(policy(obs)))
        obs, _, terminated, truncated, _ = env.step(replay.actions[-1])
        ended = terminated or truncated
    return replay


def _result(total: float, steps: int, info: Mapping[str, Any]) -> dict[str, Any]:
    numbers = {
        key: np.asarray(value).item()
        for key, value in info.items()
        if key not in _NOT_RESULTS and key[0] != "_" and np.isscalar(value)
    }
    return {"return": total, "success": numbers.pop("is_success"), "steps": steps, **numbers}


def _play(
    policy: Callable[[Any], Any], env: Any, seed: int, options: list[dict[str, Any]]
) -> Iterator[tuple[Any, Any, Callable[[int], Mapping[str, Any]]]]:
    """Each step's rewards, which envs ended, and a way to get the info of one that did."""
    if isinstance(env, gymnasium.Env):
        obs, info = env.reset(seed=seed, options=options[0] or None)
        while True:
            obs, reward, terminated, truncated, info = env.step(policy(obs))
            yield reward, terminated or truncated, [info].__getitem__
    if not isinstance(env, gymnasium.vector.VectorEnv):
        env.seed(seed)
        env.set_options(options)
        obs = env.reset()
        while True:
            obs, rewards, dones, infos = env.step(policy(obs))
            yield rewards, dones, infos.__getitem__

    def info_of(index: int) -> Mapping[str, Any]:
        last = info.get("final_info", info)
        return {key: values[index] for key, values in last.items() if key not in _NOT_RESULTS}

    obs, info = _reset_each(env, seed, options)
    while True:
        obs, rewards, terminated, truncated, info = env.step(policy(obs))
        ended = terminated | truncated
        yield rewards, ended, info_of
        if (
            env.metadata["autoreset_mode"] is gymnasium.vector.AutoresetMode.DISABLED
            and ended.any()
        ):
            obs, _ = env.reset(options={"reset_mask": ended})


def _reset_each(envs: Any, seed: int, options: list[dict[str, Any]]) -> Any:
    names = {name for each in options for name in each}
    if not names or not hasattr(envs.unwrapped, "envs"):
        return envs.reset(
            seed=seed, options={n: [each.get(n) for each in options] for n in names} or None
        )
    result = envs.reset(seed=seed)
    for index, each in enumerate(options):  # A SyncVectorEnv gives all its envs the same options.
        result = envs.reset(
            seed=seed, options=each | {"reset_mask": np.arange(len(options)) == index}
        )
    return result


def sweep_evaluation(
    env_id: str, options: Mapping[str, Any], agent: str, episodes: int, ray: bool | str = False
) -> Evaluation:
    """The evaluation protocol, in jobs that carry their levels and weights with them."""
    portable = portable_options(env_id, options)
    job = functools.partial(
        _play_job, env_id, portable, read_agent(agent, jb_env.make(env_id, **portable))
    )
    seeds = range(TEST_SEED, TEST_SEED + episodes)
    parts = [seeds[at : at + _EPISODES_PER_JOB] for at in range(0, episodes, _EPISODES_PER_JOB)]
    return Evaluation([episode for part in sweep(job, parts, ray) for episode in part])


def _play_job(
    env_id: str, options: dict[str, Any], agent: Agent, seeds: range
) -> list[dict[str, Any]]:
    envs = jb_env.make_vec(env_id, len(seeds), **options)
    return evaluate(bind(agent, envs, seeds.start), envs, len(seeds), seeds.start).episodes
