"""Train and score the baselines, and write docs/baselines.md with its learning curves.

Results are kept in benchmarks/results/baselines.json, so that `--only` can renew a part of them.
"""

import json

import matplotlib.pyplot as plt
import numpy as np
from experiments import (
    EPISODES,
    ROOT,
    VALIDATION_SEED,
    best_blind,
    command_line,
    fill,
    interval_cell,
    scored,
    table,
    trained,
    with_interval,
)

import jb_agents
import jb_env
from jb_agents.policies.loading import WEIGHTS
from jb_agents.recipes.loading import load_recipe
from jb_agents.runs.run import POLICY_FILE
from jb_env.gamekit.registry import ENTRIES
from jb_env.util import files
from jb_env.util.machine import describe_machine
from jb_env.util.stats import estimate

RESULTS = ROOT / "benchmarks/results/baselines.json"
IDS = [env_id for env_id in ENTRIES if "Gauntlet" not in env_id]  # That has its own scoreboard.
SEEDS = 3
FAST_SEEDS = {
    f"JB-{name}-v0": 5 for name in ("Ice", "Desert", "Grass", "Forest", "Sky", "Megamania")
}
FAST_SEEDS["JB-MarioBros-v0"] = SEEDS
SB3_BUDGETS = {"JB-Desert-v0": {"steps": 3_000_000}} | {
    f"JB-{name}-v0": {"recipe": "jumpyball_long"} for name in ("Grass", "Forest", "Sky")
}
# part: [(id, the row's name, training arguments, number of seeds)]
PARTS = {
    "fast": [(i, "fast", {}, FAST_SEEDS.get(i, 1)) for i in IDS if i != "JB-Minesweeper-v0"],
    "sb3": [
        *(
            (env_id, "SB3", {"learner": "sb3", **SB3_BUDGETS.get(env_id, {})}, SEEDS)
            for env_id in IDS
        ),
        ("JB-Ice-v0", "SB3 `dqn`", {"recipe": "dqn"}, 1),
        ("JB-Ice-v0", "SB3 `pixels`", {"recipe": "pixels"}, 1),
    ],
}
# (id, a row's name, the name of the row that it is compared with)
CONTRASTS = [(f"JB-{name}-v0", "fast", "SB3") for name in ("Ice", "Desert", "Sky", "Megamania")]
GREEN, ORANGE = "#2f855a", "#dd6b20"


def folder_of(runs, env_id, name):
    return runs / f"{env_id}-{''.join(filter(str.isalnum, name))}"


def train_part(part, runs):
    rows = []
    for env_id, name, arguments, seeds in PARTS[part]:
        group = trained(folder_of(runs, env_id, name), env_id, seeds, **arguments)
        folders = {name: [run.folder for run in group]}
        returns, successes = (
            jb_agents.compare(folders, metric=metric, episodes=EPISODES).rows[0]["values"]
            for metric in ("return", "success")
        )
        results = [
            {
                "steps": run.recipe.steps,
                "cpu_seconds": run.progress["cpu_seconds"],
                "return": round(mean, 2),
                "success": round(success, 3),
                "curve": [point[:2] for point in run.progress["curve"]] if name == "fast" else [],
            }
            for run, mean, success in zip(group, returns, successes, strict=True)
        ]
        rows.append({"id": env_id, "learner": name, "machine": describe_machine(), "runs": results})
    return rows


def ship(runs, env_id):
    """The best in finishing, then in not falling, then in return. That may be the shipped one."""
    shipped, envs = WEIGHTS / f"{env_id}.npz", jb_env.make_vec(env_id, 100)

    def merit(path):
        played = jb_agents.evaluate(path, envs, EPISODES, VALIDATION_SEED)
        clean = np.mean([each.get("success_without_falls", 0) for each in played.episodes])
        print(path, played.success_rate, clean, played.mean_return, flush=True)
        return played.success_rate, clean, played.mean_return

    seeds = sorted(folder_of(runs, env_id, "fast").glob(f"seed-*/{POLICY_FILE}"))
    files.write_bytes(shipped, max([shipped, *seeds], key=merit).read_bytes())


def compared(*rows, metric="return"):
    """The comparison of stored rows, of which the first is the baseline."""

    def seed_of(run):
        curve = dict(zip(("steps", "return"), zip(*run["curve"], strict=True), strict=False))
        return {metric: run[metric], "curve": curve}

    methods = {row["learner"]: list(map(seed_of, row["runs"])) for row in rows}
    return jb_agents.compare(methods, metric=metric)


def title_of(env_id):
    """The id, with the options that SB3's recipe and so all its rows play with."""
    options = (
        f" with `{name}={value!r}`"
        for name, value in load_recipe(env_id, learner="sb3").env.items()
    )
    return f"`{env_id}`{''.join(options)}"


def summary(episodes):
    keys = [key for key in ("return", "success", "falls", "time") if key in episodes[0]]
    return {key: [round(n, 4) for n in estimate([each[key] for each in episodes])] for key in keys}


def score_agents(runs):
    rows = []
    for env_id in IDS:
        options, folder = load_recipe(env_id, learner="sb3").env, runs / "scores" / env_id
        (folder / "ppo.json").unlink(missing_ok=True)  # The shipped policy may be new.
        blind_name, blind = best_blind(folder, env_id, options)
        random, expert, shipped = (
            scored(folder / f"{agent}.json", agent, env_id, **options)
            for agent in ("random", "expert", "ppo")
        )
        agents = {"random": random, blind_name: blind, "expert": expert, "**shipped**": shipped}
        rows += [{"id": env_id, "agent": name, **summary(each)} for name, each in agents.items()]
    return rows


def scores_table(rows):
    def cell(row, key, digits, factor=1):
        numbers = [factor * number for number in row.get(key, ())]
        return interval_cell(*numbers, f"z.{digits}f") if numbers else ""

    lines = [
        [
            title_of(row["id"]) * (row["agent"] == "random"),
            row["agent"] + ", 1 seed" * ("shipped" in row["agent"]),
            cell(row, "return", 2 if row["id"] == "JB-Minesweeper-v0" else 1),
            cell(row, "success", 1, 100),
            cell(row, "falls", 1),
            cell(row, "time", 0),
        ]
        for row in rows
    ]
    return table(["Id", "Agent", "Return", "Success %", "Falls", "Seconds"], lines)


def training_table(rows):
    """One learner's rows, which one machine must have timed."""
    (machine,), lines = {row["machine"].partition(",")[0] for row in rows}, []
    for row in sorted(rows, key=lambda row: IDS.index(row["id"])):
        runs = row["runs"]
        lines.append(
            [
                " ".join([title_of(row["id"]), *row["learner"].split()[1:]]),
                f"{runs[0]['steps'] / 1e6:g}M",
                f"{np.mean([run['cpu_seconds'] for run in runs]):.0f}",
                len(runs) if len(runs) > 1 else "only 1",
                with_interval(compared(row).rows[0], 2),
                with_interval(compared(row, metric="success").rows[0], 0, 100),
            ]
        )
    columns = ["Id", "Steps", "CPU seconds", "Seeds", "Return", "Success %"]
    return f"{table(columns, lines)}\n\nEach run had one thread of this processor: {machine}."


def differences_table(rows):
    by_name, lines = {(row["id"], row["learner"]): row for row in rows}, []
    for env_id, name, baseline in CONTRASTS:
        row = compared(by_name[env_id, baseline], by_name[env_id, name]).rows[1]
        difference = with_interval(row, 2, key="difference")
        seeds = " and ".join(str(len(by_name[env_id, x]["runs"])) for x in (name, baseline))
        lines.append([title_of(env_id), name, baseline, seeds, difference, row["verdict"]])
    return table(
        ["Id", "Learner", "Compared with", "Seeds", "Difference in return", "Verdict"], lines
    )


def draw_curves(results):
    lines = -(-len(results["fast"]) // 4)
    figure, grid = plt.subplots(lines, 4, figsize=(13, 3 * lines), layout="constrained")
    for axes, row in zip(grid.flat, results["fast"], strict=False):
        compared(row).plot("curves", ax=axes)
        axes.locator_params("x", nbins=5)
        sb3 = next(each for each in results["sb3"] if each["id"] == row["id"])
        expert = next(
            each
            for each in results["scores"]
            if (each["id"], each["agent"]) == (row["id"], "expert")
        )
        axes.axhline(expert["return"][0], color=GREEN, ls="--", lw=1)
        axes.axhline(
            np.mean([run["return"] for run in sb3["runs"]]),
            color=ORANGE,
            ls=":",
            lw=1.4,
        )
        count = len(row["runs"])
        seeds = f"{count} seeds" if count > 1 else "only 1 seed"
        axes.set(title=f"{row['id']}, {seeds}", xlabel="", ylabel="")
        axes.get_legend().remove()
        axes.spines[["top", "right"]].set_visible(False)
    labels = ["the fast learner", "the expert", "SB3 at its end"]
    grid.flat[0].legend(grid.flat[0].lines, labels, frameon=False, loc="lower right")
    figure.supxlabel("env steps")
    figure.supylabel("greedy return")
    figure.savefig(ROOT / "docs/media/learning-curves.png", dpi=90)


def main():
    parser = command_line(__doc__)
    parser.add_argument("--only", nargs="*", choices=[*PARTS, "scores"], default=[*PARTS, "scores"])
    parser.add_argument("--ship", action="store_true", help="ship the best seeds on validation")
    arguments = parser.parse_args()
    runs, results = arguments.runs, json.loads(RESULTS.read_text())
    for part in PARTS.keys() & arguments.only:
        results[part] = train_part(part, runs)
    for env_id, *_ in PARTS["fast"] if arguments.ship else ():
        ship(runs, env_id)
    if "scores" in arguments.only:
        results["scores"] = score_agents(runs)
    parts = (
        f'"{name}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]"
        for name, rows in results.items()
    )
    files.write_bytes(RESULTS, ("{" + ",\n".join(parts) + "}\n").encode())

    draw_curves(results)
    page = ROOT / "docs/baselines.md"
    rows = [row for part in PARTS for row in results.get(part, ())]
    tables = {part: training_table(results[part]) for part in PARTS}
    tables["differences"] = differences_table(rows)
    page.write_text(fill(page, scores=scores_table(results["scores"]), **tables))


if __name__ == "__main__":
    main()
