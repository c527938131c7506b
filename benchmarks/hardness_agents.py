"""The agents whose failures hardness is to predict. None shares a training run with a panel."""

import importlib
import json

import numpy as np

import jb_agents
from jb_agents.studies.episodes import seeds_for
from jb_agents.studies.players import play_agent, read_agents
from jb_env.util.files import write_bytes

IDS = {
    "jumpyball": "JB-Random-v0",
    "mario_bros": "JB-MarioBros-v0",
    "megamania": "JB-Megamania-v0",
    "minesweeper": "JB-Minesweeper-v0",
}
POOL, POOL_SEED, FIRST_SEED = 300, 500_000, 100
# The method was chosen on the first levels, and the manual reports the second. No agent and no
# panel trains on either.
SPLITS = {"choice": range(2**31 + 5000, 2**31 + 5040), "report": range(2**31 + 6000, 2**31 + 6060)}
DIFFICULTY = 0.6
LIVES = {"jumpyball": 5, "mario_bros": 3, "megamania": 3, "minesweeper": 1}
EPISODES = {"jumpyball": 128, "mario_bros": 64, "megamania": 128, "minesweeper": 48}
OPTIONS = {"jumpyball": {"lives": 5, "patience": 200}, "mario_bros": {"max_episode_steps": 2500}}


def fast(steps, net_arch, **options):
    return {"learner": "fast", "steps": steps, "settings": {"net_arch": net_arch}, **options}


def of_six_kinds(sb3, dqn, small, large, quick, sticky):
    """The agents of a game in real time, from the thousands of steps for which each trains."""
    return {
        "sb3": {"learner": "sb3", "steps": 1000 * sb3},
        "dqn": {"learner": "dqn", "steps": 1000 * dqn},
        "small": fast(1000 * small, [48, 48]),
        "large": fast(1000 * large, [128, 128]),
        "quick": fast(1000 * quick, [64, 64], frame_skip=3),
        "sticky": fast(1000 * sticky, [96, 96], sticky_actions=0.25),
    }


# The arguments of each one's training. "expert" is the scripted player, which needs none.
AGENTS = {
    "jumpyball": of_six_kinds(4000, 2000, 3000, 6000, 5000, 4000),
    "mario_bros": of_six_kinds(4000, 2000, 4000, 8000, 6000, 5000),
    "megamania": of_six_kinds(1000, 700, 700, 2000, 1500, 1000),
    "minesweeper": {
        "sb3": {"learner": "sb3", "steps": 400_000},
        "expert": None,
        "small": fast(200_000, [12] * 4),
        "large": fast(500_000, [16] * 8),
        "wide": fast(300_000, [24] * 4),
        "deep": fast(300_000, [12] * 6),
    },
}


def generator(game):
    return importlib.import_module(f"jb_env.games.{game}").generate_level


def agent_for(game, name, runs):
    """A finished run, which is trained if `runs` does not have it yet."""
    arguments, folder = AGENTS[game][name], runs / f"{game}-{name}"
    if arguments is None:
        return name
    if not (folder / "done").exists():
        seed = FIRST_SEED + list(AGENTS[game]).index(name)
        if game in ("mario_bros", "megamania"):
            first = POOL_SEED + POOL * seed
            pool = [generator(game)(first + k, k / (POOL - 1)) for k in range(POOL)]
            arguments = arguments | {"level": pool, "level_order": "random"}
        jb_agents.train(
            IDS[game], seed=seed, folder=folder, resume=folder.exists(), progress=False, **arguments
        )
        (folder / "done").touch()
    return folder


def kept(path, make):
    """What `make` returns, which is stored so that a later start need not make it again."""
    if not path.exists():
        write_bytes(path, json.dumps(make()).encode())
    return json.loads(path.read_text())


def levels_of(game, split):
    return [generator(game)(seed, DIFFICULTY) for seed in SPLITS[split]]


def lives_lost(game, name, split, runs):
    """For each level, the lives that an agent loses in each greedy episode. A loss costs all."""

    def play():
        levels, seeds = levels_of(game, split), seeds_for(0, "play", EPISODES[game])
        (agent,) = read_agents(agent_for(game, name, runs), levels[0], OPTIONS.get(game, {}))
        played = (play_agent(agent, level, seeds, deterministic=True) for level in levels)
        return [[len(e.failures) if e.success else LIVES[game] for e in own] for own in played]

    return np.array(kept(runs / f"{game}-{name}-{split}.json", play))


def together(losses):
    """The mean of the agents' standard scores, from (agents, levels), so that each has one vote."""
    centred = losses - losses.mean(axis=1, keepdims=True)
    return (centred / np.maximum(losses.std(axis=1, keepdims=True), 1e-9)).mean(axis=0)
