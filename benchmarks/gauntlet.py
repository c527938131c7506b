"""Train and score every row of the Gauntlet's scoreboard, and write docs/gauntlet.md.

It also stores the curves and pools that the curricula's notebook shows.
"""

import json
import shutil

import numpy as np
from experiments import ROOT, command_line, fill, in_processes, table, trained

import jb_agents
from jb_agents.gauntlet.protocol import ENV_ID
from jb_agents.policies import WEIGHTS
from jb_agents.training.run import POLICY_FILE, Run
from jb_env.games.jumpyball import Level
from jb_env.util import documents, files
from jb_env.util.machine import describe_machine
from jb_env.util.stats import wilson

METHODS = {
    "uniform": "fast/JB-Gauntlet-v0",
    "uniform, short": "fast/short",
    "PLR": "fast/plr",
    "ACCEL": "fast/accel",
    "SFL": "fast/sfl",
}
# (method, recipe, steps, seeds). The long run uses the method that did best at 10M steps.
ROWS = [
    *((name, recipe, 10**6, (0, 1, 2)) for name, recipe in METHODS.items()),
    ("SB3's PPO", "JB-Random-v0", 10**6, (0,)),
    *((name, recipe, 10**7, (0, 1, 2)) for name, recipe in METHODS.items()),
    ("SFL, wider", "fast/gauntlet_long", 10**8, (0,)),
]
PARTS = ("unseen", "worst", "transfer")


def folder_of(runs, recipe, steps, seed):
    return runs / "gauntlet" / f"{recipe.rpartition('/')[2]}-{steps}-{seed}"


def scored(agent, path):
    if not path.exists():
        result = jb_agents.run_gauntlet(agent)
        documents.write(path, result.to_json())
        result.picture().save(path.with_suffix(".png"))
    return json.loads(path.read_text())


def train_and_score(job):
    _, recipe, steps, seed = job
    whole = steps if recipe.startswith("fast/") else steps // 256 * 256  # SB3 would round up.
    run = trained(folder_of(*job), ENV_ID, seed, recipe=recipe, steps=whole)
    return scored(run.folder, run.folder / "gauntlet.json")


def rate(results, *keys):
    """Over all seeds' episodes."""
    for key in keys:
        results = [result[key] for result in results]
    count = sum(each["episodes"] for each in results)
    wins = sum(each["success"]["mean"] * each["episodes"] for each in results)
    return "{:.1f} ({:.1f} to {:.1f})".format(*100 * np.array(wilson(round(wins), count)))


def cells(results):
    by_seed = ", ".join(f"{100 * each['unseen']['success']['mean']:.0f}" for each in results)
    seconds = [
        each["unseen"]["finish_seconds"] for each in results if each["unseen"]["finish_seconds"]
    ]
    unseen, *others = (rate(results, part) for part in PARTS)
    return [unseen, by_seed, *others, f"{np.mean(seconds):.0f}" if seconds else ""]


def pool_of(run):
    """What a curriculum came to prefer: its levels' mean features, and the best-scored levels."""
    stored = json.loads(run.checkpoint(run.progress["steps"], ".levels.json").read_text())
    order = np.argsort([-record[0] for record in stored["records"]])
    best = [Level.from_json(stored["levels"][index]) for index in order[:100]]
    return {
        "track_share": [round(float((each.tiles > 0).mean()), 3) for each in best],
        "levels": [stored["levels"][index] for index in order[:3]],
    }


def main():
    parser = command_line(__doc__)
    parser.add_argument("--ship", action="store_true", help="make the long run the shipped policy")
    arguments = parser.parse_args()
    runs = arguments.runs
    jobs = [(runs, recipe, steps, seed) for _, recipe, steps, seeds in ROWS for seed in seeds]
    scores = dict(zip(jobs, in_processes(train_and_score, jobs, arguments.jobs), strict=True))
    rows, stored = [], []
    for name, recipe, steps, seeds in ROWS:
        results = [scores[runs, recipe, steps, seed] for seed in seeds]
        made = [Run.open(folder_of(runs, recipe, steps, seed)) for seed in seeds]
        minutes = np.mean([run.progress["cpu_seconds"] for run in made]) / 60
        rows.append([f"{steps // 10**6}M", name, f"`{recipe}`", *cells(results), f"{minutes:.1f}"])
        if name in METHODS:
            stored.append(
                {"method": name, "steps": steps, "curves": [run.progress["curve"] for run in made]}
                | {part: [each[part]["success"]["mean"] for each in results] for part in PARTS}
                | (pool_of(made[0]) if not name.startswith("uniform") and steps == 10**7 else {})
            )
    longest, expert = folder_of(*jobs[-1]), scored("expert", runs / "gauntlet/expert.json")
    rows.append(["", "the expert", "", *cells([expert]), ""])
    if arguments.ship:
        shutil.copyfile(longest / POLICY_FILE, WEIGHTS / f"{ENV_ID}.npz")
    shutil.copyfile(longest / "gauntlet.png", ROOT / "docs/media/gauntlet.png")
    lines = ",\n".join(map(json.dumps, stored))
    files.write_bytes(ROOT / "notebooks/results/curricula.json", f"[\n{lines}\n]\n".encode())

    columns = [
        "Steps",
        "Method",
        "Recipe",
        "Unseen %",
        "By seed",
        "Worst %",
        "Transfer %",
        "Finish, s",
        "CPU min",
    ]
    families = [
        [f"`{name}`", *(rate([each], "families", name) for each in (scores[jobs[-1]], expert))]
        for name in expert["families"]
    ]
    page = ROOT / "docs/gauntlet.md"
    scoreboard = (
        f"{table(columns, rows)}\n\nMeasured on {describe_machine()}, with one thread a run."
    )
    page.write_text(
        fill(
            page,
            scoreboard=scoreboard,
            families=table(["Family", "Shipped policy %", "Expert %"], families),
        )
    )


if __name__ == "__main__":
    main()
