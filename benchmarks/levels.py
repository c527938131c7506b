"""Measure JumpyBall's level tools: the solver, the expert and the difficulty score.

    python benchmarks/levels.py [--policy runs/my-generalist]

The policy is a PPO agent trained on JB-Random-v0, by default the shipped one. The results go to
notebooks/results/difficulty.json. It takes about five minutes of CPU.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr

import jb_agents
import jb_env
from jb_env.core.files import write_bytes
from jb_env.core.level import shipped
from jb_env.games.jumpyball import Level, generate_level, load_level, measure_difficulty, solve
from jb_env.games.jumpyball.rules import row_under
from jb_env.games.jumpyball.state import MAX_ROWS, THEMES

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from other_generator import other_level  # noqa: E402

FIRST_SEED = 5_000_000
SETTINGS = (0, 0.25, 0.5, 0.75, 1)
EXPERT_EPISODES, PPO_EPISODES = 200, 32


def shipped_levels() -> list[Level]:
    return [load_level(shipped(f"jumpyball/{theme}.bmp")) for theme in THEMES]


def timed(function: Any, level: Level) -> tuple[Any, float]:
    start = time.process_time()
    return function(level), time.process_time() - start


def check_routes(levels: list[Level]) -> dict[str, Any]:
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
    return {
        "levels": len(levels),
        "replayed_without_a_fall": int(won.sum()),
        "mean_route_seconds": np.mean([each.seconds for each in solutions]),
        "mean_cpu_seconds": np.mean(seconds),
        "most_cpu_seconds": max(seconds),
    }


def check_expert(env_id: str) -> dict[str, float]:
    envs = jb_env.make_vec(env_id, num_envs=EXPERT_EPISODES // 10)
    metrics = jb_agents.evaluate(jb_agents.load("expert", envs), envs, EXPERT_EPISODES).metrics
    return {name: metrics[name].mean for name in ("success", "return", "falls", "time")}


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


def summarize(rows: list[dict[str, Any]]) -> dict[str, Any]:
    groups = {
        "all 100": [row for row in rows if row["source"] in ("generated", "other")],
        "generated": [row for row in rows if row["source"] == "generated"],
        "other": [row for row in rows if row["source"] == "other"],
        "difficulty 0.5": [row for row in rows if row["difficulty"] == 0.5],
    }
    return {
        "groups": {
            name: {
                "levels": len(group),
                "spearman": spearmanr([(row["score"], row["ppo_falls"]) for row in group])[0],
                "ppo_success": np.mean([row["ppo_success"] for row in group]),
            }
            for name, group in groups.items()
        },
        "median_score_by_difficulty": {
            setting: np.median([row["score"] for row in rows if row["difficulty"] == setting])
            for setting in SETTINGS
        },
        "shipped_scores": {row["name"]: row["score"] for row in rows if row["source"] == "shipped"},
        "most_cpu_seconds": max(row["cpu_seconds"] for row in rows),
    }


def rounded(value: Any) -> Any:
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--policy", default="ppo", help="a run folder, .npz or SB3 .zip")
    parser.add_argument("--out", type=Path, default=ROOT / "notebooks/results/difficulty.json")
    arguments = parser.parse_args()

    warm_up = Level(np.ones((16, 16)))  # Compilation is not timed.
    solve(warm_up), measure_difficulty(warm_up)
    rows = score_levels(arguments.policy)
    generated = [generate_level(FIRST_SEED + k, k / 999) for k in range(1000)]
    summary = {
        "routes": {
            "generated": check_routes(generated),
            "other": check_routes([other_level(FIRST_SEED + k) for k in range(100)]),
            "shipped": check_routes(shipped_levels()),
        },
        "expert": {name: check_expert(f"JB-{name.title()}-v0") for name in (*THEMES, "random")},
        "difficulty": summarize(rows),
    }
    text = json.dumps(rounded(summary), indent=1)
    print(text)
    lines = ",\n".join(json.dumps(rounded(row)) for row in rows)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(arguments.out, f'{{"summary": {text},\n"levels": [\n{lines}\n]}}\n'.encode())


if __name__ == "__main__":
    main()
