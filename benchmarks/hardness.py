"""Test hardness, the generators and the search for a hardness, in all four games.

It trains an agent for each game, keeps runs and results so that it can be stopped and started
again, and rewrites the tables of docs/level-results.md. It takes about an hour of CPU.
"""

import functools
import importlib
import itertools
import json
import time

import numpy as np
from experiments import ROOT, command_line, fill, table, trained

import jb_agents
from jb_agents.studies.blind import blind_policies, play_blind
from jb_agents.studies.episodes import seeds_for, wins
from jb_agents.studies.hardness import NoisyExpert, measure_hardness
from jb_agents.studies.players import play_agent, read_agents
from jb_agents.studies.plots import spearman
from jb_agents.studies.prepared_level import prepare
from jb_agents.studies.search import search
from jb_env.util.files import write_bytes
from jb_env.util.machine import describe_machine
from jb_env.util.stats import wilson

TITLES = {
    "jumpyball": "JumpyBall",
    "mario_bros": "Mario Bros.",
    "megamania": "Megamania",
    "minesweeper": "Minesweeper",
}
SETTINGS = (0, 0.25, 0.5, 0.75, 1)
# No agent trains on these seeds, and hardness was not developed on them.
RANKED, SCREENED, SEARCHED, RANGED = (2**31 + 1000 * n for n in range(1, 5))
LEVELS, EPISODES, POOL, BLIND_GAMES, SEARCHES = 60, 40, 200, 3, 10
# Every fall is counted, and a stage that is not cleared in 100 s is lost.
AGENT_OPTIONS = {"jumpyball": {"lives": None}, "mario_bros": {"max_episode_steps": 1500}}
EFFORTS = {"jumpyball": 0.25, "mario_bros": 1, "megamania": 0.3, "minesweeper": 0.25}
TARGETS = {"jumpyball": 0.55, "mario_bros": 0.35, "megamania": 0.4, "minesweeper": 0.5}


def generator(game):
    return importlib.import_module(f"jb_env.games.{game}").generate_level


def agent_for(game, runs):
    folder, common = runs / game, {"fast": True}
    if game == "minesweeper":
        return trained(folder, "JB-Minesweeper-v0")[0].folder
    if game == "jumpyball":
        return trained(folder, "JB-Random-v0", steps=6_000_000, **common)[0].folder
    if not folder.exists():
        pool = [generator(game)(seed, seed / (POOL - 1)) for seed in range(POOL)]
        common |= {"level": pool, "level_order": "random"}
    env_id, steps = {"mario_bros": ("JB-MarioBros-v0", 10), "megamania": ("JB-Megamania-v0", 2)}[
        game
    ]
    return trained(folder, env_id, steps=steps * 1_000_000, **common)[0].folder


def kept(path, rows, count):
    """The first rows of `rows(done)`, which goes on from those that an earlier start stored."""
    done = json.loads(path.read_text()) if path.exists() else []
    for row in itertools.islice(rows(done), max(count - len(done), 0)):
        done.append(row)
        write_bytes(path, json.dumps(done).encode())
    return done[:count]


def ranked_levels(game, runs, done):
    """Hardness, features, and the lives lost by an agent that draws its actions as in training."""
    prepared = prepare(generator(game)(0, 0))
    (agent,) = read_agents(agent_for(game, runs), prepared.level, AGENT_OPTIONS.get(game, {}))
    for number in itertools.count(len(done)):
        setting = SETTINGS[number % len(SETTINGS)]
        level = generator(game)(RANKED + number, setting)
        episodes = play_agent(agent, level, seeds_for(0, "play", EPISODES), deterministic=False)
        features = prepared.analyst.features(level)
        yield features | {
            "features": list(features),
            "difficulty": setting,
            "hardness": measure_hardness(level, effort=EFFORTS[game]).value,
            "agent_failures": np.mean([len(each.failures) for each in episodes]),
        }


def ranged_levels(game, runs, done):
    """Hardness from one game at each noise level, as a mean over many levels needs no more."""
    for number in itertools.count(len(done)):
        level = generator(game)(RANGED + number, SETTINGS[number % len(SETTINGS)])
        yield measure_hardness(level, number, effort=0.01).value


def timed_levels(game, runs, done):
    """The CPU seconds of a whole study of one level, with the defaults."""
    jb_agents.study(generator(game)(0, 0), effort=0.01, progress=False)  # Compilation is not timed.
    for setting in (0.5, 1)[len(done) :]:
        level, start = generator(game)(RANKED, setting), time.process_time()
        jb_agents.study(level, progress=False)
        yield time.process_time() - start


def screened_levels(game, runs, done):
    """One game of the expert on each level; from difficulty 0.5 up, three of each blind policy."""
    for number in range(len(done), POOL):
        prepared = prepare(generator(game)(SCREENED + number, number / (POOL - 1)))
        row = {"expert": wins(NoisyExpert(prepared).play(range(number, number + 1)))}
        if number >= POOL / 2:
            policies = blind_policies(prepared)
            actions = np.repeat(list(policies.values()), BLIND_GAMES).tolist()
            seeds = range(100 * number, 100 * number + len(actions))
            won = [each.success for each in play_blind(prepared, actions, seeds, explain=False)]
            totals = np.reshape(won, (-1, BLIND_GAMES)).sum(axis=1).tolist()
            row["blind"] = dict(zip(policies, totals, strict=True))
        yield row


def searched_levels(game, runs, done):
    first, start = done[-1]["seed"] + 1 if done else SEARCHED, time.process_time()
    for found in search(generator(game), TARGETS[game], first):
        seconds = time.process_time() - start
        again = measure_hardness(found.level, seed=1).value
        yield {"seed": found.seed, "again": again, "seconds": seconds}
        start = time.process_time()


def within(rows, key):
    """The mean Spearman with the agent's losses over the settings, 0 where nothing varies."""
    groups = [[row for row in rows if row["difficulty"] == each] for each in SETTINGS]
    return np.mean([np.nan_to_num(overall(group, key)) for group in groups])


def overall(rows, key):
    return spearman([row[key] for row in rows], [row["agent_failures"] for row in rows])


def ranking_row(rows, correlation):
    rng = np.random.default_rng(0)
    draws = [[rows[at] for at in rng.integers(len(rows), size=len(rows))] for _ in range(1000)]
    low, high = np.nanquantile([correlation(draw, "hardness") for draw in draws], [0.025, 0.975])
    features = {name: np.nan_to_num(correlation(rows, name)) for name in rows[0]["features"]}
    best = max(features, key=lambda name: abs(features[name]))
    hardness = f"{correlation(rows, 'hardness'):.2f} ({low:.2f} to {high:.2f})"
    return [hardness, f"{features[best]:.2f} `{best}`"]


def rate(successes, count):
    return "{:.1f}% ({:.1f} to {:.1f})".format(*(100 * each for each in wilson(successes, count)))


def mean_and_margin(values):
    return f"{values.mean():.2f} ± {1.96 * values.std(ddof=1) / len(values) ** 0.5:.2f}"


def tables(ranked, ranged, timed, screened, searched):
    ranking = [
        [
            TITLES[game],
            *ranking_row(rows, overall),
            f"{overall(rows, 'difficulty'):.2f}",
            *ranking_row(rows, within),
        ]
        for game, rows in ranked.items()
    ]
    ranges = [
        [TITLES[game], *map(mean_and_margin, np.reshape(values, (-1, len(SETTINGS))).T)]
        for game, values in ranged.items()
    ]
    pools = []
    for game, rows in screened.items():
        blind = [row["blind"] for row in rows if "blind" in row]
        totals = {name: sum(each[name] for each in blind) for name in blind[0]}
        best = max(totals, key=totals.__getitem__)
        expert = rate(sum(row["expert"] for row in rows), len(rows))
        pools.append(
            [TITLES[game], expert, f"{rate(totals[best], BLIND_GAMES * len(blind))}, {best}"]
        )
    searches = [
        [
            TITLES[game],
            TARGETS[game],
            f"{sum(abs(row['again'] - TARGETS[game]) <= 0.05 for row in rows)} of {len(rows)}",
            "{:.2f} to {:.2f}".format(*np.quantile([row["again"] for row in rows], [0, 1])),
            f"{np.mean([row['seconds'] for row in rows]):.0f}",
        ]
        for game, rows in searched.items()
    ]
    return {
        "predicts": table(
            [
                "Game",
                "Hardness",
                "Best feature",
                "Generator's difficulty",
                "Hardness, at equal difficulty",
                "Best feature, at equal difficulty",
            ],
            ranking,
        ),
        "range": table(["Mean hardness at difficulty", *SETTINGS], ranges),
        "pools": (
            f"The test uses {POOL} generated stages and maps, at difficulties from 0 to 1. The "
            "expert plays each\nonce, and every blind policy plays those from 0.5 up "
            f"{BLIND_GAMES} times.\n\n"
            + table(["Game", "Expert's wins", "Best blind policy's wins"], pools)
        ),
        "search": (
            "Each level that `--hardness` found was measured again with another seed.\n\n"
            + table(["Game", "Asked for", "Within 0.05", "Measured again", "CPU s each"], searches)
        ),
        "times": (
            f"These are the CPU seconds of a default study of one level,\n"
            f"on {describe_machine()}.\n\n"
            + table(
                ["Difficulty", 0.5, 1],
                [[TITLES[game], *(f"{each:.1f}" for each in row)] for game, row in timed.items()],
            )
        ),
    }


def main():
    runs = command_line(__doc__.splitlines()[0]).parse_args().runs / "hardness"

    def each(rows, counts):
        return {
            game: kept(
                runs / f"{game}-{rows.__name__}.json", functools.partial(rows, game, runs), n
            )
            for game, n in counts.items()
        }

    ranked = each(ranked_levels, dict.fromkeys(TITLES, LEVELS))
    ranged = each(ranged_levels, dict.fromkeys(TITLES, POOL))
    screened = each(screened_levels, dict.fromkeys(["mario_bros", "megamania"], POOL))
    timed = each(timed_levels, dict.fromkeys(TITLES, 2))
    searched = each(searched_levels, dict.fromkeys(TITLES, SEARCHES))
    page = ROOT / "docs/level-results.md"
    page.write_text(fill(page, **tables(ranked, ranged, timed, screened, searched)))


if __name__ == "__main__":
    main()
