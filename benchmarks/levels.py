"""Check JumpyBall's solver, and that generated stages and maps can be won and need skill.

The results go to docs/level-results.md. It takes about three minutes of CPU.
"""

import sys
import time
from typing import Any

import numpy as np
from experiments import ROOT, fill, table
from hardness_agents import generator

import jb_env
from jb_agents.studies.blind import blind_policies, play_blind
from jb_agents.studies.episodes import wins
from jb_agents.studies.players import play_expert
from jb_agents.studies.prepared_level import prepare
from jb_env.gamekit.level import shipped
from jb_env.games.jumpyball import Level, generate_level, load_level, solve
from jb_env.games.jumpyball.state import THEMES
from jb_env.util.stats import wilson

sys.path.append(str(ROOT / "tests"))
from other_generator import other_level

FIRST_SEED = 5_000_000
SCREENED, POOL, BLIND_GAMES = 2**31 + 2000, 200, 3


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


def rate(successes: int, count: int) -> str:
    return "{:.1f}% ({:.1f} to {:.1f})".format(*(100 * each for each in wilson(successes, count)))


def pool_row(game: str) -> list[str]:
    """One game of the expert on each level; from difficulty 0.5 up, three of each blind policy."""
    expert, blind = 0, []
    for number in range(POOL):
        prepared = prepare(generator(game)(SCREENED + number, number / (POOL - 1)))
        expert += wins(play_expert(prepared, range(number, number + 1)))
        policies = blind_policies(prepared)
        if number >= POOL / 2:
            actions = np.repeat(list(policies.values()), BLIND_GAMES).tolist()
            seeds = range(100 * number, 100 * number + len(actions))
            won = [each.success for each in play_blind(prepared, actions, seeds, explain=False)]
            blind.append(np.reshape(won, (-1, BLIND_GAMES)).sum(axis=1))
    totals = np.sum(blind, axis=0)
    best = f"{rate(totals.max(), BLIND_GAMES * len(blind))}, {list(policies)[totals.argmax()]}"
    return [prepared.game.title, rate(expert, POOL), best]


def main() -> None:
    solve(Level(np.ones((16, 16))))  # Compilation is not timed.
    rows = [pool_row(game) for game in ("mario_bros", "megamania")]
    pools = table(["Game", "Expert's wins", "Best blind policy's wins"], rows)
    page = ROOT / "docs/level-results.md"
    page.write_text(fill(page, routes=routes_table(), pools=pools))


if __name__ == "__main__":
    main()
