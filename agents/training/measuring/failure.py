"""Telling a user that her training has failed, and where on the level."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from jb_env.core.view import EnvView
from jb_env.gamekit.game import Game
from jb_env.gamekit.tools import has_expert, inspector_of

_MOST_STALLED, _MOST_UNFINISHED = 0.5, 0.85  # shares of the episodes
_ONE_PLACE = 10  # rows


class Stop(NamedTuple):
    """An episode that was lost, or that stopped getting anywhere."""

    has_stalled: bool
    level: str | None  # None where it would tell the user nothing, as for a generated one
    row: int | None

    @classmethod
    def of(cls, view: EnvView, env: int, *, has_stalled: bool) -> "Stop":
        if view.generated or not (levels := view.run(env)):
            return cls(has_stalled, None, None)
        state = view.state(env)
        level = levels[min(state["stage"], len(levels) - 1)]
        row = inspector_of(view.game).furthest_row(state)
        is_telling = row is not None or len(view.pool) > 1
        return cls(has_stalled, level.name if is_telling else None, row)


def describe_failure(game: Game, stops: Sequence[Stop], episodes: int) -> str | None:
    """What an agent does wrong, if it rarely finishes."""
    stalled = sum(each.has_stalled for each in stops)
    # A user's game may have no end but losing.
    is_beaten = has_expert(game) and len(stops) > _MOST_UNFINISHED * episodes
    if not (is_beaten or stalled > _MOST_STALLED * episodes):
        return None
    counts = {"got stuck in": stalled, "lost": len(stops) - stalled}
    deeds = " and ".join(f"{deed} {count}" for deed, count in counts.items() if count)
    return f"its best agent {deeds} of {episodes} episodes{_commonest_place(stops)}"


def _commonest_place(stops: Sequence[Stop]) -> str:
    level, count = Counter(each.level for each in stops).most_common()[0]
    if not level:
        return ""
    where = "on"
    if rows := sorted(x.row for x in stops if x.level == level and x.row is not None):
        near = max(([x for x in rows if 0 <= x - first < _ONE_PLACE] for first in rows), key=len)
        rows = near if 2 * len(near) >= len(rows) else rows
        span = f"row {rows[0]}" if rows[0] == rows[-1] else f"rows {rows[0]} to {rows[-1]}"
        where, count = f"at {span} of", len(rows)
    return f". In {'all' if count == len(stops) else count} of them, it stopped {where} {level}"
