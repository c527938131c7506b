"""A level as its designer sees it: open track, obstacles between, and lanes that lead nowhere."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from jb_env.gamekit.tools.places import OUT_OF_TIME, Failure, Span, Spot
from jb_env.games.jumpyball.analysis.features import longest_runs
from jb_env.games.jumpyball.state import COLUMNS
from jb_env.games.jumpyball.tiles import Tile
from jb_env.kernels.types import Array

_OPEN_ROWS, _OPEN_WIDTH = 7, 6  # So many equal rows, so wide, are open track.
_SHORTEST, _LONGEST = 20, 200  # rows of the parts into which a long obstacle is cut
_DISTINCT = 0.3  # the share of an obstacle's variety that a cut must explain
_AFTERMATH, _HESITATION = 8, 30  # rows after an obstacle, and before, whose failures it causes
_LANE_ROWS, _VOID_ROWS, _FLIGHT_ROWS = 10, 30, 60  # of a dead end, and after it
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def spots(tiles: Array, failures: Sequence[Failure]) -> list[Spot]:
    track, found = tiles > 0, []
    for (first, last), (left, right) in _dead_ends(track):
        rows, columns = range(first, last + _FLIGHT_ROWS), range(left - 3, right + 4)
        own = [each for each in failures if each.row in rows and each.column in columns]
        failures = [each for each in failures if not (each.row in rows and each.column in columns)]
        found.append(Spot("a dead end", own, (first, last), (left, right)))

    starts, is_open = zip(*_stretches(tiles), strict=True)
    ends, groups = (*starts[1:], len(track)), defaultdict(list)
    for each in failures:
        row = min(each.row or 0, len(track) - 1)
        at = bisect.bisect(starts, row) - 1
        if is_open[at] and each.cause == OUT_OF_TIME:
            at += ends[at] - row <= _HESITATION and at + 1 < len(starts)
        elif is_open[at] and at:
            at -= row - starts[at] < _AFTERMATH and not is_open[at - 1]
        groups[at].append(each)
    for at, own in groups.items():
        cause = _obstacle(track[starts[at] : ends[at]])
        if is_open[at]:
            is_shifted = at and is_open[at - 1]
            cause = "a sudden change of the track" if is_shifted else "the edge of open track"
        found.append(Spot(cause, own, (starts[at], ends[at] - 1)))
    return found


def _pieces(track: Array) -> Array:
    """How many separate pieces each row has."""
    return np.asarray((np.diff(track.astype(np.int8), axis=1, prepend=0) > 0).sum(axis=1))


def _runs(changes: Array) -> list[tuple[int, int]]:
    """The start and the end of each run, from whether each item differs from the one before."""
    return list(itertools.pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), len(changes) + 1]))


def _stretches(tiles: Array) -> Iterator[tuple[int, bool]]:
    """The first row of each, and whether it is open track."""
    track, checkpoints = tiles > 0, np.unique(np.nonzero(tiles == Tile.CHECKPOINT)[0]).tolist()
    widths, pieces = longest_runs(track), _pieces(track)
    shape = np.stack([np.log1p(widths), np.minimum(pieces, 2)], axis=1)

    def obstacles(start: int, end: int) -> Iterator[tuple[int, bool]]:
        """A checkpoint is where the designer ended one."""
        for row in checkpoints:
            if start + _SHORTEST <= row <= end - _SHORTEST:
                yield from ((first, False) for first in _cuts(shape, start, row))
                start = row
        yield from ((first, False) for first in _cuts(shape, start, end))

    done = 0
    for start, end in _runs((track[1:] != track[:-1]).any(axis=1)):
        if end - start >= _OPEN_ROWS and pieces[start] == 1 and widths[start] >= _OPEN_WIDTH:
            yield from obstacles(done, start)
            yield start, True
            done = end
    yield from obstacles(done, len(track))


def _cuts(shape: Array, start: int, end: int) -> list[int]:
    """The first rows of the obstacles in these rows. A new one starts where the shape changes."""
    count = end - start
    if count < 3 * _SHORTEST:
        return [start] * (count > 0)
    centred, before = shape[start:end] - shape[start:end].mean(axis=0), np.arange(1, count)
    explained = (centred.cumsum(axis=0)[:-1] ** 2).sum(axis=1) * count / (before * before[::-1])
    cut = _SHORTEST + int(explained[_SHORTEST - 1 : -_SHORTEST].argmax())
    if explained[cut - 1] <= _DISTINCT * (centred**2).sum() + 1e-9:
        if count <= _LONGEST:
            return [start]
        cut = count // 2
    return _cuts(shape, start, start + cut) + _cuts(shape, start + cut, end)


def _obstacle(track: Array) -> str:
    solid = np.asarray(track.any(axis=1))
    if (gap := int(longest_runs(~solid[None])[0])) > 0.6 * len(track):
        return f"a gap of {_counted(gap, 'row')}"
    width = int(np.median(longest_runs(track)[solid]))
    wide = f"{_counted(width, 'tile')} wide"
    if solid.mean() < 0.85:
        gaps = f"gaps of up to {_counted(gap, 'row')}"
        return gaps if width >= _OPEN_WIDTH else f"islands {wide}, with {gaps}"
    is_split = _pieces(track) > 1
    if is_split.mean() > 0.2:
        is_long = longest_runs(is_split[None])[0] >= _OPEN_ROWS
        return f"separate lanes, {wide}" if is_long else "holes in the track"
    middles = track[solid] @ np.arange(COLUMNS) / track[solid].sum(axis=1)
    if np.ptp(np.quantile(middles, [0.15, 0.85])) >= 1.5:  # Its ends may lie on wider ground.
        return f"a winding path {wide}"
    return f"a bridge {wide}" if width < _OPEN_WIDTH else "an uneven edge"


def _counted(count: int, noun: str) -> str:
    return f"{_NUMBERS[count] if count < len(_NUMBERS) else count} {noun}{'s' * (count != 1)}"


def _dead_ends(track: Array) -> Iterator[tuple[Span, Span]]:
    """The rows and columns of each lane that stops for good, while another goes on beside it."""
    is_split = _pieces(track) > 1
    for row in np.flatnonzero(is_split[:-1] & (track[:-1] & ~track[1:]).any(axis=1)).tolist():
        ahead = track[row + 1 : row + 1 + _VOID_ROWS]
        for left, end in _runs(track[row, 1:] != track[row, :-1]):
            stops = track[row, left] and not ahead[:, max(left - 1, 0) : end + 1].any()
            if stops and ahead.any(axis=1).sum() > _VOID_ROWS / 2:
                is_lane = is_split[: row + 1] & track[: row + 1, left:end].any(axis=1)
                first = int(np.flatnonzero(~is_lane).max(initial=-1)) + 1
                if row - first >= _LANE_ROWS:
                    yield (first, row), (left, end - 1)
