"""One level in detail, for its author: what `jb-env check` and the editor show."""

from collections import Counter
from collections.abc import Sequence

from jb_agents.studies.blind import best_blind
from jb_agents.studies.episodes import StudyEpisode, seeds_for, wins
from jb_agents.studies.hardness import NoisyExpert, measure_hardness
from jb_agents.studies.prepared_level import prepare
from jb_env.gamekit.level import BaseLevel, Note
from jb_env.gamekit.registry import Entry
from jb_env.gamekit.tools.analysis import Failure, Review
from jb_env.util.stats import wilson

_GAMES, _BLIND_GAMES, _PATHS = 10, 40, 3
_TOO_MANY_BLIND_WINS = 0.2


def review(
    level: BaseLevel, seed: int = 0, effort: float = 1.0, entry: Entry | None = None
) -> Review:
    """Whether a level can be won, how hard it is, where the expert fails and what to fix."""
    prepared = prepare(level, None, entry)
    analyst = prepared.analyst
    hardness = measure_hardness(level, seed, effort, entry)
    failures = [each for episode in hardness.episodes for each in episode.failures]
    found = analyst.findings(level, failures)
    games = NoisyExpert(prepared).play(seeds_for(seed, "play", _GAMES), trace=True)
    blind_policy, blind = best_blind(prepared, seed, _BLIND_GAMES)
    has_own_limit = prepared.options.get("max_episode_steps", 0) > 0  # A route may take longer.
    winnable = (found.has_route and not has_own_limit) or wins(
        [*games, *hardness.episodes, *blind]
    ) > 0

    notes = [*found.notes, *analyst.notes(level)]
    if wins(blind) >= _TOO_MANY_BLIND_WINS * len(blind):
        notes.append(
            Note(
                f"a blind policy ({blind_policy}) wins {_rate(blind)} of its games, so an agent "
                "can win without using its observations; make the level harder"
            )
        )
    paths = [each.path for each in games[:_PATHS] if each.path is not None]
    low, high = hardness.interval
    verdict = "Winnable:" if wins(games) else "Winnable, though" if winnable else "No win found:"
    lines = [
        f"{verdict} the expert won {wins(games)} of {len(games)} games.",
        *found.lines,
        f"Hardness: {hardness.value:.2f} ({low:.2f} to {high:.2f}).",
        *([f"Failures of the noisy expert: {_causes(failures)}."] if failures else []),
    ]
    facts = {
        "expert_wins": wins(games),
        "games": len(games),
        "hardness": hardness.value,
        "hardness_low": low,
        "hardness_high": high,
        "causes": dict(Counter(each.cause for each in failures).most_common()),
        "blind_policy": blind_policy,
        "blind_win_rate": wins(blind) / len(blind),
        "notes": [note._asdict() for note in notes],
        **found.facts,
    }
    picture = found.picture
    if picture is None:
        picture = analyst.picture(level, prepared.config, paths, failures, notes)
    return Review(
        winnable, hardness.value, (low, high), notes, failures, paths, lines, facts, picture
    )


def _rate(episodes: Sequence[StudyEpisode]) -> str:
    _, low, high = wilson(wins(episodes), len(episodes))
    return f"{wins(episodes) / len(episodes):.0%} ({100 * low:.0f} to {100 * high:.0f})"


def _causes(failures: Sequence[Failure]) -> str:
    counts = Counter(each.cause for each in failures).most_common()
    return ", ".join(f"{cause} {count:,}" for cause, count in counts)
