"""Train and score every row of the Gauntlet's scoreboard, and write docs/gauntlet.md.

Each run's scores and curve are kept in notebooks/results/gauntlet.json, and a run that is in there
is not made again unless --anew is given.
"""

import json
import shutil

import numpy as np
from experiments import ROOT, command_line, fill, in_processes, table, trained

import jb_agents
from jb_agents.gauntlet.protocol import ENV_ID
from jb_agents.policies.loading import WEIGHTS
from jb_agents.training.run import POLICY_FILE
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
# (method, recipe, steps, seeds). The long run uses the best method of seed 0 at 10M steps.
ROWS = [
    *((name, recipe, 10**6, (0, 1, 2)) for name, recipe in METHODS.items()),
    ("SB3's PPO", "JB-Random-v0", 10**6, (0,)),
    *((name, recipe, 10**7, (0, 1, 2)) for name, recipe in METHODS.items()),
    ("SFL, wider", "fast/gauntlet_long", 10**8, (0,)),
]
SHIPPED, EXPERT = ("fast/gauntlet_long", 10**8, 0), ("", 0, 0)  # (recipe, steps, seed)
RESULTS = ROOT / "notebooks/results/gauntlet.json"
PARTS = ("unseen", "worst", "transfer")


def key_of(result):
    return result["recipe"], result["steps"], result["seed"]


def folder_of(runs, recipe, steps, seed):
    return runs / "gauntlet" / f"{recipe.rpartition('/')[2]}-{steps}-{seed}"


def train_and_score(job):
    _, recipe, steps, seed = job
    whole = steps if recipe.startswith("fast/") else steps // 256 * 256  # SB3 would round up.
    run = trained(folder_of(*job), ENV_ID, seed, recipe=recipe, steps=whole)
    if not (path := run.folder / "gauntlet.json").exists():
        result = jb_agents.run_gauntlet(run.folder)
        result.picture().save(path.with_suffix(".png"))
        documents.write(path, result.to_json())
    shows_pool = run.recipe.level_replay and (steps, seed) == (10**7, 0)
    return {
        "recipe": recipe,
        "steps": steps,
        "seed": seed,
        "cpu_seconds": run.progress["cpu_seconds"],
        "machine": describe_machine(),
        "curve": run.progress["curve"],
        **json.loads(path.read_text()),
        **(pool_of(run) if shows_pool else {}),
    }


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


def write_page(results):
    rows = []
    for name, recipe, steps, _ in ROWS:
        if found := [
            each for each in results if (each["recipe"], each["steps"]) == (recipe, steps)
        ]:
            minutes = np.mean([each["cpu_seconds"] for each in found]) / 60
            rows.append(
                [f"{steps // 10**6}M", name, f"`{recipe}`", *cells(found), f"{minutes:.1f}"]
            )
    by_key = {key_of(each): each for each in results}
    expert, shipped = by_key[EXPERT], by_key[SHIPPED]
    rows.append(["", "the expert", "", *cells([expert]), ""])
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
        [f"`{name}`", *(rate([each], "families", name) for each in (shipped, expert))]
        for name in expert["families"]
    ]
    machines = " and ".join(dict.fromkeys(each["machine"] for each in results if each["steps"]))
    page = ROOT / "docs/gauntlet.md"
    page.write_text(
        fill(
            page,
            scoreboard=f"{table(columns, rows)}\n\nEach run had one thread, on {machines}.",
            families=table(["Family", "Shipped policy %", "Expert %"], families),
        )
    )


def store(results):
    lines = json.loads(json.dumps(results), parse_float=lambda text: round(float(text), 4))
    files.write_bytes(RESULTS, ("[\n" + ",\n".join(map(json.dumps, lines)) + "\n]\n").encode())


def main():
    parser = command_line(__doc__)
    parser.add_argument("--anew", action="store_true", help="ignore the stored results")
    parser.add_argument("--ship", action="store_true", help="renew the shipped policy")
    arguments = parser.parse_args()
    results = [] if arguments.anew else json.loads(RESULTS.read_text())
    known = set(map(key_of, results))
    jobs = [
        (arguments.runs, recipe, steps, seed) for _, recipe, steps, seeds in ROWS for seed in seeds
    ]
    results += in_processes(
        train_and_score, [job for job in jobs if job[1:] not in known], arguments.jobs
    )
    if EXPERT not in known:
        results.append(
            {"recipe": "", "steps": 0, "seed": 0, **jb_agents.run_gauntlet("expert").to_json()}
        )
    if arguments.ship:
        train_and_score((arguments.runs, *SHIPPED))
        folder = folder_of(arguments.runs, *SHIPPED)
        shutil.copyfile(folder / POLICY_FILE, WEIGHTS / f"{ENV_ID}.npz")
        shutil.copyfile(folder / "gauntlet.png", ROOT / "docs/media/gauntlet.png")
    store(results)
    write_page(results)


if __name__ == "__main__":
    main()
