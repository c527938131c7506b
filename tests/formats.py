"""The stored formats: how to open each, and its frozen fixtures.

Fixtures never change. When a format gets a new version, `python tests/formats.py` writes a new
folder beside the old ones; it refuses to touch one that exists. Keep only what has a new version.
The files in `games` were saved by a browser, in tests/sharing/test_in_browser.py.
"""

import json
import os
import pickle
import shutil
import tempfile
from unittest import mock

import numpy as np
from gymnasium.wrappers.vector import NormalizeReward
from kit import FIXTURES, KINDS
from tiny_learner import Bandit

import jb_agents
import jb_env
from jb_env.gamekit.registry import lookup
from jb_env.gamekit.tools.hand_play import Controls
from jb_env.games.jumpyball import generate_level
from jb_env.recording.minari_export import write_dataset
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.arcade.storage import Ranked, Settings, Storage

FORMATS = FIXTURES / "formats"


def state_of(env):
    state = env.unwrapped.state
    return {name: state[name].tolist() for name in state.dtype.names}


def go_on(env):
    """The state some steps later, which depends on all that was stored."""
    for action in range(30):
        env.unwrapped.step(action % 6)
    return state_of(env)


def outcome_of(env):
    """Each step's rewards and flags, which depend on all of an env's options."""
    env.reset(seed=1)
    shape = env.action_space.shape
    steps = [env.step(np.full(shape, 3 + step // 9 % 3)) for step in range(70)]
    return [list(env.observation_space.shape), np.array([step[1:4] for step in steps]).tolist()]


def freeze_specs(folder):
    options = {"level_seeds": range(3, 9), "lives": 1, "obs_type": "pixels", "screen_size": 16}
    envs = {
        "single.json": jb_env.make("JB-Random-v0", max_episode_steps=60, **options),
        "vector.json": jb_env.make_vec(
            "JB-Ice-v0", 3, level=generate_level(1), autoreset_mode="SameStep", lives=1
        ),
    }
    folder.mkdir()
    for name, env in envs.items():
        (folder / name).write_text(env.spec.to_json())
    expected = {name: outcome_of(env) for name, env in envs.items()}
    (folder / "expected.json").write_text(json.dumps(expected))


def freeze_dataset(folder):
    env = jb_env.make("JB-Random-v0", max_episode_steps=12)
    replays = [jb_agents.record(jb_agents.load("expert", env), env, seed) for seed in range(2)]
    with mock.patch.dict(os.environ, MINARI_DATASETS_PATH=str(folder)):
        write_dataset("frozen-v0", replays, {})


def freeze(folder):
    folder.mkdir(parents=True, exist_ok=True)
    freeze_specs(folder / "specs")
    freeze_dataset(folder / "minari")
    freeze_runs(folder / "runs")
    freeze_sweep(folder / "sweep")
    freeze_policies(folder / "policies")
    expected = {}
    for env_id in KINDS:
        env = jb_env.make(env_id, max_episode_steps=120)
        jb_agents.record(jb_agents.load("expert", env), env, 1).save(folder / f"{env_id}.replay")
        expected[f"{env_id}.replay"] = state_of(env)
        env = jb_env.make(env_id, max_episode_steps=8 if env.unwrapped._engine.has_masks else 150)
        jb_agents.record(jb_agents.load("expert", env), env, 1)
        (folder / f"{env_id}.pickle").write_bytes(pickle.dumps(env.unwrapped.get_state()))
        expected[f"{env_id}.pickle"] = go_on(env)
        if lookup(env_id).generated:
            continue
        course = lookup(env_id).game.hand_play().courses[0]
        playthrough = Playthrough.new(course.env_id, course.options, course=course.title)
        for _ in range(300 if playthrough.view.game.ticks_per_second else 1):
            playthrough.advance(Controls({"right", "forward", "fire"}, ("open",)), 0.016)
        storage = Storage(lookup(env_id).game.name, folder, print)
        storage.write("save", playthrough.to_json())
        storage.rank(course.title, Ranked("Zoë 明", 61.5), lowest_wins=True)
        storage.store_settings(Settings({"left": ["j"]}, {"auto_jump": False}, [course.title]))
        expected[lookup(env_id).game.name] = go_on(playthrough.env)
    for env_id, shape in (("JB-Ice-v0", {"net_arch": [4]}), ("JB-Minesweeper-v0", {"width": 4})):
        settings = {"n_envs": 2, "n_steps": 8, "batch_size": 16, "policy": shape}
        run = jb_agents.train(
            env_id, 16, folder=folder / env_id, settings=settings, progress=False, learner="sb3"
        )
        shutil.rmtree(run / "tensorboard"), shutil.rmtree(run / "checkpoints")
        env = jb_env.make(env_id, max_episode_steps=100)
        expected[env_id] = jb_agents.record(jb_agents.load(run, env), env).actions
    expected |= freeze_gauntlet(folder)
    (folder / "expected.json").write_text(json.dumps(expected))


def thin_out(folder):
    for path in [*folder.rglob("checkpoints/[08].*"), *folder.rglob(".lock")]:
        path.unlink()
    for path in list(folder.rglob("tensorboard")):
        shutil.rmtree(path)


def freeze_gauntlet(folder):
    """A fast run with a curriculum, and a snapshot of a level that its seed does not give."""
    env_id, tiny = "JB-Gauntlet-v0", {"n_envs": 2, "n_steps": 4, "net_arch": [4]}
    settings = tiny | {"level_replay": {"size": 4}}
    run = jb_agents.train(
        env_id,
        16,
        folder=folder / env_id,
        recipe="fast/wild_sfl",
        settings=settings,
        progress=False,
        max_episode_steps=3,
    )
    thin_out(run)
    env, styled = jb_env.make(env_id, max_episode_steps=100), jb_env.make(env_id, rows=90)
    styled.reset(seed=1)
    (folder / f"{env_id}.pickle").write_bytes(pickle.dumps(styled.unwrapped.get_state()))
    actions = jb_agents.record(jb_agents.load(run, env), env).actions
    return {env_id: actions, f"{env_id}.pickle": go_on(styled)}


def freeze_runs(folder):
    """Runs with CPU seconds and diagnostics: one of ours, and one of a user's learner."""
    tiny = {"n_envs": 2, "n_steps": 4, "shaping.lives": 1}
    learners = {"fast": {"fast": True}, "own": {"learner": Bandit}}
    env, expected = jb_env.make("JB-Ice-v0", max_episode_steps=30), {}
    for name, chosen in learners.items():
        settings = tiny | ({"net_arch": [4]} if name == "fast" else {"bonus": 0.5})
        options = {"settings": settings, "progress": False, "max_episode_steps": 3, "lives": 2}
        run = jb_agents.train("JB-Ice-v0", 16, folder=folder / name, **chosen, **options)
        thin_out(run)
        expected[name] = jb_agents.record(run, env).actions
    (folder / "expected.json").write_text(json.dumps(expected))


def freeze_sweep(folder):
    """Groups, and a wrapper's state."""
    tiny = {"n_envs": 2, "n_steps": 4, "net_arch": [4]}
    options = {"settings": tiny, "wrappers": [NormalizeReward], "max_episode_steps": 3}
    jb_agents.train("JB-Ice-v0", 16, folder=folder, sweep={"gamma": [0.5, 0.9]}, **options)
    thin_out(folder)


def freeze_policies(folder):
    """A policy file for each kind of network that the fast learner makes."""
    folder.mkdir()
    expected = {}
    for name, env_id, options, settings in (
        ("memory", "JB-Ice-v0", {"frame_stack": 2}, {"memory": 4}),
        ("pixels", "JB-Ice-v0", {"obs_type": "pixels", "screen_size": 18}, {"memory": 4}),
        ("board", "JB-Minesweeper-v0", {"preset": "beginner"}, {}),
    ):
        with tempfile.TemporaryDirectory() as run:
            tiny = settings | {"net_arch": [4, 4]}
            jb_agents.train(env_id, 2000, fast=True, folder=run, settings=tiny, **options)
            path = shutil.copy(f"{run}/policy.npz", folder / f"{name}.npz")
        expected[path.name] = [env_id, options, opinions_of(path, jb_env.make(env_id, **options))]
    (folder / "expected.json").write_text(json.dumps(expected))


def opinions_of(agent, env):
    """A policy's value and probabilities after some steps, which depend on all of its arrays."""
    policy, obs = jb_agents.load(agent, env), env.reset(seed=1)[0]
    for _ in range(2):
        policy(obs)
        obs = env.step(3)[0]
    return [float(policy.values(obs)), *policy.probabilities(obs).round(7).tolist()]


if __name__ == "__main__":
    freeze(FORMATS / jb_env.__version__)
