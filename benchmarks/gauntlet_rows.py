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
