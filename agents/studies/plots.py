"""A study's plots. Each is a new pyplot figure, so a notebook shows it."""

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
_HARDNESS = "hardness (0 to 1)"


def spearman(one: Sequence[float] | Array, other: Sequence[float] | Array) -> float:
    """The rank correlation, with ties sharing their ranks. NaN if either never varies."""
    ranks = [_ranks(np.asarray(values, float)) for values in (one, other)]
    return float(np.corrcoef(ranks[0], ranks[1])[0, 1]) if all(map(np.ptp, ranks)) else float("nan")


def _ranks(values: Array) -> Array:
    ordered = np.sort(values)
    return np.asarray(ordered.searchsorted(values) + ordered.searchsorted(values, "right"))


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
