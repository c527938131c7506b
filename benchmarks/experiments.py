"""What the scripts that train share: runs and scores that are made once and then reused."""

import argparse
import json
import re
from pathlib import Path

import numpy as np

import jb_agents
import jb_env
from jb_agents.runs.run import Run
from jb_env.core.settings import check_settings
from jb_env.util import files

ROOT = Path(__file__).parents[1]
EPISODES = 200
VALIDATION_SEED = 4_000_000  # The shipped policies are chosen on these episodes, not the test's.


def command_line(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--runs", type=Path, default=Path("runs/baselines"), help="where runs and scores are kept"
    )
    return parser


def trained(folder, env_id, seeds=1, **arguments):
    """A finished run for each seed. What `folder` holds already is kept, or else resumed."""
    jb_agents.train(env_id, seeds=seeds, folder=folder, resume=folder.exists(), **arguments)
    return sorted((Run.open(each) for each in folder.glob("seed-*")), key=lambda run: run.seed)


def interval_cell(value, low, high, form):
    """A table's cell, without the interval if there is none or it rounds to the value."""
    texts = [format(each, form) for each in (value, low, high) if np.isfinite(each)]
    return texts[0] if len(set(texts)) == 1 else "{} ({} to {})".format(*texts)


def with_interval(row, digits, factor=1, key="mean"):
    """A table's cell for the mean or the difference in a row of `jb_agents.compare`."""
    stem, sign = ("", "") if key == "mean" else (f"{key}_", "+")
    numbers = np.array([row[name] for name in (key, f"{stem}low", f"{stem}high")], float)
    return interval_cell(*factor * numbers, f"{sign}z.{digits}f")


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
