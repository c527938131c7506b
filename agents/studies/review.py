"""One level in detail, for its author: what `jb-env check` and the editor show."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from jb_agents.studies import pictures
from jb_agents.studies.blind import play_named
from jb_agents.studies.episodes import StudyEpisode, failures_of, seeds_for, wins
from jb_agents.studies.hardness import measure_hardness
from jb_agents.studies.panels import Panel, panel_for
from jb_agents.studies.players import StudyAgent, play_agent, play_expert
from jb_agents.studies.prepared_level import PreparedLevel, prepare
from jb_env.gamekit.level import BaseLevel, Note
from jb_env.gamekit.registry import Entry
from jb_env.gamekit.tools import has_expert
from jb_env.gamekit.tools.analysis import Marks, Review
from jb_env.gamekit.tools.places import Place, worst_places
from jb_env.util.stats import wilson

_GAMES, _BLIND_GAMES, _AGENT_GAMES, _PATHS = 10, 40, 100, 3
_TOO_MANY_BLIND_WINS = 0.2


def review(
    level: BaseLevel,
    seed: int = 0,
    effort: float = 1.0,
    entry: Entry | None = None,
    panel: Panel | None = None,
    agents: Sequence[StudyAgent] = (),
    *,
    draw: bool = True,
) -> Review:
    """Whether a level can be won, how hard it is, where and why, and what to fix."""
    prepared, panel = prepare(level, None, entry), panel or panel_for(level, entry)
    analyst, hardness = prepared.analyst, measure_hardness(level, seed, effort, entry, panel)
    found, seeds = analyst.findings(level), seeds_for(seed, "play", _GAMES)
    games = play_expert(prepared, seeds, trace=True) if has_expert(prepared.game) else []
    blind_policy, seeds = hardness.blind_policy or "random", seeds_for(seed, "play", _BLIND_GAMES)
    blind = play_named(prepared, blind_policy, seeds, patient=False, explain=False)
    seeds = seeds_for(seed, "play", _AGENT_GAMES)
    played = {each.name: play_agent(each, level, seeds, True, entry) for each in agents}
    has_own_limit = prepared.options.get("max_episode_steps", 0) > 0  # A route may take longer.
    has_win = hardness.value < 1 or any(map(wins, [games, blind, *played.values()]))
    winnable = has_win or (found.has_route and not has_own_limit)

    notes = [*found.notes, *analyst.notes(level)]
    if wins(blind) >= _TOO_MANY_BLIND_WINS * len(blind):
        notes.append(
            Note(
                f"a blind policy ({blind_policy}) wins {_rate(blind)} of its games, so an agent "
                "can win without using its observations; make the level harder"
            )
        )
    paths = [each.path for each in games[:_PATHS] if each.path is not None]
    (low, high), rate = hardness.interval, hardness.failure_rate
    verdict = "Winnable" if winnable else "No win found"
    if games:
        verdict += ", though" if winnable and not wins(games) else ":"
        verdict += f" the expert won {wins(games)} of {len(games)} games"
    per_length = "" if rate is None else f", or {rate:.2g} failures per {prepared.length_unit}"
    lines = [
        f"{verdict}.",
        *found.lines,
        f"Hardness: {hardness.value:.2f} ({low:.2f} to {high:.2f}){per_length}.",
        *_listed("Where the panel fails most", hardness.places),
    ]
    facts: dict[str, Any] = {
        "expert_wins": wins(games),
        "games": len(games),
        **hardness.to_json(panel),
        "places": [each.to_json() for each in hardness.places],
        "causes": dict(Counter(each.cause for each in hardness.failures).most_common()),
        "blind_policy": blind_policy,
        "blind_win_rate": wins(blind) / len(blind),
        "notes": [note._asdict() for note in notes],
        **found.facts,
        "agents": {},
    }
    drawn = paths if found.route is None else [found.route]
    marks = {"": Marks(hardness.failures, hardness.places, drawn, notes)}
    for name, episodes in played.items():
        places = places_of(prepared, episodes)
        lines += [f"{name} won {_rate(episodes)} of {len(episodes)} games."]
        lines += _listed("Where it fails most", places)
        facts["agents"][name] = {
            "win_rate": wins(episodes) / len(episodes),
            "places": [each.to_json() for each in places],
        }
        marks[name] = Marks(failures_of(episodes), places)
    can_draw = draw and prepared.game.kernels.draw
    return Review(
        winnable,
        hardness.value,
        hardness.interval,
        notes,
        hardness.failures,
        hardness.places,
        paths,
        lines,
        facts,
        {name: pictures.picture(prepared, each) for name, each in marks.items() if can_draw},
    )


def places_of(prepared: PreparedLevel, episodes: Sequence[StudyEpisode]) -> list[Place]:
    failures = failures_of(episodes)
    spots = prepared.analyst.spots(prepared.level, failures)
    return worst_places(spots, len(failures) / len(episodes))


def _rate(episodes: Sequence[StudyEpisode]) -> str:
    _, low, high = wilson(wins(episodes), len(episodes))
    return f"{wins(episodes) / len(episodes):.0%} ({100 * low:.0f} to {100 * high:.0f})"


def _listed(title: str, places: Sequence[Place]) -> list[str]:
    return [f"{title}:"] * bool(places) + [f"  {n}. {each}" for n, each in enumerate(places, 1)]
