"""Train and score every row of the Gauntlet's scoreboard, and write docs/gauntlet.md.

Each run's scores and curve are kept in notebooks/results/gauntlet.json, and a run that is in there
is not made again unless --anew is given.
"""

import json
import shutil

import numpy as np
from experiments import ROOT, command_line, fill, table, trained, with_interval

import jb_agents
from jb_agents.gauntlet.protocol import ENV_ID
from jb_agents.policies.loading import WEIGHTS
from jb_agents.training.run import POLICY_FILE
from jb_env.games.jumpyball import Level
from jb_env.util import documents, files
from jb_env.util.machine import describe_machine

METHODS = {
    "uniform": "fast/JB-Gauntlet-v0",
    "uniform, short": "fast/short",
    "PLR": "fast/plr",
    "ACCEL": "fast/accel",
    "SFL": "fast/sfl",
}
# (method, recipe, steps, how many seeds). The long run uses the best method of seed 0 at 10M steps.
ROWS = [
    *((name, recipe, 10**6, 3) for name, recipe in METHODS.items()),
    ("SB3's PPO", "JB-Random-v0", 10**6, 1),
    *((name, recipe, 10**7, 3) for name, recipe in METHODS.items()),
    ("SFL, wider", "fast/gauntlet_long", 10**8, 1),
]
SHIPPED, EXPERT = ("fast/gauntlet_long", 10**8, 0), ("", 0, 0)  # (recipe, steps, seed)
RESULTS = ROOT / "notebooks/results/gauntlet.json"
PARTS = ("unseen", "worst", "transfer")
CANNOT_TELL = "cannot tell with these seeds"


def key_of(result):
    return result["recipe"], result["steps"], result["seed"]


def runs_of(runs, recipe, steps, seeds):
    whole = steps if recipe.startswith("fast/") else steps // 256 * 256  # SB3 would round up.
    folder = runs / "gauntlet" / f"{recipe.rpartition('/')[2]}-{steps}"
    return trained(folder, ENV_ID, seeds, recipe=recipe, steps=whole)


def score(run, recipe, steps):
    if not (path := run.folder / "gauntlet.json").exists():
        result = jb_agents.run_gauntlet(run.folder)
        result.picture().save(path.with_suffix(".png"))
        documents.write(path, result.to_json())
    shows_pool = run.recipe.level_replay and (steps, run.seed) == (10**7, 0)
    return {
        "recipe": recipe,
        "steps": steps,
        "seed": run.seed,
        "cpu_seconds": run.progress["cpu_seconds"],
        "machine": describe_machine(),
        "curve": run.progress["curve"],
        **json.loads(path.read_text()),
        **(pool_of(run) if shows_pool else {}),
    }


def on_fixed_levels(part):
    """One agent's success, with the interval over its episodes."""
    return with_interval(part["success"], 1, 100)


def compared(methods, part):
    """The rows of a comparison of methods, each a list of stored results."""
    rates = {name: [x[part]["success"]["mean"] for x in each] for name, each in methods.items()}
    return jb_agents.compare(rates, metric="success").rows


def cells(results):
    seconds = [
        each["unseen"]["finish_seconds"] for each in results if each["unseen"]["finish_seconds"]
    ]
    unseen, *others = (compared({"method": results}, part)[0] for part in PARTS)
    return [
        with_interval(unseen, 1, 100),
        ", ".join(f"{100 * value:.0f}" for value in unseen["values"]) * (len(results) > 1),
        *(with_interval(each, 1, 100) for each in others),
        f"{np.mean(seconds):.0f}" if seconds else "",
    ]


def results_of(results, recipe, steps):
    return [each for each in results if (each["recipe"], each["steps"]) == (recipe, steps)]


def differences_table(results):
    rows = []
    for steps in (10**6, 10**7):
        methods = {name: results_of(results, recipe, steps) for name, recipe in METHODS.items()}
        for by_part in list(zip(*(compared(methods, part) for part in PARTS), strict=True))[1:]:
            told = [
                f"{part}: {row['verdict']}"
                for part, row in zip(PARTS, by_part, strict=True)
                if row["verdict"] != CANNOT_TELL
            ]
            rows.append(
                [
                    f"{steps // 10**6}M",
                    by_part[0]["method"],
                    *(with_interval(row, 0, 100, "difference") for row in by_part),
                    "; ".join(told) or CANNOT_TELL,
                ]
            )
    return table(["Steps", "Method", "Unseen", "Worst", "Transfer", "Verdict"], rows)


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
        if found := results_of(results, recipe, steps):
            minutes = np.mean([each["cpu_seconds"] for each in found]) / 60
            seeds = len(found) if len(found) > 1 else "only 1"
            rows.append(
                [f"{steps // 10**6}M", name, f"`{recipe}`", seeds, *cells(found), f"{minutes:.1f}"]
            )
    by_key = {key_of(each): each for each in results}
    expert, shipped = by_key[EXPERT], by_key[SHIPPED]
    rows.append(["", "the expert", "", "", *cells([expert]), ""])
    columns = [
        "Steps",
        "Method",
        "Recipe",
        "Seeds",
        "Unseen %",
        "By seed",
        "Worst %",
        "Transfer %",
        "Finish, s",
        "CPU min",
    ]
    families = [
        [f"`{name}`", *(on_fixed_levels(each["families"][name]) for each in (shipped, expert))]
        for name in expert["families"]
    ]
    machines = " and ".join(dict.fromkeys(each["machine"] for each in results if each["steps"]))
    page = ROOT / "docs/gauntlet.md"
    page.write_text(
        fill(
            page,
            scoreboard=f"{table(columns, rows)}\n\nEach run had one thread, on {machines}.",
            differences=differences_table(results),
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
    for _, recipe, steps, seeds in ROWS:
        if missing := [seed for seed in range(seeds) if (recipe, steps, seed) not in known]:
            runs = runs_of(arguments.runs, recipe, steps, seeds)
            results += [score(runs[seed], recipe, steps) for seed in missing]
    if EXPERT not in known:
        results.append(
            {"recipe": "", "steps": 0, "seed": 0, **jb_agents.run_gauntlet("expert").to_json()}
        )
    if arguments.ship:
        run = runs_of(arguments.runs, *SHIPPED[:2], 1)[0]
        score(run, *SHIPPED[:2])
        shutil.copyfile(run.folder / POLICY_FILE, WEIGHTS / f"{ENV_ID}.npz")
        shutil.copyfile(run.folder / "gauntlet.png", ROOT / "docs/media/gauntlet.png")
    store(results)
    write_page(results)


if __name__ == "__main__":
    main()
