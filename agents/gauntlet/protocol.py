"""How an agent is scored on a track of the Gauntlet."""

import os
import warnings
from typing import Any

import numpy as np

from jb_agents.evaluation import Evaluation, evaluate
from jb_agents.gauntlet.conditions import cautions, conditions_on
from jb_agents.gauntlet.result import GauntletResult
from jb_agents.gauntlet.tracks import SPLITS, TRACKS, Part, designed_levels
from jb_agents.policies.loading import Agent, AgentLike, bind, own_batch, read_agent
from jb_env.core.make import make, make_vec
from jb_env.gamekit.registry import lookup
from jb_env.util.progress import progress_bar

_ENVS = 200
_REPLAY_OFFSET = 500_000  # of the seeds on which the worst levels are played again
_FRESH_OFFSET = 100_000


def run_gauntlet(
    agent: AgentLike,
    *,
    track: str = "levels",
    split: str = "test",
    progress: bool = False,
    **options: Any,
) -> GauntletResult:
    """Score an agent on one of the Gauntlet's tracks.

    Args:
        agent: Anything that `load` takes or gives. "ppo" is the track's shipped agent.
        track: "levels", "curriculum", "memory", "pixels" or "mines".
        split: "validation" while you tune or choose, and "test" for the result that you report.
        progress: Whether to show a progress bar.
        **options: Env options that choose what the agent observes. A trained agent has those that
            it trained with. The other rules are always the benchmark's.

    Returns:
        The result. It prints as a table, and maps the track's parts, such as "unseen", to
        evaluations. `result.conditions["entry"]` says whether the agent kept to the track's rules.

    Example:
        >>> jb_agents.run_gauntlet("ppo", track="memory")["unseen"].success_rate
    """
    conditions = conditions_on(track, split, agent, options)
    # The table says that a function or the expert is no entry, but that surprises nobody.
    is_stored = isinstance(agent, str | os.PathLike) and os.path.exists(agent)  # noqa: PTH110
    for caution in cautions(conditions) if is_stored or conditions["departures"] else ():
        warnings.warn(caution, stacklevel=2)
    return play_track(agent, conditions, progress=progress)


def play_track(
    agent: AgentLike,
    conditions: dict[str, Any],
    *,
    progress: bool,
    only: str | None = None,
    is_fresh: bool = False,
) -> GauntletResult:
    """With `is_fresh`, the generated levels and all episodes are others than the split's own."""
    track, options = TRACKS[conditions["track"]], conditions["options"]
    loaded = read_agent(agent, make(track.env_id, **options))
    split, results = SPLITS[conditions["split"]], dict[str, Evaluation]()
    with progress_bar("The Gauntlet", len(track.parts), shown=progress) as report:
        for name, part in track.parts.items():
            if only not in (None, name) and (only, name) != ("worst", "unseen"):
                continue
            seed, first = (
                each + _FRESH_OFFSET * is_fresh
                for each in (split.first_episode_seed, split.first_level_seed)
            )
            levels: Any = range(first, first + part.levels)
            if name == "transfer":
                levels = designed_levels(conditions["split"])
            elif name == "worst":
                # Chosen on some seeds and scored on others, or bad luck would count as difficulty.
                levels, seed = _worst(results["unseen"])[: part.levels], seed + _REPLAY_OFFSET
            results[name] = _play(loaded, part, options, levels, seed)
            report(len(results))
    return GauntletResult(results, conditions)


def _play(agent: Agent, part: Part, options: dict[str, Any], levels: Any, seed: int) -> Evaluation:
    envs = make_vec(part.env_id, _ENVS, **part.options, **options)
    batch = own_batch(agent, envs)
    policy = bind(agent, batch, 0)
    if not lookup(part.env_id).generated:  # The episode's seed lays the mines.
        return evaluate(policy, batch, part.levels, seed)
    return evaluate(
        policy, batch, None, seed, levels=levels, episodes_per_level=part.episodes_per_level
    )


def _worst(unseen: Evaluation) -> list[int]:
    """Level seeds, by the fewest finishes, and among equals by the least progress."""
    seeds = list(dict.fromkeys(each["level_seed"] for each in unseen.episodes))
    results = np.array([(each["progress"], each["success"]) for each in unseen.episodes])
    by_level = results.reshape(len(seeds), -1, 2).mean(axis=1)
    return [seeds[index] for index in np.lexsort(by_level.T)]
