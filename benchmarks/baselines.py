"""Train and score every baseline, and write docs/baselines.md with its learning curves."""

import shutil

import matplotlib.pyplot as plt
import numpy as np
from experiments import ROOT, UNIFORM, best_blind, command_line, fill, mean, scored, table, trained

from jb_agents.policies import WEIGHTS
from jb_agents.training.recipe import load_recipe
from jb_agents.training.run import POLICY_FILE
from jb_env.gamekit.registry import ENTRIES
from jb_env.util.machine import describe_machine
from jb_env.util.stats import estimate

SEEDS = (0, 1, 2)
HOLD_FORWARD = 3
# name: (id, training arguments[, seeds])
OTHERS = {
    "dqn": ("JB-Ice-v0", {"recipe": "dqn"}, SEEDS[:1]),
    "pixels": ("JB-Ice-v0", {"recipe": "pixels"}, SEEDS[:1]),
    "curriculum": ("JB-Random-v0", {"recipe": "curriculum"}),
    "uniform": ("JB-Random-v0", UNIFORM),
}
BLUE, ORANGE, GREEN, GREY = "#2b6cb0", "#dd6b20", "#2f855a", "#718096"


def cells(episodes):
    def cell(key, digits, factor=1):
        if key not in episodes[0]:
            return ""
        values = estimate([episode[key] * factor for episode in episodes])
        return "{:.{n}f} ({:.{n}f} to {:.{n}f})".format(*values, n=digits).replace("-0.0 ", "0.0 ")

    digits = 2 if max(abs(episode["return"]) for episode in episodes) < 3 else 1
    return [cell("return", digits), cell("success", 0, 100), cell("falls", 1), cell("time", 0)]


def train_and_score(runs, name, env_id, arguments, seeds=SEEDS):
    made = [trained(runs / f"{name}-{seed}", env_id, seed, **arguments) for seed in seeds]
    return made, [scored(r.folder / "test.json", r.folder, env_id, **r.options) for r in made]


def training_row(name, made, results):
    minutes = np.mean([run.progress["cpu_seconds"] for run in made]) / 60
    returns = ", ".join(f"{mean(episodes):.2f}" for episodes in results)
    successes = ", ".join(f"{100 * mean(episodes, 'success'):.0f}" for episodes in results)
    return [name, f"{made[0].recipe['steps']:,}", f"{minutes:.1f}", returns, successes]


def draw(axes, title, curves, levels):
    for (label, made), colour in zip(curves.items(), (BLUE, ORANGE), strict=False):
        for run in made:
            steps, returns, _ = zip(*run.progress["curve"], strict=True)
            shown = label if run is made[0] else None
            axes.plot(np.array(steps) / 1e6, returns, color=colour, lw=1.1, alpha=0.8, label=shown)
    for (label, level), colour in zip(levels.items(), (GREEN, GREY), strict=True):
        axes.axhline(level, color=colour, ls="--", lw=1, label=label)
    axes.set_title(title, fontsize=11)
    axes.set_xlim(left=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(fontsize=8, frameon=False, loc="center right")


def main():
    parser = command_line(__doc__)
    parser.add_argument("--ship", action="store_true", help="make seed 0 the shipped policy")
    arguments = parser.parse_args()
    runs, scores, training, levels = arguments.runs, [], [], {}
    figure, grid = plt.subplots(4, 3, figsize=(12, 11), layout="constrained")
    panels = iter(grid.flat)
    for env_id in ENTRIES:
        options, folder = load_recipe(env_id)["env"], runs / "scores" / env_id
        made, results = train_and_score(runs, env_id, env_id, {})
        if arguments.ship:
            shutil.copyfile(made[0].folder / POLICY_FILE, WEIGHTS / f"{env_id}.npz")
        blind_name, blind = best_blind(folder, env_id, options)
        random, expert = (
            scored(folder / f"{agent}.json", agent, env_id, **options)
            for agent in ("random", "expert")
        )
        rows = {"random": random, blind_name: blind, "expert": expert, "**PPO**": results[0]}
        title = " ".join([f"`{env_id}`", *map(str, options.values())])
        scores += [[title * (name == "random"), name, *cells(rows[name])] for name in rows]
        covered = (mean(results[0]) - mean(blind)) / (mean(expert) - mean(blind))
        training.append([*training_row(title, made, results), f"{covered:.0%}"])
        levels[env_id] = {"expert": mean(expert), "best blind": mean(blind)}
        draw(next(panels), title.replace("`", ""), {"PPO": made}, levels[env_id])

    others = {name: train_and_score(runs, name, *how) for name, how in OTHERS.items()}
    forward = scored(runs / "scores/JB-Ice-v0" / f"{HOLD_FORWARD}.json", HOLD_FORWARD, "JB-Ice-v0")
    on_ice = {"expert": levels["JB-Ice-v0"]["expert"], "holding forward": mean(forward)}
    draw(next(panels), "DQN on JB-Ice-v0", {"DQN": others["dqn"][0]}, on_ice)
    draw(next(panels), "Pixels on JB-Ice-v0", {"PPO": others["pixels"][0]}, on_ice)
    compared = {name: others[name][0] for name in ("curriculum", "uniform")}
    draw(next(panels), "Curriculum on JB-Random-v0", compared, levels["JB-Random-v0"])
    figure.supxlabel("million steps")
    figure.supylabel("mean return of the last 100 training episodes")
    figure.savefig(ROOT / "docs/media/learning-curves.png", dpi=90)

    of_runs = ["Steps", "CPU minutes", "Return by seed", "Success % by seed"]
    page = ROOT / "docs/baselines.md"
    text = fill(
        page,
        scores=table(["Id", "Agent", "Return", "Success %", "Falls", "Seconds"], scores),
        training=table(["Id", *of_runs, "Way to the expert"], training),
        others=table(
            ["Recipe", *of_runs],
            [training_row(f"{name} on `{OTHERS[name][0]}`", *others[name]) for name in OTHERS],
        )
        + f"\n\nHolding forward on `JB-Ice-v0` returns {mean(forward):.1f}.",
        machine=f"Measured on {describe_machine()}, with one thread a run and no GPU.",
    )
    page.write_text(text)


if __name__ == "__main__":
    main()
