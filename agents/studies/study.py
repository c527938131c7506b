"""`study`: the hardness of levels, and how agents fare on them."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jb_agents.evaluation import success_note
from jb_agents.parallel.sweeps import sweep
from jb_agents.policies.user_policy import UserAgent
from jb_agents.studies.blind import best_blind
from jb_agents.studies.episodes import StudyEpisode, seeds_for, wins
from jb_agents.studies.hardness import measure_hardness
from jb_agents.studies.inbox import read_inbox
from jb_agents.studies.people import People
from jb_agents.studies.players import BLIND, NOISY_EXPERT, StudyAgent, play_agent, read_agents
from jb_agents.studies.prepared_level import as_list, entry_to_study, prepare, read_levels
from jb_agents.studies.results import Study
from jb_env.core.settings import recorded
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import Entry
from jb_env.util.files import PathLike
from jb_env.util.options import FLAG, check_seed, int_range, real
from jb_env.util.progress import progress_bar
from jb_env.util.stats import wilson

_MOST_EPISODES = 100_000


class _Plan(NamedTuple):
    agents: list[StudyAgent]
    entry: Entry | None
    episodes: int
    seed: int
    effort: float
    options: dict[str, Any]
    deterministic: bool


def study(
    levels: Any,
    agents: Any = ("expert",),
    *,
    env_id: str | None = None,
    episodes: int = 20,
    seed: int = 0,
    effort: float = 1.0,
    options: Mapping[str, Any] | None = None,
    deterministic: bool = True,
    replays: PathLike | Sequence[PathLike] | None = None,
    ray: bool | str = False,
    progress: bool = True,
) -> Study:
    """Measure the hardness of levels of one game, and let agents and blind policies play them.

    Args:
        levels: Levels, files, folders or env ids, or a list of them. Each level is played alone.
        agents: A list, or a dict by name, of anything that `load` takes or returns.
        env_id: A variant or a game of your own, whose rules then apply to the agents and to
            hardness alike.
        episodes: How many episodes each agent plays on each level.
        seed: The random seed of all episodes.
        effort: A factor on the number of episodes that measure each hardness.
        options: Env options for the agents. They never affect hardness.
        deterministic: If False, networks sample their actions, as they do in training.
        replays: A folder of the files that people saved on a page from `share`, or a list of
            them. With these, an id with generated levels stands for the levels that they played.
        ray: True for a local Ray, or a cluster's address.
        progress: Whether to show a progress bar.

    Returns:
        A `Study`, which has the results as rows for pandas and as plots.

    Example:
        >>> result = jb_agents.study("JB-Ice-v0", ["ppo"], episodes=4, effort=0.1)
        >>> hardness, win_rate = result.levels[0]["hardness"], result.levels[0]["ppo_win_rate"]
    """
    levels, options = as_list(levels), dict(options or {})
    entry = entry_to_study(env_id, levels)
    inbox = None if replays is None else read_inbox(replays)
    listed = read_levels(inbox.levels_for(levels) if inbox else levels, entry)
    first = prepare(listed[0], options, entry)  # A wrong option is refused before any work.
    people = People(inbox, [prepare(each, options, entry) for each in listed]) if inbox else None
    players = read_agents(agents, listed[0], options, entry)
    plan = _Plan(
        [each for each in players if not isinstance(each.agent, UserAgent)],
        entry,
        int_range(1, _MOST_EPISODES).check("episodes", episodes),
        check_seed(seed),
        real(0.01, 100).check("effort", effort),
        options,
        FLAG.check("deterministic", deterministic),
    )
    # A user's agent may keep a state or refuse to be pickled, so it is called in this thread.
    functions = [each for each in players if isinstance(each.agent, UserAgent)]
    total = len(listed) * (1 + bool(functions))
    with progress_bar("Studying", total, shown=FLAG.check("progress", progress)) as report:
        by_functions = []
        for level in listed if functions else ():
            by_functions.append(_play_agents(plan._replace(agents=functions), level))
            report(len(by_functions))
        done = len(by_functions)
        results = sweep(
            functools.partial(_study_level, plan), listed, ray, lambda n, _="": report(done + n)
        )
    names = [each.name for each in players] + [BLIND]
    rows, features, episodes_by_agent = map(list, zip(*results, strict=True))
    extra = by_functions or [{}] * len(listed)
    for row, played, more in zip(rows, episodes_by_agent, extra, strict=True):
        played |= more
        for name in names:
            row |= _scores(name, played[name])
    conditions = {
        name: getattr(plan, name) for name in ("episodes", "seed", "effort", "deterministic")
    }
    conditions["agents"] = {each.name: _env_of(each, listed[0], entry) for each in players}
    conditions["success"] = success_note(first.env_id, first.options)
    if people:
        people.join(rows)
    return Study(listed, entry, names, features[0], rows, episodes_by_agent, conditions, people)


def _env_of(player: StudyAgent, level: BaseLevel, entry: Entry | None) -> dict[str, Any]:
    prepared = prepare(level, player.options, entry)
    options = {name: value for name, value in prepared.options.items() if name != "level"}
    return {"id": prepared.env_id, "options": recorded(options)}


def _play_agents(plan: _Plan, level: BaseLevel) -> dict[str, list[StudyEpisode]]:
    seeds = seeds_for(plan.seed, "play", plan.episodes)
    return {
        each.name: play_agent(each, level, seeds, plan.deterministic, plan.entry)
        for each in plan.agents
    }


def _study_level(
    plan: _Plan, level: BaseLevel
) -> tuple[dict[str, Any], list[str], dict[str, list[StudyEpisode]]]:
    """The level's row, the names of its features, and each agent's episodes."""
    prepared = prepare(level, plan.options, plan.entry)
    features = prepared.analyst.features(level)
    hardness = measure_hardness(level, plan.seed, plan.effort, plan.entry)
    blind_policy, blind = best_blind(prepared, plan.seed, plan.episodes)
    row = {
        "name": level.name,
        "hardness": hardness.value,
        "hardness_low": hardness.interval[0],
        "hardness_high": hardness.interval[1],
        "difficulty": level.origin.difficulty if level.origin else None,
        **features,
        "blind_policy": blind_policy,
    }
    played = _play_agents(plan, level) | {BLIND: blind, NOISY_EXPERT: hardness.episodes}
    return row, list(features), played


def _scores(name: str, episodes: Sequence[StudyEpisode]) -> dict[str, float]:
    _, low, high = wilson(wins(episodes), len(episodes))
    return {
        f"{name}_win_rate": wins(episodes) / len(episodes),
        f"{name}_low": low,
        f"{name}_high": high,
        f"{name}_failures": sum(len(each.failures) for each in episodes) / len(episodes),
    }
