"""The rows of the Gauntlet's scoreboards. A track's first row is the baseline of the others."""

from typing import NamedTuple

import numpy as np


class Row(NamedTuple):
    name: str
    recipe: str
    options: dict = {}
    is_control: bool = False  # It departs from the track's rules, to show what they cost.


ROWS = {
    "levels": [
        Row("uniform", "fast/JB-Gauntlet-v0"),
        Row("SFL on mixed levels", "fast/mixed_sfl"),
    ],
    "curriculum": [
        Row("uniform", "fast/JB-GauntletWild-v0"),
        Row("PLR", "fast/wild_plr"),
        Row("robust PLR", "fast/wild_robust_plr"),
        Row("ACCEL", "fast/wild_accel"),
        Row("SFL", "fast/wild_sfl"),
        Row("SFL with screening", "fast/wild_sfl_screening"),
        Row("regret", "fast/wild_regret"),
    ],
    "memory": [
        Row("no memory", "fast/JB-GauntletMemory-v0"),
        Row("four stacked observations", "fast/JB-GauntletMemory-v0", {"frame_stack": 4}),
        Row("recurrent", "fast/memory_recurrent"),
        Row("always seen", "fast/JB-GauntletMemory-v0", {"visible_every": 1}, is_control=True),
    ],
    "pixels": [
        Row("one frame", "fast/pixels/JB-GauntletPixels-v0"),
        Row("recurrent", "fast/pixels/recurrent"),
        Row("the grid", "fast/JB-GauntletPixels-v0", {"obs_type": "grid"}, is_control=True),
    ],
    "mines": [Row("board network", "fast/minesweeper")],
}
SEEDS = {"levels": 5, "curriculum": 5, "memory": 5, "pixels": 3, "mines": 3}
SHOWN = dict.fromkeys(ROWS, "unseen") | {"levels": "transfer"}  # the part that shows the room


class Tuning(NamedTuple):
    values: dict
    seeds: int = 1
    steps: int | None = None  # by default the recipe's


def _alike(control, best, *rounds):
    return dict.fromkeys((control, best), rounds)


# A track's control and its best method get the same number of trials, in one round or more.
TUNING = {
    "levels": {
        "uniform": [Tuning({"caution": [10, 20], "ent_coef": [0.002, 0.005]})],
        "SFL on mixed levels": [
            Tuning(
                {"shaping.fall_penalty": [150, 400], "level_replay.mutation": [0.3, 0.7]},
                steps=30_000_000,
            )
        ],
    },
    "curriculum": _alike(
        "uniform",
        "SFL with screening",
        Tuning(
            {"shaping.fall_penalty": [20, 100, 500], "caution": [0, 5], "ent_coef": [0.003, 0.015]}
        ),
        Tuning({"shaping.fall_penalty": [5, 30], "gamma": [0.93, 0.96, 0.98]}),
    ),
    "memory": _alike(
        "no memory", "recurrent", Tuning({"caution": [5, 10, 20], "learning_rate": [0.008, 0.014]})
    ),
    "pixels": _alike(
        "one frame", "recurrent", Tuning({"caution": [3, 6], "ent_coef": [0.006, 0.015]}, seeds=2)
    ),
    "mines": {
        "board network": [Tuning({"safety_coef": [1, 5], "gamma": [0, 0.9]}, steps=1_000_000)]
    },
}


def merit(track, result):
    """What methods and seeds are chosen by. It never looks at the test split."""
    parts = ("unseen", "transfer") if track == "levels" else ("unseen",)
    return np.mean([result["validation"][part] for part in parts])


def measured_rows(track, results):
    keys = {f"{track}/{row.name}": row for row in ROWS[track]}
    return [(row, results[key]) for key, row in keys.items() if key in results]


def best_row(track, results):
    """The best entry that plays with the id's own observations, with its seeds' results."""
    entries = [each for each in measured_rows(track, results) if not each[0].options]
    return max(entries, key=lambda each: np.mean([merit(track, seed) for seed in each[1]]))
