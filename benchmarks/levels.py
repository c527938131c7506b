"""Measure JumpyBall's level tools: the solver and the difficulty score.

    python benchmarks/levels.py [--policy runs/my-generalist]

The policy is a PPO agent trained on JB-Random-v0, by default the shipped one. The results go to
docs/difficulty.md and notebooks/results/difficulty.json. It takes about three minutes of CPU.
"""

import argparse
import json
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
from jb_env.games.jumpyball.rules import row_under
from jb_env.games.jumpyball.state import MAX_ROWS, THEMES
from jb_env.util.files import write_bytes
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


def play_ppo(agent: str, levels: list[Level]) -> list[dict[str, Any]]:
    """The agent's greedy results on each level, and how often it falls in each ten rows."""
    count = len(levels) * PPO_EPISODES
    policy = jb_agents.load(agent, jb_env.make("JB-Random-v0"))
    envs = jb_env.make_vec("JB-Ice-v0", num_envs=count)
    obs, _ = envs.reset(seed=0, options={"level": np.repeat(levels, PPO_EPISODES).tolist()})
    playing, actions = np.ones(count, bool), np.zeros(count, np.int64)
    won, places = np.zeros(count, bool), np.zeros((count, MAX_ROWS // 10), np.int64)
    falls = np.zeros(count, np.int64)
    while playing.any():
        actions[playing] = policy(obs[playing])
        obs, _, terminated, truncated, info = envs.step(actions)
        fallen = np.flatnonzero(playing & (info["falls"] > falls))
        if len(fallen):
            for env, row in zip(fallen, envs.unwrapped.state["row"][fallen], strict=True):
                places[env, min(row_under(row), MAX_ROWS - 1) // 10] += 1
            falls[fallen] += 1
        won |= playing & info["is_success"]
        playing &= ~(terminated | truncated)
    return [
        {"ppo_falls": each.sum(), "ppo_success": share, "ppo_falls_by_ten_rows": each.tolist()}
        for each, share in zip(
            places.reshape(len(levels), PPO_EPISODES, -1).mean(axis=1),
            won.reshape(len(levels), -1).mean(axis=1),
            strict=True,
        )
    ]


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
    for (source, setting, level), ppo in zip(
        cases, play_ppo(agent, [level for *_, level in cases]), strict=True
    ):
        result, seconds = timed(measure_difficulty, level)
        row = {"name": level.name, "source": source, "difficulty": setting, "score": result.score}
        row |= {"interval": result.interval, "cpu_seconds": seconds, "features": result.features}
        if source == "shipped":
            row["falls_by_ten_rows"] = (
                result.heat.reshape(-1, 160).sum(axis=1) / result.episodes
            ).tolist()
        else:
            del ppo["ppo_falls_by_ten_rows"]
        rows.append(row | ppo)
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
            f"{np.mean([row['ppo_success'] for row in group]):.1%}",
        ]
        for name, group in groups.items()
    ]
    return table(
        ["Unseen levels", "Count", "Spearman: score and PPO's falls", "PPO finishes"], lines
    )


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


def rounded(value: Any) -> Any:
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--policy", default="ppo", help="a run folder, .npz or SB3 .zip")
    policy = parser.parse_args().policy

    warm_up = Level(np.ones((16, 16)))  # Compilation is not timed.
    solve(warm_up), measure_difficulty(warm_up)
    rows = score_levels(policy)
    lines = ",\n".join(json.dumps(rounded(row)) for row in rows)
    write_bytes(
        ROOT / "notebooks/results/difficulty.json", f'{{"levels": [\n{lines}\n]}}\n'.encode()
    )
    page = ROOT / "docs/difficulty.md"
    page.write_text(
        fill(page, routes=routes_table(), ranking=ranking_table(rows), scores=scores_text(rows))
    )


if __name__ == "__main__":
    main()
