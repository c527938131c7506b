"""The tables and the picture of docs/gauntlet.md, from stored results."""

import numpy as np
from experiments import ROOT, fill, table, with_interval
from gauntlet_rows import SHOWN, TUNING, measured_rows

import jb_agents
from jb_agents.gauntlet.result import expert_rates
from jb_agents.gauntlet.tracks import TRACKS
from jb_agents.plotting import COLOURS, new_figure

PAGE = ROOT / "docs/gauntlet.md"
GREY, ROOM = "#8a93a3", "#fdf1d8"


def compared(track, results, part):
    rates = {
        row.name: [seed["test"][part] for seed in seeds]
        for row, seeds in measured_rows(track, results)
    }
    return jb_agents.compare(rates, metric="success").rows


def mean_of(seeds, key):
    return np.mean([seed[key] for seed in seeds])


def finish_times(agents):
    parts = ("unseen", "transfer")
    return " / ".join(f"{np.mean([x['seconds'][part] for x in agents]):.0f}" for part in parts)


def scoreboard(track, results):
    parts, measured = list(TRACKS[track].parts), measured_rows(track, results)
    by_part = {part: compared(track, results, part) for part in parts}
    lines, has_gains, has_times = [], len(measured) > 1, track == "levels"
    for place, (row, seeds) in enumerate(measured):
        shown = by_part[SHOWN[track]][place]
        options = "".join(f" -O {name}={value}" for name, value in row.options.items())
        lines.append(
            [
                row.name + " (control)" * row.is_control,
                f"`{row.recipe}{options}`",
                f"{mean_of(seeds, 'steps') / 1e6:.3g}M",
                len(seeds),
                *(with_interval(by_part[part][place], 0, 100) for part in parts),
                ", ".join(f"{100 * value:.0f}" for value in shown["values"]),
                *[with_interval(shown, 0, 100, "difference") if place else ""] * has_gains,
                *([finish_times(seeds)] if has_times else []),
                f"{mean_of(seeds, 'cpu_seconds'):.0f} + {mean_of(seeds, 'scoring_seconds'):.1f}",
            ]
        )
    expert = results.get(f"{track}/expert", {}) | {"test": expert_rates(track, "test")}
    singles = {"the expert": (expert, "")}
    if shipped := results.get(f"{track}/shipped"):
        singles = {shipped["label"]: (shipped, 1)} | singles
    for name, (agent, seeds) in singles.items():
        cells = [f"{100 * agent['test'][part]:.1f}" for part in parts] + [""] * (1 + has_gains)
        times = [finish_times([agent])] if has_times else []
        lines.append([name, "", "", seeds, *cells, *times, ""])
    word = SHOWN[track].capitalize()
    columns = [
        "Method",
        "Recipe",
        "Steps",
        "Seeds",
        *(f"{part.replace('_', ' ').capitalize()} %" for part in parts),
        f"{word}, by seed",
        *[f"{word}, gain"] * has_gains,
        *["Finish, s"] * has_times,
        "CPU s",
    ]
    blind = (
        f"The best constant action wins {results[f'{track}/constant']:.1%} of the unseen levels."
    )
    return f"{table(columns, lines)}\n\n{blind}"


def families(results):
    shipped, expert = (results[f"levels/{name}"]["families"] for name in ("shipped", "expert"))
    lines = [
        [name, *(f"{100 * rate:.0f}" for rate in rates.values())]
        for name, rates in (("Shipped agent %", shipped), ("Expert %", expert))
    ]
    return table(["", *(name.replace("_", " ") for name in expert)], lines)


def tuning(results):
    lines = []
    for track, rows in TUNING.items():
        for name, rounds in rows.items():
            keys = (f"tuning/{track}/{name}/{n + 1}" for n in range(len(rounds)))
            means = [100 * np.mean(each["values"]) for key in keys for each in results[key]]
            swept = dict.fromkeys(f"`{x.split('.')[-1]}`" for each in rounds for x in each.values)
            span = f"{min(means):.0f} to {max(means):.0f}"
            lines.append(
                [f"`{track}`: {name}", ", ".join(swept), len(means), rounds[0].seeds, span]
            )
    return table(["Row", "Settings", "Trials", "Seeds", "Validation %"], lines)


def draw_track(ax, track, results):
    rows, part = measured_rows(track, results), SHOWN[track]
    means, expert = compared(track, results, part), 100 * expert_rates(track, "test")[part]
    best = max(
        100 * mean["mean"] for (row, _), mean in zip(rows, means, strict=True) if not row.is_control
    )
    ax.axvspan(best, expert, color=ROOM, zorder=0)
    ax.axvline(expert, color=COLOURS[1], linewidth=2)
    for place, ((row, _), mean) in enumerate(zip(rows, means, strict=True)):
        ax.barh(place, 100 * mean["mean"], 0.62, color=GREY if row.is_control else COLOURS[0])
        if mean["low"] is not None:
            ax.hlines(place, 100 * mean["low"], 100 * mean["high"], color="black", linewidth=1)
        values = 100 * np.array(mean["values"])
        ax.plot(
            values,
            [place] * len(values),
            "o",
            color="white",
            mec="black",
            ms=4,
            mew=0.7,
            clip_on=False,
        )
    names = [row.name + " (control)" * row.is_control for row, _ in rows]
    ax.set(
        xlim=(0, 100), ylim=(len(rows) - 0.45, -0.55), yticks=range(len(rows)), yticklabels=names
    )
    ax.tick_params(axis="y", length=0)
    ax.set_title(f"{track}: {TRACKS[track].question}", loc="left", fontsize=11, weight="bold")
    ax.set_title(f"{part}; {expert - best:.0f} points of room", loc="right", fontsize=9)


def draw(tracks, results):
    heights = [len(measured_rows(track, results)) for track in tracks]
    size = 9, 1 + 0.3 * sum(heights) + 0.6 * len(tracks)
    figure, axes = new_figure(len(tracks), 1, size, height_ratios=heights, sharex=True)
    for ax, track in zip(axes, tracks, strict=True):
        draw_track(ax, track, results)
    axes[-1].set_xlabel(
        "Episodes won on the test split, %. Dots are seeds, and lines their 95% interval.\n"
        "The orange line is the expert, and the shaded room lies between it and the best entry."
    )
    figure.savefig(ROOT / "docs/media/tracks.png", dpi=100)


def write_page(results):
    tracks = [track for track in TRACKS if measured_rows(track, results)]
    parts = {track: scoreboard(track, results) for track in tracks}
    if "levels/shipped" in results:
        parts["families"] = families(results)
    parts["tuning"] = tuning(results)
    runs = (
        seed for track in tracks for _, seeds in measured_rows(track, results) for seed in seeds
    )
    machines = " and ".join(dict.fromkeys(seed["machine"].partition(",")[0] for seed in runs))
    parts["machine"] = f"Each run had one thread of this processor: {machines}."
    PAGE.write_text(fill(PAGE, **parts))
    draw(tracks, results)
