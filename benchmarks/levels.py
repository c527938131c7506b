"""Measure JumpyBall's level tools: the solver and the difficulty score.

    python benchmarks/levels.py [--policy runs/my-generalist]

The policy is a PPO agent trained on JB-Random-v0, by default the shipped one. The results go to
docs/level-results.md. It takes about three minutes of CPU.
"""

import argparse
import sys
import time
from typing import Any

import numpy as np
from experiments import ROOT, fill, table
from scipy.stats import spearmanr

import jb_agents
import jb_env
from jb_env.gamekit.level import shipped
from jb_env.games.jumpyball import Level, generate_level, load_level, measure_difficulty, solve
from jb_env.games.jumpyball.state import THEMES
from jb_env.util.machine import describe_machine

sys.path.append(str(ROOT / "tests"))
from other_generator import other_level

FIRST_SEED = 5_000_000
SETTINGS = (0, 0.25, 0.5, 0.75, 1)
PPO_EPISODES = 32


def shipped_levels() -> list[Level]:
    return [load_level(shipped(f"jumpyball/{theme}.bmp")) for theme in THEMES]


def timed(function: Any, level: Level) -> tuple[Any, float]:
    start = time.process_time()
    return function(level), time.process_time() - start


def check_routes(levels: list[Level]) -> list[Any]:
    """Solve each level, and replay its route in the env."""
    solutions, seconds = zip(*(timed(solve, level) for level in levels), strict=True)
    actions = np.zeros((max(len(each.actions) for each in solutions), len(levels)), np.int64)
    for index, solution in enumerate(solutions):
        actions[: len(solution.actions), index] = solution.actions
    envs = jb_env.make_vec("JB-Ice-v0", num_envs=len(levels), sticky_actions=0)
    envs.reset(seed=0, options={"level": levels})
    won = np.zeros(len(levels), bool)
    for step, batch in enumerate(actions, 1):
        info = envs.step(batch)[-1]
        is_last = np.array([len(each.actions) == step for each in solutions])
        won |= is_last & info["is_success"] & (info["falls"] == 0)
    mean_route = np.mean([each.seconds for each in solutions])
    return [f"{won.sum():,} of {len(levels):,}", f"{mean_route:.1f}", f"{max(seconds):.2f}"]


def routes_table() -> str:
    groups = {
        "generated, at difficulties from 0 to 1": [
            generate_level(FIRST_SEED + k, k / 999) for k in range(1000)
        ],
        "another style": [other_level(FIRST_SEED + k) for k in range(100)],
        "shipped": shipped_levels(),
    }
    columns = ["Routes that replay without a fall", "Mean route, s", "Slowest `solve`, s"]
    return table(["Levels", *columns], [[k, *check_routes(v)] for k, v in groups.items()])


def mean_falls(agent: str, levels: list[Level]) -> list[float]:
    """The agent's falls in a greedy episode of each level."""
    count = len(levels) * PPO_EPISODES
    policy = jb_agents.load(agent, jb_env.make("JB-Random-v0"))
    envs = jb_env.make_vec("JB-Ice-v0", num_envs=count)
    obs, _ = envs.reset(seed=0, options={"level": np.repeat(levels, PPO_EPISODES).tolist()})
    playing, actions = np.ones(count, bool), np.zeros(count, np.int64)
    falls = np.zeros(count, np.int64)
    while playing.any():
        actions[playing] = policy(obs[playing])
        obs, _, terminated, truncated, info = envs.step(actions)
        falls[playing] = info["falls"][playing]
        playing &= ~(terminated | truncated)
    return falls.reshape(len(levels), -1).mean(axis=1).tolist()


def score_levels(agent: str) -> list[dict[str, Any]]:
    """The 100 levels of the comparison, 26 more of one setting, and the shipped ones."""
    settings = [("generated", SETTINGS[k % 5]) for k in range(70)] + [("one setting", 0.5)] * 26
    cases = [
        (source, setting, generate_level(FIRST_SEED + k, setting))
        for k, (source, setting) in enumerate(settings)
    ]
    cases += [("other", None, other_level(FIRST_SEED + k)) for k in range(30)]
    cases += [("shipped", None, level) for level in shipped_levels()]
    rows = []
    falls = mean_falls(agent, [level for *_, level in cases])
    for (source, setting, level), ppo_falls in zip(cases, falls, strict=True):
        result, seconds = timed(measure_difficulty, level)
        row = {"name": level.name, "source": source, "difficulty": setting, "score": result.score}
        rows.append(
            row | {"interval": result.interval, "cpu_seconds": seconds, "ppo_falls": ppo_falls}
        )
    return rows


def ranking_table(rows: list[dict[str, Any]]) -> str:
    groups = {
        "both styles": [row for row in rows if row["source"] in ("generated", "other")],
        "generated": [row for row in rows if row["source"] == "generated"],
        "another style": [row for row in rows if row["source"] == "other"],
        "generated at difficulty 0.5": [row for row in rows if row["difficulty"] == 0.5],
    }
    lines = [
        [
            name,
            len(group),
            f"{spearmanr([(row['score'], row['ppo_falls']) for row in group])[0]:.2f}",
        ]
        for name, group in groups.items()
    ]
    return table(["Unseen levels", "Count", "Spearman: score and PPO's falls"], lines)


def scores_text(rows: list[dict[str, Any]]) -> str:
    medians = [np.median([r["score"] for r in rows if r["difficulty"] == s]) for s in SETTINGS]
    own = [row for row in rows if row["source"] == "shipped"]
    parts = (
        table(["`difficulty`", *SETTINGS], [["Median score", *(f"{m:.1f}" for m in medians)]]),
        table(
            ["Shipped level", *(row["name"].title() for row in own)],
            [
                [
                    "Score",
                    *("{:.1f} ({:.1f} to {:.1f})".format(r["score"], *r["interval"]) for r in own),
                ]
            ],
        ),
        f"The slowest score took {max(row['cpu_seconds'] for row in rows):.1f} s. "
        f"Times are of one core of {describe_machine()}.",
    )
    return "\n\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--policy", default="ppo", help="a run folder, .npz or SB3 .zip")
    policy = parser.parse_args().policy

    warm_up = Level(np.ones((16, 16)))  # Compilation is not timed.
    solve(warm_up), measure_difficulty(warm_up)
    rows = score_levels(policy)
    page = ROOT / "docs/level-results.md"
    page.write_text(
        fill(page, routes=routes_table(), ranking=ranking_table(rows), scores=scores_text(rows))
    )


if __name__ == "__main__":
    main()
