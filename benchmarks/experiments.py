"""What the scripts that train share: runs and scores that are made once and then reused."""

import argparse
import json
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import jb_agents
import jb_env
from jb_agents.training.run import Run
from jb_env.core.settings import check_settings
from jb_env.util import files
from jb_env.util.machine import cores

ROOT = Path(__file__).parents[1]
EPISODES = 200


def command_line(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--runs", type=Path, default=Path("runs/baselines"), help="where runs and scores are kept"
    )
    parser.add_argument("--jobs", type=int, default=cores(), help="how many trainings at a time")
    return parser


def in_processes(job, items, count):
    with ProcessPoolExecutor(count) as pool:
        return list(pool.map(job, items))


def trained(folder, env_id, seed, **arguments):
    """A finished run: the one in `folder`, resumed if it was stopped, or else a new one."""
    if not folder.exists():
        jb_agents.train(env_id, seed=seed, folder=folder, progress=False, **arguments)
    elif (run := Run.open(folder)).progress["steps"] < run.recipe.steps:
        jb_agents.train(env_id, folder=folder, resume=True, progress=False)
    return Run.open(folder)


def scored(path, agent, env_id, episodes=EPISODES, **options):
    """The episodes of an agent, or of a constant action, under the evaluation protocol."""
    if not path.exists():
        envs = jb_env.make_vec(env_id, min(episodes, 100), **options)
        if isinstance(agent, int):
            evaluation = jb_agents.evaluate(lambda _: np.full(envs.num_envs, agent), envs, episodes)
        else:
            evaluation = jb_agents.evaluate(jb_agents.load(agent, envs), envs, episodes)
        files.write_bytes(path, json.dumps(evaluation.episodes).encode())
    return json.loads(path.read_text())


def mean(episodes, key="return"):
    return np.mean([episode[key] for episode in episodes])


def best_blind(folder, env_id, options, episodes=EPISODES):
    """The name and episodes of the best constant action, or of random play if that is better."""
    names = check_settings(env_id, options).game.action_names
    agents = {"random": "random"} | {f"always {name}": n for n, name in enumerate(names)}
    results = {
        name: scored(folder / f"{agent}.json", agent, env_id, episodes, **options)
        for name, agent in agents.items()
    }
    return max(results.items(), key=lambda item: mean(item[1]))


def table(columns, rows):
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def fill(page, **parts):
    """Replace what stands between <!-- name --> and <!-- /name --> in a page of the docs."""
    text = page.read_text()
    for name, content in parts.items():
        before, _, after = re.split(f"<!-- /?{name} -->", text)
        text = f"{before}<!-- {name} -->\n{content}\n<!-- /{name} -->{after}"
    return text
