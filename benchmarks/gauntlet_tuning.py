"""Sweep each track's control and its best method alike, on the validation split.

The winners belong in the rows' recipes. The results go to benchmarks/results/gauntlet.json, from
which benchmarks/gauntlet.py writes their table.
"""

import warnings

from experiments import command_line
from gauntlet import RESULTS, read, store
from gauntlet_rows import ROWS, SHOWN, TUNING

import jb_agents
from jb_agents.gauntlet.tracks import TRACKS

FIRST_SEED = 100  # The scoreboards have other seeds, as a winner's may have been lucky.


def tune(place, track, name, tuning):
    (row,) = (each for each in ROWS[track] if each.name == name)
    jb_agents.train(
        TRACKS[track].env_id,
        tuning.steps,
        recipe=row.recipe,
        sweep=tuning.values,
        seed=FIRST_SEED,
        seeds=tuning.seeds,
        folder=place,
        resume=place.exists(),
    )
    with warnings.catch_warnings(action="ignore"):  # They are about few seeds.
        result = jb_agents.compare(place, metric=SHOWN[track])
    print(result, flush=True)
    return [{key: each[key] for key in ("combination", "values")} for each in result.rows]


def main():
    parser = command_line(__doc__)
    parser.add_argument("tracks", nargs="*", help=f"any of {', '.join(TUNING)}; all if left out")
    arguments = parser.parse_args()
    for track in arguments.tracks or TUNING:
        for name, rounds in TUNING[track].items():
            for number, tuning in enumerate(rounds, 1):
                if (key := f"tuning/{track}/{name}/{number}") not in read(RESULTS):
                    store(RESULTS, key, tune(arguments.runs / key, track, name, tuning))


if __name__ == "__main__":
    main()
