"""Train the fast learner on pixels, for docs/fast-learner.md.

Runs and scores are kept, so it can be stopped and started again. Seeds train one after another,
so that their times can be compared. Results go to benchmarks/results/learner.json.
"""

import json
import shutil
from typing import NamedTuple

import numpy as np
from experiments import (
    ROOT,
    VALIDATION_SEED,
    command_line,
    fill,
    interval_cell,
    mean,
    scored,
    table,
)

import jb_agents
import jb_env
from jb_agents.policies.loading import WEIGHTS
from jb_agents.recipes.loading import load_recipe
from jb_agents.runs.run import POLICY_FILE, Run
from jb_env.util import files
from jb_env.util.machine import describe_machine
from jb_env.util.stats import over_seeds

RESULTS, PAGE = ROOT / "benchmarks/results/learner.json", ROOT / "docs/fast-learner.md"
SB3_SHARE = 10  # SB3's recipe is timed over a tenth of its steps.


class Task(NamedTuple):
    env_id: str
    seeds: range
    options: dict
    arguments: dict  # of `train`


TASKS = {
    "ice-pixels": Task("JB-Ice-v0", range(5), {"obs_type": "pixels"}, {"steps": 900_000}),
    "megamania-pixels": Task("JB-Megamania-v0", range(1), {"obs_type": "pixels"}, {}),
}
# task: where its policy is shipped, and the env options that it is chosen under
SHIPPED = {
    "ice-pixels": ("pixels/JB-Ice-v0.npz", {"obs_type": "pixels"}),
}


def train(folder, env_id, **arguments):
    jb_agents.train(env_id, folder=folder, resume=folder.exists(), progress=False, **arguments)
    return Run.open(folder)


def folders_of(runs, name):
    return {seed: runs / name / f"seed-{seed}" for seed in TASKS[name].seeds}


def seconds_of(run):
    """Without the time that the learning curve's episodes took."""
    return run.curve[-1].cpu_seconds


def measure(runs, name):
    task, rows = TASKS[name], []
    for seed, folder in folders_of(runs, name).items():
        run = train(folder, task.env_id, seed=seed, **task.arguments, **task.options)
        row = {"seed": seed, "steps": run.recipe.steps, "cpu_seconds": seconds_of(run)}
        played = scored(folder / "test.json", folder, task.env_id, **task.options)
        row |= {"return": round(mean(played), 2), "success": mean(played, "success")}
        print(name, json.dumps(row), flush=True)
        rows.append(row)
    result = {"machine": describe_machine(), "runs": rows}
    result["random"] = round(mean(scored(runs / name / "random.json", "random", task.env_id)), 2)
    if name == "ice-pixels":
        steps = load_recipe(task.env_id, "pixels").steps // SB3_SHARE
        # Short episodes make its learning curve quick to play, and cost the same for each step.
        arguments = {"steps": steps, "recipe": "pixels", "max_episode_steps": 200}
        peer = train(runs / "ice-pixels-sb3", task.env_id, **arguments)
        result["sb3_cpu_seconds"] = round(seconds_of(peer) * SB3_SHARE)
    return result


def ship(runs, name):
    file, options = SHIPPED[name]
    envs = jb_env.make_vec(TASKS[name].env_id, 100, **options)
    best = max(
        folders_of(runs, name).values(),
        key=lambda folder: jb_agents.evaluate(folder, envs, 100, VALIDATION_SEED).mean_return,
    )
    (WEIGHTS / file).parent.mkdir(exist_ok=True)
    shutil.copyfile(best / POLICY_FILE, WEIGHTS / file)
    return best.name


def column(result, key, factor=1):
    return [factor * row[key] for row in result["runs"]]


def interval(estimate):
    return interval_cell(estimate.mean, estimate.low, estimate.high, ".1f")


def by_seed(values, digits=1):
    return ", ".join(f"{value:.{digits}f}" for value in values)


def cost(result):
    return [
        f"{result['runs'][0]['steps'] / 1e6:g}M",
        f"{np.mean(column(result, 'cpu_seconds')):.0f}",
    ]


def pixels_table(results):
    rows = [
        [
            f"`{TASKS[name].env_id}`",
            *cost(each),
            each.get("sb3_cpu_seconds", ""),
            interval(over_seeds(column(each, "return"))),
            by_seed(column(each, "return")),
            f"{np.mean(column(each, 'success', 100)):.0f}",
            f"{each['random']:.1f}",
        ]
        for name, each in results.items()
    ]
    columns = ["Id", "Steps", "CPU seconds", "SB3's CPU seconds", "Return", "Return by seed"]
    return table([*columns, "Wins, %", "Random play's return"], rows)


def main():
    parser = command_line(__doc__)
    parser.add_argument("--only", nargs="*", choices=TASKS, default=list(TASKS))
    parser.add_argument("--ship", action="store_true", help="ship the best seed on validation")
    arguments = parser.parse_args()
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for name in arguments.only:
        results[name] = results.get(name, {}) | measure(arguments.runs, name)
        if arguments.ship and name in SHIPPED:
            results[name]["shipped"] = ship(arguments.runs, name)
        results = {each: results[each] for each in TASKS if each in results}
        files.write_bytes(RESULTS, (json.dumps(results, indent=1) + "\n").encode())
    PAGE.write_text(fill(PAGE, pixels=pixels_table(results)))


if __name__ == "__main__":
    main()
