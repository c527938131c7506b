"""Test hardness, its places and the search for a hardness, and train the shipped panels.

It keeps runs and results so that it can be stopped and started again, and rewrites the tables of
docs/level-results.md. It takes about half an hour of CPU.
"""

import itertools
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from experiments import ROOT, command_line, fill, interval_cell, table
from hardness_agents import (
    AGENTS,
    DIFFICULTY,
    SPLITS,
    generator,
    kept,
    levels_of,
    lives_lost,
    together,
)

import jb_agents
from jb_agents.studies import learning
from jb_agents.studies.hardness import measure_hardness
from jb_agents.studies.panels import SHIPPED, save_panel
from jb_agents.studies.plots import spearman
from jb_agents.studies.prepared_level import prepare
from jb_agents.studies.search import search
from jb_env.games.jumpyball import Level
from jb_env.util.machine import describe_machine

EDITION = 1  # of the shipped panels; raise it whenever they are trained again
RANGED, SEARCHED, PLANTED = (2**31 + 1000 * n for n in (4, 3, 7))
SETTINGS, RANGE_LEVELS, TIMED_LEVELS = (0, 0.25, 0.5, 0.75, 1), 10, 8
FIRST_PLANTED = 500  # The first 50 served to improve the places.
# The time to find one level is mostly luck, so a close race needs many.
SEARCHES = {"jumpyball": 12, "mario_bros": 4, "megamania": 4, "minesweeper": 40}
TARGETS = {"jumpyball": 0.55, "mario_bros": 0.45, "megamania": 0.3, "minesweeper": 0.5}


def ship(game):
    """The weights are rounded to half precision, so that they compress to about half."""
    players = learning.train_players(prepare(generator(game)(0)), {}, progress=True)
    rounded = [
        each._replace(arrays={k: np.float32(np.float16(v)) for k, v in each.arrays.items()})
        for each in players
    ]
    for old in (SHIPPED / game).glob("*"):
        old.unlink()
    save_panel(SHIPPED / game, f"{game}-{EDITION}", rounded)
    for path in (SHIPPED / game).glob("*.npz"):
        with zipfile.ZipFile(path) as plain:
            members = {name: plain.read(name) for name in plain.namelist()}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, data in members.items():
                packed.writestr(name, data)


def with_interval(statistic, count, digits=2):
    """A statistic of some levels' indices, with the bootstrap's interval over the levels."""
    draws = np.random.default_rng(0).integers(count, size=(1000, count))
    low, high = np.nanquantile(list(map(statistic, draws)), [0.025, 0.975])
    return interval_cell(statistic(np.arange(count)), low, high, f".{digits}f")


def predicts(game, runs):
    levels = levels_of(game, "report")
    losses = np.array([lives_lost(game, name, "report", runs).mean(1) for name in AGENTS[game]])
    target = together(losses)
    hardness = np.array([measure_hardness(level).value for level in levels])
    rows = [prepare(level).analyst.features(level) for level in levels]
    features = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    best = max(features, key=lambda name: np.nan_to_num(abs(spearman(features[name], target))))
    feature = features[best] * np.sign(spearman(features[best], target))

    def cell(values, baseline=None, digits=2):
        def statistic(at):
            other = 0 if baseline is None else spearman(baseline[at], target[at])
            return spearman(values[at], target[at]) - other

        return with_interval(statistic, len(levels), digits)

    def agreement(at):
        """Between halves of the agents, stepped up to all of them by Spearman and Brown's rule."""
        halves = [list(each) for each in itertools.combinations(range(len(losses)), 3)][:10]
        half = np.mean(
            [
                spearman(together(losses[h])[at], together(np.delete(losses, h, 0))[at])
                for h in halves
            ]
        )
        return 2 * half / (1 + half)

    each_agent = [spearman(hardness, own) for own in losses]
    return [
        cell(hardness, digits=3),
        f"{cell(feature)}, `{best}`",
        cell(hardness, feature),
        with_interval(agreement, len(levels)),
        f"{min(each_agent):.2f} to {max(each_agent):.2f}",
    ]


def ranged(game):
    """The mean hardness at each setting, and how often an interval holds a long measurement."""
    make, means = generator(game), []
    for setting in SETTINGS:
        levels = [make(RANGED + n, setting) for n in range(RANGE_LEVELS)]
        means.append(np.mean([measure_hardness(each, effort=0.1).value for each in levels]))
    covered = 0
    for setting in (0.25, 0.5, 0.75, 1):
        level = make(RANGED, setting)
        results = [measure_hardness(level, seed, explain=False) for seed in range(10)]
        values = np.array([each.value for each in results])
        for at, each in enumerate(results):
            covered += each.interval[0] <= np.delete(values, at).mean() <= each.interval[1]
    return [*(f"{each:.2f}" for each in means), f"{covered} of 40"]


def timed(game):
    make, count = generator(game), SEARCHES[game]
    measure_hardness(make(0, 1), effort=0.05)  # With a failure, so that every kernel is loaded.
    start = time.process_time()
    for seed in SPLITS["choice"][:TIMED_LEVELS]:
        measure_hardness(make(seed, DIFFICULTY))
    middle = time.process_time()
    found = list(itertools.islice(search(make, TARGETS[game], SEARCHED), count))
    seconds = (middle - start) / TIMED_LEVELS, (time.process_time() - middle) / count
    again = [measure_hardness(each.level, seed=2).value for each in found]
    return [
        *(f"{each:.2f}" for each in seconds),
        count,
        f"{TARGETS[game]}: {min(again):.2f} to {max(again):.2f}",
    ]


def obstacle(kind, rng):
    tiles, column = np.zeros((48, 16), np.uint8), rng.integers(4, 11)
    for row in range(len(tiles)):
        if kind == "bridge":
            tiles[row, column] = 1
        elif kind == "islands" and row % 8 >= 5:
            tiles[row, column + 3 * (row // 8 % 2) - 2 :][:2] = 1
        elif kind == "zigzag":
            tiles[row, 3 + abs(row // 2 % 16 - 8) :][:2] = 1
        elif kind == "holes":
            tiles[row, 2:14] = (np.arange(12) + row // 2 % 2 * 2) % 4 == 0
    return tiles[:16] if kind == "gap" else tiles


def planted():
    """For each kind of obstacle, how often the first place is mostly within ten rows of it."""
    found = {}
    kinds = ["bridge", "islands", "zigzag", "holes", "gap"]
    for number, kind in enumerate(kinds * 10, FIRST_PLANTED):
        rng = np.random.default_rng(number)
        easy = generator("jumpyball")(PLANTED + number, 0.1, rows=600)
        at, plaza = easy.obstacles[rng.integers(1, len(easy.obstacles))][0], np.ones((12, 16))
        tiles = obstacle(kind, rng)
        level = Level(np.vstack([easy.tiles[:at], plaza, tiles, plaza, easy.tiles[at:]]))
        first, last = next((each.rows for each in measure_hardness(level).places), (0, 0))
        near = range(at + len(plaza) - 10, at + len(plaza) + len(tiles) + 10)
        is_found = np.mean([row in near for row in range(first, last + 1)]) > 0.5
        found[kind] = found.get(kind, 0) + int(is_found)
    return found


def scaled(count):
    """The CPU seconds of a quick study of so many short levels, and the process's peak."""
    levels = [generator("jumpyball")(seed, 0.5, rows=100) for seed in range(count)]
    arguments = {"effort": 0.1, "episodes": 4, "progress": False}
    jb_agents.study(levels[0], [], **arguments)
    start = time.process_time()
    jb_agents.study(levels, [], **arguments)
    seconds = time.process_time() - start
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return [f"{count:,}", f"{seconds:.1f}", f"{peak * 1024 / 1e6:.0f}"]


def scaling():
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh_processes:
        return list(fresh_processes.map(scaled, (100, 300, 1000)))


def main():
    parser = command_line(__doc__)
    parser.add_argument("--ship", nargs="+", choices=list(AGENTS), help="only train these panels")
    arguments = parser.parse_args()
    runs = arguments.runs / "hardness"
    if arguments.ship:
        for game in arguments.ship:
            ship(game)
        return

    def rows(name, make):
        return [
            [
                prepare(generator(game)(0)).game.title,
                *kept(runs / f"{game}-{name}.json", lambda game=game: make(game)),
            ]
            for game in AGENTS
        ]

    found = kept(runs / "planted.json", planted)
    columns = ["Hardness", "Best feature", "Lead", "Agents' agreement"]
    times = ["Hardness, s", "Search, s a level", "Levels found"]
    parts = {
        "predicts": table(
            ["Game", *columns, "One agent alone"],
            rows("predicts", lambda game: predicts(game, runs)),
        ),
        "planted": table(["Obstacle", *found], [["Found, of 10", *found.values()]]),
        "range": table(
            ["Mean hardness at difficulty", *SETTINGS, "Intervals that hold"], rows("range", ranged)
        ),
        "times": table(["Game", *times, "Asked: measured again"], rows("times", timed))
        + f"\n\nThese are CPU seconds on {describe_machine()}.",
        "scale": table(
            ["Levels", "CPU seconds", "Peak memory, MB"],
            kept(runs / "scale.json", scaling),
        ),
    }
    page = ROOT / "docs/level-results.md"
    page.write_text(fill(page, **parts))


if __name__ == "__main__":
    main()
