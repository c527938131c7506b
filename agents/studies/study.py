"""`study`: the hardness of levels, and how agents fare on them."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jb_agents.parallel.sweeps import sweep
from jb_agents.studies.blind import best_blind
from jb_agents.studies.episodes import Episode, seeds_for, wins
from jb_agents.studies.hardness import measure_hardness
from jb_agents.studies.players import BLIND, NOISY_EXPERT, Entrant, play_entrant, read_entrants
from jb_agents.studies.results import Study
from jb_agents.studies.subject import prepare, read_levels
from jb_env.gamekit.generating import difficulty_in
from jb_env.gamekit.level import BaseLevel
from jb_env.util.options import FLAG, check_seed, real, whole
from jb_env.util.progress import progress_bar
from jb_env.util.stats import wilson

_MOST_EPISODES = 100_000


class _Plan(NamedTuple):
    entrants: list[Entrant]
    episodes: int
    seed: int
    effort: float
    options: dict[str, Any]
    deterministic: bool


def study(
    levels: Any,
    agents: Any = ("expert",),
    *,
    episodes: int = 20,
    seed: int = 0,
    effort: float = 1.0,
    options: Mapping[str, Any] | None = None,
    deterministic: bool = True,
    ray: bool | str = False,
    progress: bool = True,
) -> Study:
    """Measure the hardness of levels of one game, and let agents and blind policies play them.

    `levels` are levels, files, folders or an env id. `agents` is a list, or a dict by name, of
    what `load` takes and of functions from a batch of observations to actions. Each plays
    `episodes` on each level, in an env with these `options`, which never affect hardness.
    Unless `deterministic`, networks draw their actions as in training. `effort` scales the
    episodes behind hardness. `ray` is True or a cluster's address.
    """
    listed, options = read_levels(levels), dict(options or {})
    entrants = read_entrants(agents, prepare(listed[0], options), options)
    plan = _Plan(
        [each for each in entrants if each.function is None],
        whole(1, _MOST_EPISODES).check("episodes", episodes),
        check_seed(seed),
        real(0.01, 100).check("effort", effort),
        options,
        FLAG.check("deterministic", deterministic),
    )
    # A user's function may keep a state or refuse to be pickled, so it is called in this thread.
    functions = [each for each in entrants if each.function is not None]
    total = len(listed) * (1 + bool(functions))
    with progress_bar("Studying", total, shown=FLAG.check("progress", progress)) as report:
        by_functions = []
        for level in listed if functions else ():
            by_functions.append(_play_entrants(plan._replace(entrants=functions), level))
            report(len(by_functions))
        done = len(by_functions)
        results = sweep(
            functools.partial(_study_level, plan), listed, ray, lambda n, _="": report(done + n)
        )
    names = [each.name for each in entrants] + [BLIND]
    rows, features, episodes_by_agent = map(list, zip(*results, strict=True))
    extra = by_functions or [{}] * len(listed)
    for row, played, more in zip(rows, episodes_by_agent, extra, strict=True):
        played |= more
        for name in names:
            row |= _scores(name, played[name])
    return Study(listed, names, features[0], rows, episodes_by_agent)


def _play_entrants(plan: _Plan, level: BaseLevel) -> dict[str, list[Episode]]:
    seeds = seeds_for(plan.seed, "play", plan.episodes)
    return {
        each.name: play_entrant(each, level, seeds, plan.deterministic) for each in plan.entrants
    }


def _study_level(
    plan: _Plan, level: BaseLevel
) -> tuple[dict[str, Any], list[str], dict[str, list[Episode]]]:
    """The level's row, the names of its features, and each agent's episodes."""
    subject = prepare(level, plan.options)
    features = subject.analyst.features(level)
    hardness = measure_hardness(level, plan.seed, plan.effort)
    blind_policy, blind = best_blind(subject, plan.seed, plan.episodes)
    row = {
        "name": level.name,
        "hardness": hardness.value,
        "hardness_low": hardness.interval[0],
        "hardness_high": hardness.interval[1],
        "difficulty": difficulty_in(level.name),
        **features,
        "blind_policy": blind_policy,
    }
    played = _play_entrants(plan, level) | {BLIND: blind, NOISY_EXPERT: hardness.episodes}
    return row, list(features), played


def _scores(name: str, episodes: Sequence[Episode]) -> dict[str, float]:
    _, low, high = wilson(wins(episodes), len(episodes))
    return {
        f"{name}_win_rate": wins(episodes) / len(episodes),
        f"{name}_low": low,
        f"{name}_high": high,
        f"{name}_failures": sum(len(each.failures) for each in episodes) / len(episodes),
    }
