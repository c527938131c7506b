"""A study's plots. Each is a new pyplot figure, so a notebook shows it."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from jb_agents.plotting import COLOURS, add_legend, drawable, in_words, new_figure
from jb_env.kernels.types import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Rows = Sequence[Mapping[str, Any]]
_BLIND_COLOUR = "#8c939e"
_MOST_BARS = 12  # levels; more are shown against their hardness
_LEVELS_PER_COLUMN = 40
_HARDNESS = "hardness (0 to 1)"


def spearman(one: Sequence[float] | Array, other: Sequence[float] | Array) -> float:
    """The rank correlation, with ties sharing their ranks. NaN if either never varies."""
    ranks = [_ranks(np.asarray(values, float)) for values in (one, other)]
    return float(np.corrcoef(ranks[0], ranks[1])[0, 1]) if all(map(np.ptp, ranks)) else float("nan")


def _ranks(values: Array) -> Array:
    ordered = np.sort(values)
    return np.asarray(ordered.searchsorted(values) + ordered.searchsorted(values, "right"))


def ranking(rows: _Rows) -> "Figure":
    """More levels get a taller figure and more columns, so that each keeps its name."""
    ordered = sorted(rows, key=lambda row: -row["hardness"])
    across = min(-(-len(rows) // _LEVELS_PER_COLUMN), 4)
    down = -(-len(rows) // across)
    figure, axes = new_figure(1, across, (2.5 + 4.5 * across, 0.9 + min(0.24 * down, 500)))
    for ax, first in zip(axes, range(0, len(rows), down), strict=True):
        own = ordered[first : first + down]
        hardness, errors = _with_errors(own, "hardness", "hardness")
        ax.errorbar(hardness, range(len(own)), xerr=errors, fmt="o", ms=5, lw=1.2, color=COLOURS[0])
        ax.set_yticks(range(len(own)), [drawable(row["name"]) for row in own], parse_math=False)
        ax.set(
            xlabel="hardness, with its 95% interval", xlim=(-0.02, 1.02), ylim=(down - 0.5, -0.5)
        )
        ax.tick_params(left=False, labeltop=down > 25, top=down > 25)
        ax.grid(color="#e6e6e6")
    return figure


def places(rows: _Rows, views: Sequence[Array | str]) -> "Figure":
    shapes = [view.shape[0] / view.shape[1] for view in views if not isinstance(view, str)]
    tall = max(shapes, default=0.8)
    across = min(2 if tall < 0.4 else 3, max(len(rows), 1))
    down, width = max(-(-len(rows) // across), 1), 5.5 if tall < 0.4 else 3.9
    size = width * across, (width * tall + 0.8) * down if rows else 0.6
    figure, axes = new_figure(down, across, size)
    for ax, row, view in zip(axes, rows, views, strict=False):
        if isinstance(view, str):
            ax.text(0, 1, view, family="monospace", size=7, va="top", parse_math=False)
        else:
            ax.imshow(view)
        heading = f"{row['level']}, {row['where']} ({row['hazard']:.2f} failures a game)"
        lines = [
            line
            for text in (heading, row["cause"])
            for line in textwrap.wrap(text, int(width * 14))
        ]
        ax.set_title("\n".join(map(drawable, lines)), loc="left", size=9.5, parse_math=False)
        ax.set_anchor("NW")
    for ax in axes:
        ax.axis("off")
    if not rows:
        axes[0].text(0, 0.5, "No place in these levels causes failures.")
    return figure


def agents(rows: _Rows, names: Sequence[str], note: str = "") -> "Figure":
    """The last name is the blind policy's. The note says what counts as a win."""
    is_few = len(rows) <= _MOST_BARS
    height = 1.2 + 0.19 * len(rows) * (len(names) + 1) if is_few else 4
    figure, (ax,) = new_figure(1, 1, (8, height))
    hardness, thickness = _column(rows, "hardness"), 1 / (len(names) + 1)
    handles = []
    for place, name in enumerate(names):
        rate, errors = _with_errors(rows, f"{name}_win_rate", name)
        is_blind = place == len(names) - 1
        colour = _BLIND_COLOUR if is_blind else COLOURS[place % len(COLOURS)]
        if is_few:
            at = np.arange(len(rows)) + (place - (len(names) - 1) / 2) * thickness
            whiskers = {"linewidth": 0.8, "ecolor": "#333333"}
            handles += [ax.barh(at, rate, thickness, xerr=errors, error_kw=whiskers, color=colour)]
        else:
            ax.errorbar(hardness, rate, errors, fmt="none", alpha=0.25, color=colour)
            handles += ax.plot(hardness, rate, "o", markersize=4, color=colour)
    label = f"games won, with 95% intervals\n{note}".strip()
    if is_few:
        labels = [f"{drawable(row['name'])}\nhardness {row['hardness']:.2f}" for row in rows]
        ax.set_yticks(range(len(rows)), labels, parse_math=False)
        ax.set(xlabel=label, xlim=(0, 1.01), ylim=(len(rows) - 0.5, -0.5))
    else:
        ax.set(xlabel=_HARDNESS, ylabel=label, ylim=(-0.03, 1.03))
    (ax.xaxis if is_few else ax.yaxis).set_major_formatter("{x:.0%}")
    labels = [*names[:-1], "best blind policy"]
    add_legend(figure, handles, labels, loc="outside upper center", ncols=min(len(names), 4))
    return figure


def features(rows: _Rows, names: Sequence[str]) -> "Figure":
    hardness = _column(rows, "hardness")
    correlations = {name: spearman(_column(rows, name), hardness) for name in names}
    down = -(-len(names) // 4)
    across = -(-len(names) // down)
    figure, axes = new_figure(down, across, (2.6 * across + 0.4, 2.5 * down), sharey=True)
    strongest = sorted(names, key=lambda name: -abs(correlations[name]))
    for place, (ax, name) in enumerate(zip(axes, strongest, strict=False)):
        values = _column(rows, name)
        ax.scatter(values, hardness, s=16, color=COLOURS[0], alpha=0.75, linewidths=0)
        ax.set_xlabel(in_words(name), parse_math=False)
        ax.set_ylabel("" if place % across else _HARDNESS)
        ax.set_title(f"Spearman {correlations[name]:.2f}", fontsize=10)
        ax.locator_params("x", nbins=4, integer=bool((values % 1 == 0).all()))
    for ax in axes[len(names) :]:
        ax.remove()
    return figure


def generator_range(rows: _Rows) -> "Figure":
    figure, (ax,) = new_figure(1, 1, (6.4, 3.8))
    settings = _column(rows, "difficulty")
    hardness, errors = _with_errors(rows, "hardness", "hardness")
    # Levels of one setting stand side by side, so that their intervals can be told apart.
    beside = np.array([np.sum(settings[:at] == value) for at, value in enumerate(settings)])
    alike = np.array([np.sum(settings == value) for value in settings])
    at = settings + (beside - (alike - 1) / 2) * np.minimum(0.08 / alike, 0.012)
    label = "a level, with its 95% interval"
    ax.errorbar(at, hardness, errors, fmt="o", ms=4, lw=0.7, color=COLOURS[0], label=label)
    if alike.min() > 1:
        distinct = np.unique(settings)
        medians = [np.median(hardness[settings == value]) for value in distinct]
        ax.plot(distinct, medians, color=COLOURS[1], label="median")
    ax.set(xlabel="the generator's difficulty", ylabel=_HARDNESS, xlim=(-0.07, 1.07), ylim=(0, 1))
    ax.legend(frameon=False)
    return figure


def _column(rows: _Rows, key: str) -> Array:
    return np.array([row[key] for row in rows], float)


def _with_errors(rows: _Rows, key: str, stem: str) -> tuple[Array, Array]:
    values = _column(rows, key)
    return values, np.abs([_column(rows, f"{stem}_low"), _column(rows, f"{stem}_high")] - values)
