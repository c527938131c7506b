"""Which of a track's rules a run's training has broken, beyond the options that the track fixes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jb_agents.gauntlet.tracks import SPLITS, Track, designed_levels
from jb_agents.runs.run import Run
from jb_env.gamekit.level import gather
from jb_env.gamekit.registry import lookup

_LAST_UPDATE = 1.01  # A learner finishes the update in which it reaches its steps.


def broken_rules(run: Run, track: Track) -> Iterator[str]:
    """Each follows the words "this is not an entry, as"."""
    origin, budget = run.origin, track.budget or math.inf
    inherited = (origin and origin.steps) or 0
    if origin and not origin.is_same_task:
        yield f"it started from {origin.source}, which is not known to have trained on this task"
    steps = inherited + run.progress["steps"]
    if steps > budget * (_LAST_UPDATE if inherited + run.recipe.steps <= budget else 1):
        share = f" ({inherited:,} of them inherited)" * bool(inherited)
        yield f"it trained for {steps:,} steps{share}, and the track's budget is {budget:,}"
    if lookup(track.env_id).generated:
        yield from _of_levels(run, track)


def _of_levels(run: Run, track: Track) -> Iterator[str]:
    options, entry = run.training_options, lookup(run.env_id)
    given = options.get("level")
    levels: list[Any] = [] if given is None else gather(entry.game.level_type, given)
    origins = [level.origin.seed for level in levels if level.origin]
    seeds = _as_seeds(options.get("level_seeds") or origins)
    tracks = {_track_of(level) for level in levels}
    count = track.parts["unseen"].levels
    used = [
        name
        for name, split in SPLITS.items()
        if any(split.first_level_seed + n in seeds for n in range(count))
        or (tracks and tracks & set(map(_track_of, designed_levels(name))))
    ]
    if used:
        yield f"it trained on levels of the {' and the '.join(used)} split"
    elif len(origins) < len(levels) or not (levels or entry.generated):
        # A file does not say where its level came from, so it may be a split's, or a copy of one.
        yield "it trained on fixed levels, and not on the track's generated ones"


def _as_seeds(stored: Mapping[str, int] | Sequence[int] | int) -> range | set[int]:
    if isinstance(stored, Mapping):
        return range(stored["start"], stored["stop"], stored["step"] or 1)
    return {stored} if isinstance(stored, int) else set(stored)


def _track_of(level: Any) -> bytes:
    """Another theme or other checkpoints do not make another level."""
    return bytes(level.packed["track"].tobytes())
