"""Score the three classics' experts and shipped policies on each level, for their pages.

Given level files, it prints their table instead.
"""

import sys
import tempfile
from pathlib import Path

from experiments import ROOT, best_blind, fill, mean, scored, table

from jb_env.cli.target import entry_for_level
from jb_env.gamekit.level import shipped
from jb_env.games.minesweeper.state import PRESETS
from jb_env.util.stats import estimate

EPISODES, BOARDS = 100, 2000
COLUMNS = ["Expert's wins", "Expert's return", "PPO's wins", "PPO's return"]


def cells(env_id, episodes, **options):
    for agent in ("expert", "ppo"):
        with tempfile.TemporaryDirectory() as folder:
            results = scored(Path(folder) / "scores.json", agent, env_id, episodes, **options)
        wins = estimate([100 * episode["success"] for episode in results])
        yield "{:.1f}% ({:.1f} to {:.1f})".format(*wins) if episodes > 100 else f"{wins.mean:.0f}%"
        yield f"{mean(results):.2f}"


def levels_table(paths):
    rows = []
    for path in paths:
        env_id = entry_for_level(path).env_id
        with tempfile.TemporaryDirectory() as folder:
            blind = mean(best_blind(Path(folder), env_id, {"level": path}, EPISODES)[1])
        name = "the whole run" if path.is_dir() else f"`{path.stem}`"
        rows.append([name, *cells(env_id, EPISODES, level=path), f"{blind:.2f}"])
    return table(["Level", *COLUMNS, "Best blind return"], rows)


def presets_table():
    rows = [
        [f"`{preset}`", *cells("JB-Minesweeper-v0", BOARDS, preset=preset, first_click="safe")]
        for preset in PRESETS
    ]
    return table(["Preset", *COLUMNS], rows)


def main():
    if paths := [Path(word) for word in sys.argv[1:]]:
        print(levels_table(paths))
        return
    tables = {"minesweeper": presets_table()}
    for name in ("mario-bros", "megamania"):
        folder = shipped(name.replace("-", "_"))
        tables[name] = levels_table([*sorted(folder.glob("*.txt")), folder])
    for name, scores in tables.items():
        page = ROOT / f"docs/{name}.md"
        page.write_text(fill(page, scores=scores))


if __name__ == "__main__":
    main()
