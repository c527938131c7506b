"""Several replays in the viewer, side by side."""

import json
import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from jb_env.gamekit.registry import lookup
from jb_env.gamekit.state import Outcome
from jb_env.recording import games_file
from jb_env.recording.replay import SUFFIX, Replay, load_replay
from jb_env.ui.viewer.episode import Episode
from jb_env.util.documents import naming
from jb_env.util.errors import UserError

_AT_ONCE = 36


def replays_in(given: object) -> list[tuple[str, Replay]]:
    """Each with its name; none if `given` is something else. A visitor's file gives her best."""
    items: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    kinds = [
        SUFFIX
        if isinstance(each, Replay)
        else isinstance(each, str | os.PathLike) and Path(each).suffix.lower()
        for each in items
    ]
    if not (known := [kind in (SUFFIX, games_file.SUFFIX) for kind in kinds]) or not any(known):
        return []
    if not all(known):
        raise UserError("replays cannot be shown beside anything else; give only replays")
    replays: list[tuple[str, Replay]] = []
    for number, (item, kind) in enumerate(zip(items, kinds, strict=True), 1):
        if kind != SUFFIX:
            replays += _best_games(Path(item))
        elif isinstance(item, Replay):
            replays.append((f"Replay {number}" if items[1:] else "Replay", item))
        else:
            replays.append((Path(item).stem if items[1:] else "Replay", load_replay(item)))
    if not replays:
        raise UserError("all these games were taken over, so only their page can show them")
    if len({lookup(replay.env_id).game for _, replay in replays}) > 1:
        raise UserError("these replays are of several games; watch one game at a time")
    return replays


def rounds_of(replays: Sequence[tuple[str, Replay]]) -> Iterator[list[Episode]]:
    """Those on one level are shown together."""
    by_level: dict[str, list[tuple[str, Replay]]] = {}
    for name, replay in replays:
        by_level.setdefault(_level_of(replay), []).append((name, replay))
    for group in by_level.values():
        for first in range(0, len(group), _AT_ONCE):
            yield [
                Episode(name, each.make_env(), each.actions, each.seed, each.reset_options)
                for name, each in group[first : first + _AT_ONCE]
            ]


def _level_of(replay: Replay) -> str:
    return json.dumps(replay.options.get("level"))


def _best_games(path: Path) -> list[tuple[str, Replay]]:
    """A visitor's best game on each level."""

    def merit(attempt: games_file.Attempt) -> tuple[bool, float]:
        deque(attempt.play(engine := attempt.engine()), 0)
        return engine.states["outcome"][0] == Outcome.CLEARED, engine.returns[0, 0]

    visit = games_file.read_games(path)
    with naming(path):
        worst_first = sorted((each for each in visit.attempts if not each.before), key=merit)
    best = {_level_of(each.replay): each.replay for each in worst_first}
    return [(visit.name, replay) for replay in best.values()]
