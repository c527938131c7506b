"""Score the experts and shipped policies of three games on each level, for docs/game-results.md.

Given the names of games, it rewrites only their tables.
Given level files, it prints their table instead.
"""

import sys
import tempfile
from pathlib import Path

from experiments import ROOT, fill, interval_cell, mean, scored, table

from jb_agents.studies.blind import RANDOM, blind_policies
from jb_agents.studies.prepared_level import prepare, read_levels
from jb_env.gamekit.level import shipped
from jb_env.gamekit.registry import entry_for_level
from jb_env.games.minesweeper.state import PRESETS
from jb_env.util.stats import wilson

EPISODES, BOARDS = 100, 2000
GAMES = ("mario-bros", "megamania", "minesweeper")
COLUMNS = ["Expert's wins, %", "Expert's return", "PPO's wins, %", "PPO's return"]


def played(agent, env_id, episodes, **options):
    with tempfile.TemporaryDirectory() as folder:
        return scored(Path(folder) / "scores.json", agent, env_id, episodes, **options)


def wins(episodes):
    rate = wilson(sum(episode["success"] for episode in episodes), len(episodes))
    digits = int(len(episodes) > 100)
    return interval_cell(*(100 * each for each in rate), f".{digits}f")


def cells(env_id, episodes, **options):
    for agent in ("expert", "ppo"):
        results = played(agent, env_id, episodes, **options)
        yield from (wins(results), f"{mean(results):.2f}")


def blind_cell(env_id, path):
    results = {
        name: played("random" if action == RANDOM else action, env_id, EPISODES, level=path)
        for name, action in blind_policies(prepare(read_levels(path)[0])).items()
    }
    best = max(results, key=lambda name: mean(results[name], "success"))
    return wins(results[best]) + (f", {best}" if mean(results[best], "success") else "")


def levels_table(paths):
    rows = []
    for path in paths:
        env_id = entry_for_level(path).env_id
        name = "all, in order" if path.is_dir() else f"`{path.stem}`"
        rows.append([name, *cells(env_id, EPISODES, level=path), blind_cell(env_id, path)])
    return table(["Level", *COLUMNS, "Best blind wins, %"], rows)


def presets_table():
    rows = [
        [f"`{preset}`", *cells("JB-Minesweeper-v0", BOARDS, preset=preset, first_click="safe")]
        for preset in PRESETS
    ]
    return table(["Preset", *COLUMNS], rows)


def game_table(name):
    if name == "minesweeper":
        return presets_table()
    folder = shipped(name.replace("-", "_"))
    return levels_table([*sorted(folder.glob("*.txt")), folder])


def main():
    words = sys.argv[1:] or GAMES
    if not set(words) <= set(GAMES):
        print(levels_table([Path(word) for word in words]))
        return
    for name in words:
        page, scores = ROOT / "docs/game-results.md", game_table(name)
        page.write_text(fill(page, **{name: scores}))


if __name__ == "__main__":
    main()
