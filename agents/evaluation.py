"""The one evaluation protocol: episode k is played from a fixed first seed plus k."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

from jb_agents.networks.needs import setups_of
from jb_agents.networks.network import Network
from jb_agents.parallel.sweeps import sweep
from jb_agents.policies.loading import Agent, AgentLike, bind, policy_for, read_agent
from jb_agents.policies.observing import options_for
from jb_agents.policies.statistics import frozen_statistics
from jb_agents.policies.user_policy import UserAgent
from jb_env.core.make import make, make_vec, portable
from jb_env.core.playing.batch import Batch, batch_of
from jb_env.core.playing.rollout import Rollout
from jb_env.core.settings import recorded
from jb_env.core.view import single_view_of, views_of
from jb_env.gamekit.level import NoLevel
from jb_env.gamekit.registry import ENTRIES, Entry, find, lookup
from jb_env.recording.replay import Replay, begin_replay
from jb_env.util.errors import UserError, brief
from jb_env.util.machine import one_blas_thread
from jb_env.util.options import check_seed, int_range
from jb_env.util.stats import Estimate, estimate

TEST_SEED = 1_000_000
# An episode's seed lays the mines, and the boards from TEST_SEED on are the Gauntlet's test split.
_FIRST_SEEDS = {"minesweeper": 4_000_000}
_MOST_EPISODES = 1_000_000
_EPISODES_PER_JOB = 50
_NOT_RESULTS = ("executed_action", "action_mask", "TimeLimit.truncated", "episode")
_LABELS = ("level", "level_seed", "difficulty", "level_index")


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The result of `evaluate`.

    Attributes:
        episodes: A dict for each episode, with its return, success, steps and its last info.
            In a game with falls, it also has success_without_falls.
        conditions: What it was measured under: the env's "id", the "options" that are not the
            defaults, the first "seed", and how many episodes were "capped" for lack of a limit.

    Example:
        >>> result = jb_agents.evaluate("random", jb_env.make_vec("JB-Ice-v0", 4), 4)
        >>> returns = [episode["return"] for episode in result.episodes]
    """

    episodes: list[dict[str, Any]]
    conditions: dict[str, Any] = field(default_factory=dict, compare=False)

    @cached_property
    def metrics(self) -> dict[str, Estimate]:
        """For each number in an episode, its `mean` and its 95% interval from `low` to `high`."""
        names = [name for name in self.episodes[0] if name not in _LABELS]
        return {name: estimate([each[name] for each in self.episodes]) for name in names}

    @property
    def mean_return(self) -> float:
        """The mean of the episodes' returns."""
        return self.metrics["return"].mean

    @property
    def success_rate(self) -> float:
        """The share of the episodes that were won, which may be after falls."""
        return self.metrics["success"].mean

    def to_json(self) -> dict[str, Any]:
        """Summarize the evaluation, as `jb-env evaluate --json` does.

        Returns:
            The conditions, the number of episodes, and each metric with its interval.
        """
        metrics = {name: value._asdict() for name, value in self.metrics.items()}
        return {**self.conditions, "episodes": len(self.episodes), **metrics}

    def __repr__(self) -> str:
        width = max(map(len, self.metrics))
        lines = [f"{name:>{width}} {value}" for name, value in self.metrics.items()]
        where = f" on {describe_conditions(self.conditions)}" if "id" in self.conditions else ""
        heading = f"{len(self.episodes)} episodes{where}: mean [95% interval over the episodes]"
        note = where and success_note(self.conditions["id"], self.conditions["options"])
        return "\n".join(filter(None, [heading, *lines, note]))


def success_note(env_id: str, options: Mapping[str, Any]) -> str:
    """A sentence on whether a won episode may have falls or lost lives, in a game with those."""
    if not (entry := ENTRIES.get(env_id)):
        return ""
    if "falls" not in entry.game.info:
        return "A success may cost lives." * ("lives" in entry.game.info)
    lives = ({each.name: each.default for each in entry.options} | dict(options)).get("lives")
    if lives == 1:
        return "A success allows no fall."
    allowed = "any number of falls" if lives is None else f"{lives - 1} fall" + "s" * (lives > 2)
    return f"A success allows {allowed}."


def check_episodes(episodes: Any) -> int:
    return int(int_range(1, _MOST_EPISODES).check("episodes", episodes))


def first_seed(batch: Batch) -> int:
    games = [each.entry.game.name for each in setups_of(batch)[:1]]
    return _FIRST_SEEDS.get(games[0], TEST_SEED) if games else TEST_SEED


def describe_conditions(conditions: Mapping[str, Any]) -> str:
    """An id and its options, as one would type them."""

    def shown(name: str, value: Any) -> str:
        if name == "level":
            return value[0] if len(value) == 1 else f"{len(value):,} levels from {value[0]} on"
        if isinstance(value, dict):
            return repr(range(*value.values()))
        return value if isinstance(value, str) else brief(value)

    options = (f"{name}={shown(name, value)}" for name, value in conditions["options"].items())
    return ", ".join([conditions["id"], *options])


@one_blas_thread()
def evaluate(
    policy: AgentLike,
    env: Any,
    episodes: int | None = None,
    seed: int | None = None,
    *,
    levels: Sequence[Any] | None = None,
    episodes_per_level: int | None = None,
) -> Evaluation:
    """Score an agent over whole episodes. Episode k is played from the seed `seed` + k.

    Args:
        policy: Anything that `load` takes or gives. A network takes its most probable action.
        env: A single, vector or SB3 env. The vector env is the fastest.
        episodes: How many episodes to play; 100 by default.
        seed: The first episode's seed. By default it is the protocol's, so tune on another.
        levels: Levels to play, or their seeds on an id with generated levels or in a game without
            level files. An episode's "level" is then its place in this list.
        episodes_per_level: How often each of `levels` is played; once by default.

    Returns:
        The evaluation. Its returns are the env's own, whatever wraps it.

    Example:
        >>> envs = jb_env.make_vec("JB-Ice-v0", 10)
        >>> result = jb_agents.evaluate("ppo", envs, episodes=10)
        >>> result.mean_return > 90
        True
    """
    batch = batch_of(env)
    seed = first_seed(batch) if seed is None else check_seed(seed)
    starts = _starts(batch, episodes, levels, episodes_per_level)
    player, size = policy_for(policy, batch), batch.size
    results: list[dict[str, Any]] = []
    capped = 0
    with frozen_statistics(batch.env):
        for done in range(0, len(starts), size):
            labels, options = zip(*starts[done : done + size], strict=True)
            rollout = Rollout(batch, seed + done, (options + options[-1:] * size)[:size])
            rollout.playing[len(labels) :] = False
            choose, finished = functools.partial(player.actions_where, playing=rollout.playing), {}
            for step in rollout.play(choose):
                for index in rollout.ending.tolist():
                    finished[index] = _result(rollout, index, step.info_of(index)) | labels[index]
            results += [finished[index] for index in range(len(labels))]
            capped += rollout.capped
    return Evaluation(results, {**conditions_of(batch), "seed": seed, "capped": capped})


def conditions_of(batch: Batch) -> dict[str, Any]:
    """Nothing is known of envs in other processes."""
    if not batch.views:
        return {}
    view = batch.views[0]
    conditions, own = view.conditions(), recorded(view.options)
    for name, default in recorded(view.entry.defaults).items():
        if own.get(name, default) != default:  # even if that is its base's default again
            conditions["options"][name] = own[name]
    if batch.step_limit != view.entry.root.default_limit(view.options):
        conditions["options"]["max_episode_steps"] = batch.step_limit or -1
    return conditions


def _starts(
    batch: Batch, episodes: int | None, levels: Sequence[Any] | None, per_level: int | None
) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Each episode's labels and reset options."""
    if episodes is not None:
        episodes = check_episodes(episodes)
    if levels is None:
        if per_level is not None:
            raise UserError("episodes_per_level needs levels; give those, or give episodes")
        return [({}, {})] * (episodes or 100)
    if not isinstance(levels, list | tuple | range | np.ndarray) or not len(levels):
        raise UserError(f"levels must be a list of at least one level or seed, not {brief(levels)}")
    if per_level is None:
        per_level = max((episodes or 0) // len(levels), 1)
    per_level = int_range(1, _MOST_EPISODES).check("episodes_per_level", per_level)
    total = check_episodes(per_level * len(levels))
    if episodes not in (None, total):
        raise UserError(
            f"{episodes:,} episodes do not fit {len(levels):,} levels; give episodes_per_level"
        )
    view = (batch.views or views_of(batch.env))[0]
    is_generated = view.generated
    if is_generated and view.pool and any(isinstance(each, int | np.integer) for each in levels):
        raise UserError(
            "this env has both a generator and a pool, so an integer could be a seed or an index; "
            "give the levels themselves, or evaluate in a new env"
        )
    has_seeds = is_generated or view.game.level_type is NoLevel
    keys = [
        "level_seed" if has_seeds and isinstance(each, int | np.integer) else "level"
        for each in levels
    ]
    return [
        ({"level": n}, {keys[n]: levels[n]}) for n in range(len(levels)) for _ in range(per_level)
    ]


def record(
    policy: AgentLike,
    env: gymnasium.Env[Any, Any],
    seed: int | None = None,
    options: dict[str, Any] | None = None,
) -> Replay:
    """Play one episode and record it.

    Args:
        policy: Anything that `load` takes or gives.
        env: A single env.
        seed: The episode's seed; by default that of `evaluate`'s first.
        options: The options for the env's `reset`.

    Returns:
        The replay, which can be saved as a .replay, a .gif or an .mp4.

    Example:
        >>> jb_agents.record("ppo", jb_env.make("JB-Ice-v0")).save("ice.replay")
    """
    view, batch = single_view_of(env), batch_of(env)
    player, seed = policy_for(policy, batch), first_seed(batch) if seed is None else seed
    with frozen_statistics(env):
        rollout = Rollout(batch, seed, [options or {}])
        replay = begin_replay(view, int(seed), options)
        for _ in rollout.play(lambda obs: int(player(obs))):
            replay.actions.append(view.last_action())  # A wrapper may have changed it.
            if view.state()["steps"] != len(replay.actions):
                raise UserError(
                    "a wrapper takes steps of its own, so a replay would not show this episode; "
                    "repeat actions in the agent, or use the frame_skip option"
                )
    return replay


def _result(rollout: Rollout, env: int, info: Mapping[str, Any]) -> dict[str, Any]:
    """Of the episode that has just ended in one env."""
    if views := rollout.batch.views:
        total = views[env].true_returns()[0] if len(views) > 1 else views[0].true_returns()[env]
    else:  # Envs in other processes give only their rewards, or what a Monitor has counted.
        total = info["episode"]["r"] if "episode" in info else rollout.returns[env]
    numbers = {
        key: np.asarray(value).item()
        for key, value in info.items()
        if key not in _NOT_RESULTS and key[0] != "_" and np.isscalar(value)
    }
    outcome = {"return": float(total), "success": numbers.pop("is_success")}
    if "falls" in numbers:
        outcome["success_without_falls"] = outcome["success"] and not numbers["falls"]
    return outcome | {"steps": rollout.steps} | numbers


def sweep_evaluation(
    env_id: str,
    options: Mapping[str, Any],
    agent: AgentLike,
    episodes: int,
    ray: bool | str = False,
    seed: int | None = None,
) -> Evaluation:
    """The evaluation protocol, in jobs that carry their levels and weights with them."""
    episodes, options = check_episodes(episodes), options_for(agent, env_id, options)
    batch = batch_of(make(env_id, **options))
    loaded, (base, plain) = read_agent(agent, batch.env), portable(env_id, options)
    if not isinstance(loaded, str):  # It is refused here, and not inside a job.
        loaded.needs.check(batch.views[0], joins_parts=isinstance(loaded, Network))
    job = functools.partial(_play_job, lookup(base), plain, loaded)
    seeds = range(first := first_seed(batch) if seed is None else seed, first + episodes)
    parts = [seeds[at : at + _EPISODES_PER_JOB] for at in range(0, episodes, _EPISODES_PER_JOB)]
    # A user's agent may keep a state, so no two threads share it.
    is_serial = isinstance(loaded, UserAgent) and not ray
    played = map(job, parts) if is_serial else sweep(job, parts, ray)
    results = list(played)
    capped = sum(part.conditions["capped"] for part in results)
    return Evaluation(
        [episode for part in results for episode in part.episodes],
        {**conditions_of(batch), "seed": first, "capped": capped},
    )


def _play_job(entry: Entry, options: dict[str, Any], agent: Agent, seeds: range) -> Evaluation:
    envs = make_vec(find(entry).env_id, len(seeds), **options)
    return evaluate(bind(agent, envs, seeds.start), envs, len(seeds), seeds.start)
