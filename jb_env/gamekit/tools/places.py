"""Failures, and the places in which they gather.

Rows and columns count from 0 in the level's own grid: tiles, cells, or the lines of a formation
and the spaces before an enemy.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

OUT_OF_TIME = "out of time"
_MOST_PLACES, _FEWEST_FAILURES, _LEAST_SHARE = 5, 3, 0.03
_WINDOWS = 20  # across all failures, where a game does not say how far a place reaches

Span: TypeAlias = tuple[int, int]  # the first and the last


class Failure(NamedTuple):
    """A life lost, or a game that ran out of time."""

    cause: str
    row: int | None = None
    column: int | None = None
    details: Mapping[str, Any] = {}  # A study adds the "step".
    weight: float = 1.0  # how many failures it stands for
    state: bytes = b""  # for its frame


class Spot(NamedTuple):
    """Failures that belong together, with their cause in a designer's words."""

    cause: str
    failures: Sequence[Failure]
    rows: Span | None = None
    columns: Span | None = None


class Place(NamedTuple):
    cause: str
    rows: Span | None
    columns: Span | None
    steps: Span  # in which the middle half of its failures came
    share: float  # of the level's failures
    hazard: float  # failures per game
    example: Failure

    @property
    def where(self) -> str:
        spans = {"row": self.rows, "column": self.columns}
        known = {name: span for name, span in spans.items() if span} or {"step": self.steps}
        return ", ".join(
            f"{name} {first}" if first == last else f"{name}s {first} to {last}"
            for name, (first, last) in known.items()
        )

    def __str__(self) -> str:
        return f"{self.where}: {self.cause} ({self.share:.0%} of the failures)"

    def to_json(self) -> dict[str, Any]:
        spans = {"row": self.rows, "column": self.columns, "step": self.steps}
        ends = {
            f"{end}_{name}": value
            for name, span in spans.items()
            for end, value in zip(("first", "last"), span or (None, None), strict=True)
        }
        words = {"where": self.where, "cause": self.cause}
        return words | {"share": self.share, "hazard": self.hazard} | ends


def weight_of(failures: Iterable[Failure]) -> float:
    return sum(each.weight for each in failures)


def commonest(failures: Iterable[Failure], detail: str | None = None) -> Any:
    """The cause with the most weight, or the value of a detail."""
    weights: defaultdict[Any, float] = defaultdict(float)
    for each in failures:
        weights[each.details.get(detail) if detail else each.cause] += each.weight
    return max(weights, key=weights.__getitem__)


def worst_places(spots: Sequence[Spot], failures_per_game: float) -> list[Place]:
    total, places = sum(weight_of(each.failures) for each in spots), []
    for cause, failures, rows, columns in spots:
        if len(failures) >= _FEWEST_FAILURES and weight_of(failures) >= _LEAST_SHARE * total:
            ordered = sorted(failures, key=lambda each: each.details["step"])
            early, example, late = (ordered[len(ordered) * n // 4] for n in (1, 2, 3))
            steps, share = (
                (early.details["step"], late.details["step"]),
                weight_of(ordered) / total,
            )
            places += [
                Place(cause, rows, columns, steps, share, share * failures_per_game, example)
            ]
    return sorted(places, key=lambda place: -place.share)[:_MOST_PLACES]


def gather(failures: Sequence[Failure], reach: tuple[int, int] | None) -> list[Spot]:
    """Spots around the heaviest cells, each reaching so many rows and columns to either side.

    Failures without a position are gathered by their cause, and in a game without any by step.
    """
    placed = [each for each in failures if each.row is not None or each.column is not None]
    others = [each for each in failures if each.row is None and each.column is None]
    spots = [
        Spot(commonest(group), group, _span(f.row for f in group), _span(f.column for f in group))
        for group in _groups(placed, [(f.row or 0, f.column or 0) for f in placed], reach)
    ]
    for cause in dict.fromkeys(each.cause for each in others):
        alike = [each for each in others if each.cause == cause]
        moments = [(each.details["step"], 0) for each in alike]
        groups = [alike] if placed or reach else _groups(alike, moments, None)
        spots += [Spot(cause, group) for group in groups]
    return spots


def _groups(
    failures: Sequence[Failure], points: Sequence[tuple[int, int]], reach: tuple[int, int] | None
) -> list[list[Failure]]:
    if not failures:
        return []
    cells, cell_of = np.unique(points, axis=0, return_inverse=True)
    weights = np.bincount(cell_of.ravel(), [each.weight for each in failures])
    limits = np.ptp(cells, axis=0) // (2 * _WINDOWS) if reach is None else np.array(reach)
    group_of = np.full(len(cells), -1)
    for centre in np.argsort(-weights, kind="stable").tolist():
        if group_of[centre] < 0:
            group_of[(group_of < 0) & (np.abs(cells - cells[centre]) <= limits).all(1)] = centre
    groups = defaultdict(list)
    for each, group in zip(failures, group_of[cell_of.ravel()].tolist(), strict=True):
        groups[group].append(each)
    return list(groups.values())


def _span(values: Iterable[int | None]) -> Span | None:
    known = [each for each in values if each is not None]
    return (min(known), max(known)) if known else None
