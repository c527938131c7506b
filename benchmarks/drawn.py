"""Train with the default settings on drawn levels, for docs/fast-learner.md.

Runs are kept, so it can be stopped and started again. Results go to benchmarks/results/drawn.json.
"""

import json
from typing import NamedTuple

import numpy as np
from experiments import ROOT, command_line, fill, mean, scored, table
from gymnasium.wrappers.vector import NormalizeReward, TransformReward

import jb_agents
from jb_agents.recipes.loading import load_recipe
from jb_agents.runs.run import Run
from jb_env.util import files
from jb_env.util.machine import describe_machine

RESULTS, PAGE = ROOT / "benchmarks/results/drawn.json", ROOT / "docs/fast-learner.md"
ID = "JB-Ice-v0"
DRAWINGS = sorted((ROOT / "tests/fixtures/levels/drawn").glob("*.png"))
FAMILIES = sorted((ROOT / "levels/gauntlet").glob("*-3-*.png"))  # the middle picture of each
SKY = [ROOT / "levels/jumpyball/sky.bmp"]


def hundredth(envs):
    return TransformReward(envs, lambda rewards: rewards / 100)


def hundredfold(envs):
    return TransformReward(envs, lambda rewards: rewards * 100)


class Row(NamedTuple):
    label: str
    levels: list
    seeds: int
    arguments: dict = {}  # of `train`
    options: dict = {}


THIRD = {"start_from": "ppo", "steps": load_recipe(ID).steps // 3}
ROWS = {
    "drawings": Row("Six drawings with a trap each", DRAWINGS, 5),
    "families": Row("One picture of each [transfer family](gauntlet.md)", FAMILIES, 3),
    "from": Row("The same with `--from ppo`, in a third of the steps", FAMILIES, 2, THIRD),
    "sky": Row("Sky", SKY, 3),
    "hint": Row("Sky with `landing_hint=False`", SKY, 3, options={"landing_hint": False}),
    "hundredth": Row("Sky with rewards times 0.01", SKY, 3, {"wrappers": [hundredth]}),
    "hundredfold": Row("Sky with rewards times 100", SKY, 3, {"wrappers": [hundredfold]}),
    "normalized": Row("Sky with `NormalizeReward`", SKY, 3, {"wrappers": [NormalizeReward]}),
}


def summary(episodes):
    clean = [each for each in episodes if each["success_without_falls"]]
    return {
        "finished": mean(episodes, "success"),
        "without_falls": len(clean) / len(episodes),
        "return": round(mean(episodes), 2),
        "seconds": round(mean(episodes, "time"), 1),
    }


def measure(runs, name):
    row, results = ROWS[name], []
    for level in row.levels:
        options = {"level": level, **row.options}
        expert = summary(scored(runs / f"expert-{level.stem}.json", "expert", ID, 50, level=level))
        for seed in range(row.seeds):
            folder = runs / name / level.stem / f"seed-{seed}"
            how = {"folder": folder, "resume": folder.exists(), "seed": seed, "progress": False}
            jb_agents.train(ID, **how, **row.arguments, **options)
            result = {"level": level.stem, "seed": seed, "expert": expert}
            result |= summary(scored(folder / "test.json", folder, ID, **options))
            results.append(result | {"cpu_seconds": Run.open(folder).progress["cpu_seconds"]})
            print(name, json.dumps(results[-1]), flush=True)
    return {"machine": describe_machine(), "runs": results}


def line(row, runs):
    def shares(key):
        values = [100 * run[key] for run in runs]
        return f"{np.mean(values):.1f} (lowest {min(values):.1f})"

    experts = [run["expert"] for run in runs]
    return [
        row.label,
        f"{len(row.levels)} x {row.seeds}",
        shares("finished"),
        shares("without_falls"),
        f"{mean(runs, 'seconds'):.1f}",
        f"{100 * mean(experts, 'without_falls'):.0f}%, {mean(experts, 'seconds'):.1f} s",
        f"{mean(runs, 'cpu_seconds'):.0f}",
    ]


def main():
    parser = command_line(__doc__)
    parser.add_argument("--only", nargs="*", choices=ROWS, default=list(ROWS))
    arguments = parser.parse_args()
    measured = {name: measure(arguments.runs / "drawn", name) for name in arguments.only}
    results = (json.loads(RESULTS.read_text()) if RESULTS.exists() else {}) | measured
    parts = (f'"{name}": {json.dumps(results[name])}' for name in ROWS if name in results)
    files.write_bytes(RESULTS, ("{" + ",\n".join(parts) + "}\n").encode())
    columns = ["Levels", "Levels x seeds", "Finished, %", "Without a fall, %", "Seconds"]
    lines = [line(row, results[name]["runs"]) for name, row in ROWS.items() if name in results]
    PAGE.write_text(fill(PAGE, drawn=table([*columns, "The expert", "CPU seconds"], lines)))


if __name__ == "__main__":
    main()
