"""`share`: from levels, an id or a run to a page that anyone can play."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jb_agents.evaluation import record
from jb_agents.policies.loading import AgentLike, load, name_of, run_behind
from jb_agents.policies.observing import options_for
from jb_agents.studies.prepared_level import as_list, entry_of
from jb_env.core.engine import Engine
from jb_env.core.make import make
from jb_env.core.settings import recorded
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import Entry, entry_for_level, find, lookup_stored, names_id
from jb_env.gamekit.tools import hand_play_of
from jb_env.recording.replay import Replay, rule_options
from jb_env.sharing.page import Course, Page, build_page
from jb_env.util.errors import UserError, brief
from jb_env.util.options import int_range

_MOST_LEVELS, _GENERATED_LEVELS = 100, 10
_FOR_AGENTS = (*OBSERVATION_NAMES, "frame_skip", "max_episode_steps", "time_limit")


def share(
    levels: Any,
    agents: AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike] | None = None,
    *,
    seed: int = 0,
    **options: Any,
) -> Page:
    """Make one HTML file in which anyone can play, with no server, network or Python.

    Visitors can watch and race the agents, and save their own games for `study`.

    Args:
        levels: A level, its file, a folder or a list of them; an env id; or a run folder. An id
            with generated levels gives ten of them.
        agents: The agents to watch and race: one, a list, or a dict by name, of anything that
            `load` takes. By default a run brings its own agent, and otherwise there is none.
        seed: The seed of the agents' games and of races. It also chooses generated levels.
        **options: Env options, such as `lives`, or `level` beside an id.

    Returns:
        The `Page`. Save it, or let a notebook show it.

    Example:
        >>> jb_agents.share("JB-Minesweeper-v0", agents=["ppo"]).save("mines.html")
    """
    seed = int_range(0, 2**52).check("seed", seed)
    entry, brought, title = _home_of(levels, options)
    if agents is None:
        agents = [levels] if run_behind(levels) else []
    rivals, game = _named(agents), entry.game
    game.require_pictures()
    direct = {"sticky_actions": 0} if game.ticks_per_second else {}
    fixed = {**hand_play_of(game).options, **direct}
    for name in options:
        if name in (*fixed, "render_mode") or (name in _FOR_AGENTS and not rivals):
            raise UserError(f"{name} has no effect on a person's game; leave it out")

    given = brought | options
    own = {k: v for k, v in given.items() if k not in ("max_episode_steps", "num_threads")}
    engine = Engine(entry, own, observes=False)
    by_hand = engine.settings.options | fixed | ({"frame_skip": 1} if direct else {})
    rules = {name: by_hand[name] for name in rule_options(entry)}
    courses = []
    for name, run in _runs_of(engine, seed, is_run="level_order" in options):
        level = {"level": run} if run else {}
        start = Replay(entry.root.env_id, recorded(rules | level), seed, {}, [])
        courses.append(Course(name or title, start))

    given |= {k: v for k, v in fixed.items() if k not in game.interface_options}
    seats = {}
    for name, agent in rivals.items():
        needed = options_for(agent, entry.env_id, given, brought.keys() - options.keys())
        seats[name] = load(agent, env := make(entry.env_id, **needed), seed), env

    def play_rivals(course: Course) -> dict[str, Replay]:
        level = {k: v for k, v in course.start.options.items() if k == "level"}
        return {name: record(policy, env, seed, level) for name, (policy, env) in seats.items()}

    return build_page(courses[0].title if len(courses) == 1 else title, courses, play_rivals)


def _home_of(levels: Any, options: Mapping[str, Any]) -> tuple[Entry, dict[str, Any], str]:
    """The id, the options that come with the first argument, and a title."""
    if isinstance(levels, str) and names_id(levels):
        entry = find(levels)
        return entry, {}, entry.game.title
    if run := run_behind(levels):
        entry = lookup_stored(run.env_id)
        return entry, dict(run.options), entry.game.title
    if "level" in options:
        raise UserError("the levels are given twice; give level only beside an id or a run")
    first = next(iter(listed := as_list(levels)), None)
    if isinstance(first, BaseLevel):
        entry, title = entry_of(first), ""
    elif isinstance(first, str | os.PathLike):
        entry, title = entry_for_level(Path(first)), Path(first).resolve().name
    else:
        raise UserError(f"give levels, their paths, an env id or a run folder, not {brief(levels)}")
    return entry, {"level": listed}, (len(listed) == 1 and title) or entry.game.title


def _named(agents: Any) -> dict[str, AgentLike]:
    if isinstance(agents, Mapping):
        return {str(name): agent for name, agent in agents.items()}
    listed: list[Any] = as_list(agents)
    names = list(map(name_of, listed))
    return {
        name if names.count(name) == 1 else f"{name} {number}": agent
        for number, (name, agent) in enumerate(zip(names, listed, strict=True), 1)
    }


def _runs_of(engine: Engine, seed: int, *, is_run: bool) -> list[tuple[str, list[BaseLevel]]]:
    """The levels of each course, with its title. A game without level files has one of none."""
    settings = engine.settings
    if settings.generated:
        first = np.random.default_rng(seed).random()
        rolls = (first + np.arange(_GENERATED_LEVELS)) / _GENERATED_LEVELS
        made = dict.fromkeys(map(engine.sampler.generate, rolls.tolist()))
        easiest_first = sorted(
            made, key=lambda level: level.origin.difficulty if level.origin else 0
        )
        for number, level in enumerate(easiest_first, 1):
            level.name = f"Level {number}"
        return [(level.name, [level]) for level in easiest_first]
    if not (settings.has_users_level or settings.entry.level):
        return [("", [])]
    if len(levels := settings.game.levels) > _MOST_LEVELS:
        raise UserError(f"a page holds at most {_MOST_LEVELS} levels, not {len(levels):,}")
    runs = [(level.name, [level]) for level in levels]
    if not settings.has_users_level:
        runs = [(name.replace("_", " ").capitalize(), run) for name, run in runs]
    if settings.plays_runs and len(levels) > 1:
        # Only a game on a single level can be studied, so a user's levels come first.
        is_first = is_run or not settings.has_users_level
        runs.insert(0 if is_first else len(runs), ("All in a row", levels))
    return runs
