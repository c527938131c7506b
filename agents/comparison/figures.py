"""A comparison's figures: learning curves, final scores, and a learner's diagnostics."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jb_agents.comparison.methods import Methods, SeedResult, game_of
from jb_agents.comparison.metrics import Scale, metric_words
from jb_agents.plotting import COLOURS, add_legend, drawable, in_words, new_figure
from jb_env.kernels.types import Array
from jb_env.util import files
from jb_env.util.errors import UserError, require
from jb_env.util.options import int_range, one_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_X_LABELS = {"steps": "env steps", "cpu_seconds": "CPU seconds"}
_MOST_POINTS = 200


class Caption(NamedTuple):
    title: str
    remarks: list[str]


class _Line(NamedTuple):
    along: Array
    values: Array
    stopped_early: bool


def draw(
    methods: Methods, metric: str, caption: Caption, show: str | None, x: str, smooth: int, ax: Any
) -> "Figure":
    """See `Comparison.plot`."""
    one_of(*_X_LABELS).check("x", x)
    int_range(1, 10**6).check("smooth", smooth)
    if show is not None:
        one_of("curves", "scores", "diagnostics").check("show", show)
    if ax is not None and show not in ("curves", "scores"):
        raise UserError('axes hold one plot; add show="curves" or show="scores"')
    results = [each for seeds in methods.values() for each in seeds]
    if show is None and not any(each.curve for each in results):
        show = "scores"
    if show == "diagnostics" or (show is None and len(results) == 1):
        return _diagnostics(methods, caption, x, smooth)
    # Curves record fewer metrics than the final scoring does.
    curves = [each.curve for each in results if each.curve]
    is_in = all if all(each.run for each in results) else any  # An older run lacks some.
    on_curve = metric if is_in(metric in curve for curve in curves) else "return"
    lines = {} if show == "scores" else _required_lines(methods, on_curve, x, smooth)
    figure: Figure
    if ax is not None:
        figure, axes = ax.figure, [ax]
    elif show is None:
        figure, axes = new_figure(1, 2, (10.5, 3.9), width_ratios=(3, 2))
    else:
        height = 3.9 if show == "curves" else 1.2 + 0.7 * len(methods)
        figure, axes = new_figure(1, 1, (6.4, height))
    if show != "scores":
        _curves(axes[0], methods, lines, on_curve, x)
        axes[0].set_ylabel(_curve_label(on_curve, results), parse_math=False)
        _legend(axes[0], methods, lines)
    if show != "curves":
        _scores(axes[-1], methods, metric)
    if ax is None:
        _caption(figure, caption, methods, show)
    return figure


def save(figure: "Figure", path: files.PathLike) -> None:
    pyplot = require("matplotlib.pyplot", "plots")
    try:
        # Publishers refuse Matplotlib's default Type 3 fonts.
        with files.replacing(path) as scratch, pyplot.rc_context({"pdf.fonttype": 42}):
            figure.savefig(scratch, dpi=150)
    finally:
        pyplot.close(figure)


def _required_lines(methods: Methods, name: str, x: str, smooth: int) -> dict[str, list[_Line]]:
    lines = _lines(methods, name, x, smooth)
    if not any(lines.values()):
        advice = "; plot against steps" if x != "steps" else '; plot with show="scores"'
        raise UserError(f"no run has a curve of {name} against {_X_LABELS[x]}{advice}")
    return lines


def _lines(methods: Methods, name: str, x: str, smooth: int) -> dict[str, list[_Line]]:
    """Each seed's finite points of a curve's column or of a diagnostic."""
    lines: dict[str, list[_Line]] = {method: [] for method in methods}
    for method, seeds in methods.items():
        for seed in seeds:
            columns = seed.curve if name in seed.curve else seed.diagnostics
            if name in columns and (along := _x_of(seed, columns, x)) is not None:
                known = np.isfinite(along) & np.isfinite(columns[name])
                if known.any():
                    values = _smoothed(columns[name][known], smooth)
                    lines[method].append(_Line(along[known], values, seed.stopped_early))
    return lines


def _x_of(seed: SeedResult, columns: Mapping[str, Array], x: str) -> Array | None:
    if x in columns and np.isfinite(columns[x]).all():
        return columns[x]
    if not (seed.steps and seed.cpu_seconds):
        return None
    # Older runs know only their total time, of which each step took about an equal part.
    return np.asarray(columns["steps"] * seed.cpu_seconds / seed.steps)


def _smoothed(values: Array, width: int) -> Array:
    """The window narrows towards the ends, so that it stays centred and they keep their values."""
    reaches = (min(width // 2, at, len(values) - 1 - at) for at in range(len(values)))
    return np.array([values[at - n : at + n + 1].mean() for at, n in enumerate(reaches)])


def _curves(ax: Any, methods: Methods, lines: Mapping[str, list[_Line]], name: str, x: str) -> None:
    every = np.concatenate([line.values for seeds in lines.values() for line in seeds])
    scale = Scale.of(name, every, game_of(methods))
    for seeds, style in zip(lines.values(), _styles(), strict=False):
        if not seeds:
            continue
        grid, values = _on_one_grid(seeds)
        mean, low, high = np.array([scale.mean(each[~np.isnan(each)]) for each in values.T]).T
        ax.plot(grid, mean, linewidth=1.8, marker="o" * (len(grid) == 1), zorder=3, **style)
        band = np.fmin(low, mean), np.fmax(high, mean)
        ax.fill_between(grid, *band, color=style["color"], alpha=0.16, linewidth=0)
        for line in (each for each in seeds if each.stopped_early):
            ax.plot(line.along[-1], line.values[-1], "x", color=style["color"], mew=1.8, zorder=4)
    # The band of a few seeds can be many times wider than all that was measured.
    margin, (bottom, top) = 0.08 * np.ptp(every), ax.get_ylim()
    if margin:
        ax.set_ylim(max(bottom, every.min() - margin), min(top, every.max() + margin))
    if scale.is_rate:
        ax.yaxis.set_major_formatter(_ticker().PercentFormatter(1))
    if x == "steps":
        ax.xaxis.set_major_formatter(_ticker().EngFormatter(sep=""))
    ax.set_xlabel(_X_LABELS[x])
    ax.set_xlim(left=0)
    ax.grid(axis="y", color="#e6e6e6", linewidth=0.6)
    ax.set_axisbelow(True)


def _on_one_grid(seeds: Sequence[_Line]) -> tuple[Array, Array]:
    """The seeds' values at common points. A finished seed keeps its last, and others get NaN."""
    grid = np.unique(np.concatenate([line.along for line in seeds]))
    if len(grid) > _MOST_POINTS:
        grid = np.linspace(grid[0], grid[-1], _MOST_POINTS)
    values = np.array(
        [
            np.interp(grid, along, values, left=np.nan, right=np.nan if stopped_early else None)
            for along, values, stopped_early in seeds
        ]
    )
    is_known = ~np.isnan(values).all(axis=0)
    return grid[is_known], values[:, is_known]


def _scores(ax: Any, methods: Methods, metric: str) -> None:
    every = [each.scores[metric] for seeds in methods.values() for each in seeds]
    scale = Scale.of(metric, every, game_of(methods))
    for place, (seeds, style) in enumerate(zip(methods.values(), _styles(), strict=False)):
        values, colour = np.array([each.scores[metric] for each in seeds]), style["color"]
        mean, low, high = scale.mean(values)
        if low < high:
            ax.barh(place, high - low, 0.5, low, color=colour, alpha=0.2, linewidth=0)
        if len(values) > 1:
            ax.vlines(mean, place - 0.25, place + 0.25, color=colour, linewidth=2.2)
        # Seeds stand a little apart, so that equal scores do not hide each other.
        at = place + (np.linspace(-0.16, 0.16, len(values)) if len(values) > 1 else np.zeros(1))
        if (early := np.array([each.stopped_early for each in seeds])).any():
            ax.scatter(values[early], at[early], 30, colour, marker="x", lw=1.8, zorder=3)
        ax.scatter(values[~early], at[~early], 22, colour, edgecolors="white", lw=0.6, zorder=3)
    ax.use_sticky_edges = False
    ax.set_yticks(range(len(methods)), map(drawable, methods), parse_math=False)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set_xlabel(f"final {_words(metric_words(metric))}", parse_math=False)
    ax.set_ylim(len(methods) - 0.4, -0.6)
    ax.locator_params("x", nbins=6)
    if scale.is_rate:
        ax.xaxis.set_major_formatter(_ticker().PercentFormatter(1))
    ax.grid(axis="x", color="#e6e6e6", linewidth=0.6)
    ax.set_axisbelow(True)


def _diagnostics(methods: Methods, caption: Caption, x: str, smooth: int) -> "Figure":
    results = [each for seeds in methods.values() for each in seeds]
    _required_lines(methods, "return", x, smooth)
    names = dict.fromkeys(name for each in results for name in (*each.curve, *each.diagnostics))
    panels = {name: _lines(methods, name, x, smooth) for name in names if name not in _X_LABELS}
    panels = {name: lines for name, lines in panels.items() if any(lines.values())}
    down = -(-len(panels) // 4)
    across = -(-len(panels) // down)
    size = (max(3.1 * across, 6.4), max(2.4 * down + 0.5, 3.4))
    figure, axes = new_figure(down, across, size)
    for ax, (name, lines) in zip(axes, panels.items(), strict=False):
        _curves(ax, methods, lines, name, x)
        ax.locator_params(nbins=4)
        is_score = name in ("return", "success")
        label = _curve_label(name, results) if is_score else _words(name)
        ax.set_title(label, loc="left", fontsize=10, parse_math=False)
    for ax in axes[len(panels) :]:
        ax.remove()
    if len(results) > 1:
        _legend(axes[0], methods, panels["return"])
    else:
        caption = caption._replace(title=" on ".join(filter(None, [*methods, caption.title])))
    _caption(figure, caption, methods, "curves")
    return figure


def _curve_label(name: str, results: Sequence[SeedResult]) -> str:
    kinds = dict.fromkeys(each.curve_kind for each in results if each.curve_kind)
    return f"{_words(name)} ({' or '.join(kinds)})" if kinds else _words(name)


def _legend(ax: Any, methods: Methods, lines: Mapping[str, list[_Line]]) -> None:
    line = require("matplotlib.lines", "plots").Line2D
    handles = [line([], [], **style) for style in itertools.islice(_styles(), len(methods))]
    kinds = {name: seeds[0].curve_kind for name, seeds in methods.items()}
    labels = []
    for name, seeds in methods.items():
        facts = [f"{len(lines[name])} seed{'s' * (len(lines[name]) != 1)}"]
        if early := sum(each.stopped_early for each in seeds):
            facts.append(f"{early} stopped early")
        if kinds[name] and len(set(kinds.values()) - {""}) > 1:
            facts.append(f"{kinds[name]} episodes")
        labels.append(f"{name} ({', '.join(facts)})")
    add_legend(ax, handles, labels, fontsize=9)


def _caption(figure: "Figure", caption: Caption, methods: Methods, show: str | None) -> None:
    if caption.title:
        figure.suptitle(drawable(caption.title), x=0.01, ha="left", fontsize=12, parse_math=False)
    notes = []
    if any(len(seeds) > 1 for seeds in methods.values()):
        dots = "" if show == "curves" else " A dot is one seed."
        notes.append(f"Lines are means, with 95% intervals over training seeds.{dots}")
    if any(each.stopped_early for seeds in methods.values() for each in seeds):
        goes_on = "" if show == "scores" else ", after which a curve is of the other seeds"
        notes.append(f"A cross is a seed that stopped early{goes_on}.")
    if text := drawable("\n".join(notes + caption.remarks)):
        figure.supxlabel(text, x=0.01, ha="left", fontsize=8.5, color="#555555", parse_math=False)


def _styles() -> Iterator[dict[str, Any]]:
    for dashes in itertools.cycle(("-", "--", ":")):
        yield from ({"color": colour, "linestyle": dashes} for colour in COLOURS)


def _words(name: str) -> str:
    return "KL divergence" if name == "kl" else in_words(name)


def _ticker() -> Any:
    return require("matplotlib.ticker", "plots")
