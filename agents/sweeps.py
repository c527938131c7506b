"""Sweeps: many seeded jobs, on this machine's cores or as Ray tasks, with the same results."""

import functools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

import jb_env
from jb_agents.evaluation import TEST_SEED, Evaluation, evaluate
from jb_agents.policies import Agent, bind, read_agent
from jb_env.core.batch import portable_options
from jb_env.core.machine import cores
from jb_env.core.progress import Report

if TYPE_CHECKING:
    from jb_env.games.jumpyball import Level
    from jb_env.games.jumpyball.difficulty import Difficulty

_EPISODES_PER_JOB = 50
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def sweep(
    job: Callable[[_Item], _Result],
    items: Sequence[_Item],
    ray: bool | str = False,
    report: Report | None = None,
) -> list[_Result]:
    """`job` of each item, in order. `ray` is True for a local Ray, or a cluster's address."""
    results: list[_Result] = []
    pool = ThreadPoolExecutor(cores())
    try:
        if ray:
            from jb_agents.cluster import map_tasks

            finished = map_tasks(job, items, ray)
        else:
            finished = pool.map(job, items)
        for result in finished:
            results.append(result)
            if report:
                report(len(results))
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C does not wait for the whole queue.
    return results


def sweep_difficulty(
    levels: "Sequence[Level]", seed: int = 0, ray: bool | str = False, report: Report | None = None
) -> "list[Difficulty]":
    from jb_env.games.jumpyball import measure_difficulty

    return sweep(functools.partial(measure_difficulty, seed=seed), levels, ray, report)


def sweep_evaluation(
    env_id: str, options: Mapping[str, Any], agent: str, episodes: int, ray: bool | str = False
) -> Evaluation:
    """The evaluation protocol, in jobs that carry their levels and weights with them."""
    portable = portable_options(env_id, options)
    job = functools.partial(
        _play, env_id, portable, read_agent(agent, jb_env.make(env_id, **portable))
    )
    seeds = range(TEST_SEED, TEST_SEED + episodes)
    parts = [seeds[at : at + _EPISODES_PER_JOB] for at in range(0, episodes, _EPISODES_PER_JOB)]
    return Evaluation([episode for part in sweep(job, parts, ray) for episode in part])


def _play(env_id: str, options: dict[str, Any], agent: Agent, seeds: range) -> list[dict[str, Any]]:
    envs = jb_env.make_vec(env_id, len(seeds), **options)
    return evaluate(bind(agent, envs, seeds.start), envs, len(seeds), seeds.start).episodes
