"""`study`: the hardness of levels, and how agents fare on them."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jb_agents.evaluation import success_note
from jb_agents.networks.needs import interface_names
from jb_agents.parallel.sweeps import sweep
from jb_agents.policies.user_policy import UserAgent
from jb_agents.studies.blind import play_named, winning_blind
from jb_agents.studies.episodes import StudyEpisode, seeds_for, wins
from jb_agents.studies.hardness import EFFORT, Hardness, measure_hardness
from jb_agents.studies.inbox import read_inbox
from jb_agents.studies.learning import practise
from jb_agents.studies.panels import Panel, panel_for
from jb_agents.studies.people import People
from jb_agents.studies.players import BLIND, StudyAgent, play_agent, read_agents
from jb_agents.studies.prepared_level import as_list, entry_to_study, prepare, read_levels
from jb_agents.studies.results import Studied, Study
from jb_env.core.settings import recorded
from jb_env.gamekit.level import BaseLevel, SeedLevel
from jb_env.gamekit.registry import Entry
from jb_env.gamekit.tools import has_expert
from jb_env.gamekit.tools.places import weight_of
from jb_env.util.errors import UserError
from jb_env.util.files import PathLike
from jb_env.util.options import FLAG, check_seed, int_range
from jb_env.util.progress import progress_bar
from jb_env.util.stats import wilson

_MOST_EPISODES = 100_000
_KEPT_FAILURES = 400  # of the panel's on each level


class _Plan(NamedTuple):
    agents: list[StudyAgent]
    entry: Entry | None
    episodes: int
    seed: int
    effort: float
    options: dict[str, Any]
    deterministic: bool
    level_options: dict[str, Any]  # those of the options that apply to the panel too


def study(
    levels: Any,
    agents: Any = None,
    *,
    env_id: str | None = None,
    panel: Any = None,
    practice: bool | int = False,
    episodes: int = 20,
    seed: int = 0,
    effort: float = 1.0,
    options: Mapping[str, Any] | None = None,
    deterministic: bool = True,
    replays: PathLike | Sequence[PathLike] | None = None,
    ray: bool | str = False,
    progress: bool = True,
) -> Study:
    """Measure how hard levels of one game are, where and why, and let agents play them.

    Args:
        levels: Levels, files, folders or env ids, or a list of them. Each level is played alone.
            With `env_id` they may be seeds, of its generator or else of its `reset`.
        agents: A list, or a dict by name, of anything that `load` takes or returns. By default it
            is the game's expert, if it has one.
        env_id: A variant or a game of your own, whose rules then apply to the agents and to
            hardness alike. Other rules get a panel of their own, which is trained once and kept.
        panel: Agents of your own to measure hardness with: a list as in `agents`, the folder of a
            training with several seeds, or the folder of a kept panel.
        practice: Whether the panel's first player also trains on each level, until it masters it.
            A number is the most steps for each; with True, those are the game's recipe's.
        episodes: How many episodes each agent plays on each level.
        seed: The random seed of all episodes.
        effort: A factor on the number of episodes that measure each hardness.
        options: Env options for the agents. They affect hardness only where a level is a reset
            seed, as they are then a part of the level.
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
        >>> worst = [f"{place['where']}: {place['cause']}" for place in result.places]
    """
    levels, options = as_list(levels), dict(options or {})
    entry = entry_to_study(env_id, levels)
    inbox = None if replays is None else read_inbox(replays)
    listed = read_levels(inbox.levels_for(levels) if inbox else levels, entry)
    first = prepare(listed[0], options, entry)  # A wrong option is refused before any work.
    people = People(inbox, [prepare(each, options, entry) for each in listed]) if inbox else None
    agents = ["expert"] * has_expert(first.game) if agents is None else agents
    players = read_agents(agents, listed[0], options, entry)
    # Without level files, options are what varies the levels.
    shared = (
        options.keys() - interface_names(first.game) if isinstance(listed[0], SeedLevel) else ()
    )
    plan = _Plan(
        players,
        entry,
        int_range(1, _MOST_EPISODES).check("episodes", episodes),
        check_seed(seed),
        EFFORT.check("effort", effort),
        options,
        FLAG.check("deterministic", deterministic),
        {name: options[name] for name in shared},
    )
    steps = None if isinstance(practice, bool) else int_range(1, 10**12).check("practice", practice)
    judges = panel_for(listed[0], entry, panel, progress=FLAG.check("progress", progress))
    if practice and not getattr(judges.players[0].agent, "architecture", None):
        raise UserError(
            "practice trains the panel's first player; put one of the fast learner first"
        )
    results = _study_all(plan, judges, listed, ray, progress)
    names = [each.name for each in players] + [BLIND]
    for each in results:
        for name in names:
            each.row.update(_scores(name, each.played[name]))
    if practice:
        _practise_all(plan, judges.players[0], results, steps, progress)
    conditions = {
        name: getattr(plan, name) for name in ("episodes", "seed", "effort", "deterministic")
    }
    conditions["panel"], conditions["failure_rate"] = judges.name, f"per {first.length_unit}"
    conditions["agents"] = {each.name: _env_of(each, listed[0], entry) for each in players}
    conditions["success"] = success_note(first.env_id, first.options)
    if people:
        people.join([each.row for each in results])
    features = list(first.analyst.features(listed[0]))
    return Study(results, entry, plan.level_options, names, features, conditions, people)


def _study_all(
    plan: _Plan, panel: Panel, levels: Sequence[BaseLevel], ray: bool | str, progress: bool
) -> list[Studied]:
    # A user's agent may keep a state or refuse to be pickled, so it is called in this thread.
    functions = [each for each in plan.agents if isinstance(each.agent, UserAgent)]
    others = [each for each in plan.agents if not isinstance(each.agent, UserAgent)]
    job = functools.partial(_study_level, plan._replace(agents=others), panel)
    is_serial = any(isinstance(each.agent, UserAgent) for each in panel.players)
    if is_serial and ray:
        raise UserError(
            "a panel with a function or a class of yours cannot run on Ray; leave out ray"
        )
    with progress_bar("Studying", len(levels) * (1 + bool(functions)), shown=progress) as report:
        by_functions = []
        for level in levels if functions else ():
            by_functions.append(_play_agents(plan._replace(agents=functions), level))
            report(len(by_functions))
        done = len(by_functions)
        results = [] if is_serial else sweep(job, levels, ray, lambda n, _="": report(done + n))
        for level in levels if is_serial else ():
            results.append(job(level))
            report(done + len(results))
    for each, more in zip(results, by_functions, strict=False):
        each.played.update(more)
    return results


def _practise_all(
    plan: _Plan, player: StudyAgent, results: Sequence[Studied], steps: int | None, progress: bool
) -> None:
    with progress_bar("Practising", 100 * len(results), shown=progress) as report:
        for number, (level, row, *_) in enumerate(results):
            prepared = prepare(level, plan.level_options, plan.entry)
            stages = practise(prepared, plan.entry, player, steps, plan.seed, plan.episodes)
            for percent, scores in stages:
                report(100 * number + percent)
                row |= scores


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


def _study_level(plan: _Plan, panel: Panel, level: BaseLevel) -> Studied:
    prepared, entry = prepare(level, plan.options, plan.entry), plan.entry
    hardness = measure_hardness(level, plan.seed, plan.effort, entry, panel, plan.level_options)
    has_own_rules = plan.options != plan.level_options
    best = (
        winning_blind(prepared, plan.seed) if has_own_rules else hardness.blind_policy
    ) or "random"
    row = {
        "name": level.name,
        **hardness.to_json(panel),
        "difficulty": level.origin.difficulty if level.origin else None,
        **prepared.analyst.features(level),
        "blind_policy": best,
    }
    blind = play_named(prepared, best, seeds_for(plan.seed, "play", plan.episodes))
    return Studied(level, row, _thinned(hardness), _play_agents(plan, level) | {BLIND: blind})


def _thinned(hardness: Hardness) -> Hardness:
    """With an even sample of its failures, in proportion to their weights."""
    failures = hardness.failures
    count, total = min(len(failures), _KEPT_FAILURES), weight_of(failures)
    bounds = np.cumsum([each.weight for each in failures])
    chosen = bounds.searchsorted((np.arange(count) + 0.5) * total / max(count, 1))
    return hardness._replace(failures=[failures[at] for at in chosen.tolist()])


def _scores(name: str, episodes: Sequence[StudyEpisode]) -> dict[str, float]:
    _, low, high = wilson(wins(episodes), len(episodes))
    return {
        f"{name}_win_rate": wins(episodes) / len(episodes),
        f"{name}_low": low,
        f"{name}_high": high,
        f"{name}_failures": sum(len(each.failures) for each in episodes) / len(episodes),
    }
