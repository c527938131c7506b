"""The one evaluation protocol: episode k is played from the seed TEST_SEED + k."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium
import numpy as np

import jb_env
from jb_agents.parallel.sweeps import sweep
from jb_agents.policies import Agent, bind, read_agent
from jb_env.core.make import portable_options
from jb_env.core.view import single_view_of
from jb_env.kernels.jit import Array
from jb_env.recording.replay import Replay, begin_replay
from jb_env.util.options import whole

TEST_SEED = 1_000_000
_RESAMPLES = 2000
_EPISODES_PER_JOB = 50
_NOT_RESULTS = ("executed_action", "action_mask", "TimeLimit.truncated", "episode")
_LABELS = ("level_seed", "difficulty", "level_index")


class Estimate(NamedTuple):
    """A mean with its 95% bootstrap interval."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.2f} [{self.low:.2f}, {self.high:.2f}]"


def estimate(values: Sequence[float] | Array) -> Estimate:
    sample, rng = np.asarray(values, float), np.random.default_rng(0)
    means = [rng.choice(sample, len(sample)).mean() for _ in range(_RESAMPLES)]
    low, high = np.quantile(means, [0.025, 0.975]).tolist()
    return Estimate(float(sample.mean()), low, high)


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


def evaluate(
    policy: Callable[[Any], Any], env: Any, episodes: int = 100, seed: int = TEST_SEED
) -> Evaluation:
    """Play whole episodes on a single, vector or SB3 env. A vector env is much faster."""
    whole(1, 10**9).check("episodes", episodes)
    size = 1 if isinstance(env, gymnasium.Env) else env.num_envs
    results: list[dict[str, Any]] = []
    for done in range(0, episodes, size):
        count = min(size, episodes - done)
        returns, finished = np.zeros(size), {}
        for steps, (rewards, ended, info_of) in enumerate(_play(policy, env, seed + done), 1):
            returns += rewards
            for index in np.flatnonzero(ended).tolist():
                if index < count and index not in finished:
                    finished[index] = _result(returns.item(index), steps, info_of(index))
            if len(finished) == count:
                break
        results += [finished[index] for index in range(count)]
    return Evaluation(results)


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
    policy: Callable[[Any], Any], env: Any, seed: int
) -> Iterator[tuple[Any, Any, Callable[[int], Mapping[str, Any]]]]:
    """Each step's rewards, which envs ended, and a way to get the info of one that did."""
    if isinstance(env, gymnasium.Env):
        obs, info = env.reset(seed=seed)
        while True:
            obs, reward, terminated, truncated, info = env.step(policy(obs))
            yield reward, terminated or truncated, [info].__getitem__
    if not isinstance(env, gymnasium.vector.VectorEnv):
        env.seed(seed)
        obs = env.reset()
        while True:
            obs, rewards, dones, infos = env.step(policy(obs))
            yield rewards, dones, infos.__getitem__

    def info_of(index: int) -> Mapping[str, Any]:
        last = info.get("final_info", info)
        return {key: values[index] for key, values in last.items() if key not in _NOT_RESULTS}

    obs, info = env.reset(seed=seed)
    while True:
        obs, rewards, terminated, truncated, info = env.step(policy(obs))
        ended = terminated | truncated
        yield rewards, ended, info_of
        if (
            env.metadata["autoreset_mode"] is gymnasium.vector.AutoresetMode.DISABLED
            and ended.any()
        ):
            obs, _ = env.reset(options={"reset_mask": ended})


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
