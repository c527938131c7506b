"""What the tests share."""

import contextlib
import copy
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

from jb_env.gamekit.registry import ENTRIES

TESTS = Path(__file__).parent
ROOT = TESTS.parent
FIXTURES = TESTS / "fixtures"
EXAMPLES = ROOT / "docs/examples"

IDS = list(ENTRIES)
# Ids that differ only in their level run the same code, so one of them stands for the rest.
KINDS = list({(e.game_path, e.generated): e.env_id for e in reversed(ENTRIES.values())}.values())
OBS_TYPES = ["grid", "grid_dict", "pixels"]

every_id = pytest.mark.parametrize("env_id", IDS)
# Without the ids of the Gauntlet's tracks, which only set options of these.
every_base_id = pytest.mark.parametrize("env_id", [i for i in IDS if not ENTRIES[i].base])
every_kind = pytest.mark.parametrize("env_id", KINDS)
every_obs_type = pytest.mark.parametrize("obs_type", OBS_TYPES)


def assert_same(got, expected, where="result"):
    """Equal in structure, type, dtype and value."""
    assert type(got) is type(expected), where
    if isinstance(expected, dict):
        assert got.keys() == expected.keys(), where
        for key in expected:
            assert_same(got[key], expected[key], f"{where}[{key!r}]")
    elif isinstance(expected, list | tuple) or getattr(expected, "dtype", None) == np.dtype(object):
        assert len(got) == len(expected), where
        for index, pair in enumerate(zip(got, expected, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif isinstance(expected, np.ndarray):
        assert got.dtype == expected.dtype, where
        assert np.array_equal(got, expected), where
    else:
        assert got == expected, where


def assert_dataset_replays(dataset):
    env = dataset.recover_environment()
    metadata = dataset.storage.get_episode_metadata(range(len(dataset)))
    for episode, start in zip(dataset, metadata, strict=True):
        obs, _ = env.reset(seed=int(start["seed"]), options=start.get("options"))
        results = [env.step(action) for action in episode.actions]
        assert_same(np.stack([obs, *(result[0] for result in results)]), episode.observations)
        assert [result[1] for result in results] == episode.rewards.tolist()
        assert episode.terminations[-1] != episode.truncations[-1]


def arrays_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        return [array for item in value for array in arrays_in(item)]
    return [value] if isinstance(value, np.ndarray) else []


def random_actions(env, steps, seed=0):
    """Actions for a single, vector or SB3 env."""
    count = getattr(env, "single_action_space", env.action_space).n
    shape = (steps, env.num_envs) if hasattr(env, "num_envs") else steps
    return np.random.default_rng(seed).integers(count, size=shape)


def rollout(env, steps, seed=0):
    """Copies of the results of random steps. A single env is reset as its episodes end."""
    results = []
    for action in random_actions(env, steps, seed):
        results.append(copy.deepcopy(env.step(action)))
        if not hasattr(env, "num_envs") and any(results[-1][2:4]):
            results.append(copy.deepcopy(env.reset()))
    return results


def environment(**changes):
    variables = os.environ | {"PYTHONPATH": str(TESTS)} | changes
    return {name: str(value) for name, value in variables.items() if value is not None}


def run_python(code, cwd=None, **variables):
    """The output of code in a fresh interpreter. A variable set to None is removed."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=environment(**variables),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def stop(process):
    """Ask a process to end, and then make it. JupyterLab sometimes hangs on its way out."""
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(15)
    process.kill()
    process.wait()


def shorten_gauntlet(monkeypatch, levels, transfer_episodes=1):
    """Give every track so many levels."""
    from jb_agents.gauntlet import protocol, tracks

    changes = {
        "worst": {"levels": max(levels // 10, 1)},
        "transfer": {"episodes_per_level": transfer_episodes},
    }
    for name, track in tracks.TRACKS.items():
        parts = {
            k: v._replace(**changes.get(k, {"levels": levels})) for k, v in track.parts.items()
        }
        monkeypatch.setitem(tracks.TRACKS, name, track._replace(parts=parts))
    monkeypatch.setattr(protocol, "_ENVS", 40)


def collect(ppo, steps):
    """A rollout of the fast learner's present network."""
    ppo.collector.follow(ppo.net, ppo.value_scale)
    return ppo.collector.collect(steps)
