"""A sweep's figure: a panel for each setting, with the score at each of its values."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from jb_agents.comparison.metrics import Scale, metric_words
from jb_agents.plotting import COLOURS, drawable, in_words, new_figure
from jb_agents.runs.group import Combination, Sweep
from jb_agents.runs.naming import shown
from jb_env.util.errors import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Scores = Sequence[tuple[Combination, float]]  # the winner first
_MOST_ACROSS, _ROOM = 4, 30  # panels in a row, and the letters that fit below one


def draw(
    sweep: Sweep,
    scores: _Scores,
    effects: Sequence[Mapping[str, Any]],
    metric: str,
    scale: Scale,
    title: str,
) -> "Figure":
    down = -(-len(sweep.values) // _MOST_ACROSS)
    across = -(-len(sweep.values) // down)
    figure, axes = new_figure(down, across, (max(3.2 * across, 6.4), 3 * down + 1), sharey=True)
    for ax, (name, values) in zip(axes, sweep.values.items(), strict=False):
        _panel(ax, name, values, scores, [each for each in effects if each["setting"] == name])
    for ax in axes[len(sweep.values) :]:
        ax.remove()
    for ax in axes[::across]:
        ax.set_ylabel(in_words(metric_words(metric)), parse_math=False)
    # The interval of a few seeds can be many times wider than all that was measured.
    least, most = min(x for _, x in scores), max(x for _, x in scores)
    if margin := 0.25 * (most - least):
        bottom, top = axes[0].get_ylim()
        axes[0].set_ylim(max(bottom, least - margin), min(top, most + margin))
    if scale.is_rate:
        axes[0].yaxis.set_major_formatter(require("matplotlib.ticker", "plots").PercentFormatter(1))
    note = "Blue is the mean, with its 95% interval over training seeds. The star is the winner."
    note += "\nA grey line holds the other settings fixed." * (len(sweep.values) > 1)
    figure.suptitle(drawable(title), x=0.01, ha="left", fontsize=12, parse_math=False)
    figure.supxlabel(note, x=0.01, ha="left", fontsize=8.5, color="#555555")
    return figure


def _panel(
    ax: Any, name: str, values: list[Any], scores: _Scores, effects: Sequence[Mapping[str, Any]]
) -> None:
    lines = defaultdict(list)
    for each, score in scores:
        others = tuple(place for key, place in each.places.items() if key != name)
        lines[others].append((each.places[name], score))
    for points in lines.values():
        ax.plot(*zip(*sorted(points), strict=True), ".-", color="#b5b5b5", linewidth=0.8)
    places, blue = [values.index(each["value"]) for each in effects], COLOURS[0]
    ax.plot(places, [each["mean"] for each in effects], "o-", color=blue, linewidth=2)
    for place, effect in zip(places, effects, strict=True):
        if effect["low"] is not None:
            ax.vlines(place, effect["low"], effect["high"], color=blue, alpha=0.2, linewidth=10)
    winner, best = scores[0]
    ax.plot(winner.places[name], best, "*", color=COLOURS[1], markersize=14, clip_on=False)
    labels = [drawable(shown(each)) for each in values]
    is_crowded = len(labels) * (max(map(len, labels)) + 1) > _ROOM
    slant = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(range(len(values)), labels, parse_math=False, **slant)
    ax.set_xlim(-0.35, len(values) - 0.65)
    ax.set_title(drawable(name), fontsize=10, parse_math=False)
    ax.grid(axis="y", color="#e6e6e6", linewidth=0.6)
    ax.set_axisbelow(True)
