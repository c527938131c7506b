"""A training on several threads."""

import threading

import gymnasium
import numpy as np
import pytest
from kit import assert_same

import jb_agents
import jb_env
from jb_agents.learners.fast.learner import FastLearner
from jb_agents.learners.fast.mirror import Mirror
from jb_agents.learners.fast.ppo import PPO
from jb_agents.networks.arrays import read_arrays
from jb_agents.networks.model import assemble
from jb_env.core.view import view_of
from jb_env.games.jumpyball.game import JumpyBall
from jb_env.util import machine

TASKS = {
    "grid": ("JB-Gauntlet-v0", 20_000, {}),
    "memory": ("JB-GauntletMemory-v0", 20_000, {"memory": 16}),
    "pixels": ("JB-GauntletPixels-v0", 4000, {"memory": 64}),
    "board": ("JB-GauntletMines-v0", 600, {}),
    "no overlap": ("JB-Ice-v0", 20_000, {}),
}


@pytest.mark.parametrize("name", TASKS)
def test_the_weights_are_the_same_on_any_number_of_threads(name, tmp_path, monkeypatch):
    (env_id, steps, settings), gradient, shards, found = TASKS[name], PPO._gradient, [], []

    def noting(ppo, *arguments):
        shards.append((threading.get_ident(), len(arguments[-1][0]) < arguments[-2]))
        return gradient(ppo, *arguments)

    monkeypatch.setattr(PPO, "_gradient", noting)
    for count in (1, 2, 5):
        shards.clear()
        run = jb_agents.train(
            env_id, steps, settings=settings, folder=tmp_path / str(count), progress=False,
            num_threads=count, max_episode_steps=20,
        )  # fmt: skip
        found.append(read_arrays(run / f"checkpoints/{steps}.npz", "checkpoint", 2))
        threads, were_parts = zip(*shards, strict=True)
        assert any(were_parts)
        if name != "no overlap":  # There, a busy machine may leave every shard to one thread.
            assert (len(set(threads)) > 1) == (count > 1)
    assert_same(found[1], found[0])
    assert_same(found[2], found[0])


@pytest.mark.parametrize("memory", [0, 8])
def test_shards_add_up_to_the_whole_minibatch(memory, monkeypatch):
    found = []
    for work in (1e12, 1):
        monkeypatch.setattr("jb_agents.learners.fast.ppo._SHARD_WORK", work)
        envs = jb_env.make_vec("JB-Ice-v0", 16, max_episode_steps=9)
        learner = FastLearner(envs, {**FastLearner.defaults, "memory": memory}, 0)
        found.append((learner.learn(0, 512), learner._ppo.optimizer.means))
    assert found[1][0] == pytest.approx(found[0][0], abs=1e-5)
    for whole, added in zip(found[0][1], found[1][1], strict=True):
        np.testing.assert_allclose(added, whole, atol=1e-6)
        assert whole.any()


def test_a_wrappers_error_ends_the_training_and_its_threads(tmp_path):
    class Failing(gymnasium.vector.VectorWrapper):
        steps = 0

        def step(self, actions):
            assert threading.current_thread() is threading.main_thread()
            self.steps += 1
            if self.steps > 40:
                raise ZeroDivisionError
            return self.env.step(actions)

    before = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        jb_agents.train(
            "JB-Ice-v0", folder=tmp_path, wrappers=[Failing], settings={"overlap": True},
            num_threads=3, max_episode_steps=9,
        )  # fmt: skip
    assert threading.active_count() <= before
    assert jb_agents.load(tmp_path, jb_env.make("JB-Ice-v0"))


@pytest.mark.parametrize(
    ("announced", "jobs", "share"), [("", 1, 8), ("", 3, 2), ("", 20, 1), ("3", 1, 3), ("0", 1, 1)]
)
def test_jobs_share_the_cores(announced, jobs, share, monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", announced)
    assert machine.threads_of_one_job(jobs) == share


def test_zero_threads_are_refused(tmp_path):
    with pytest.raises(ValueError, match="num_threads must be an integer from 1 to 256"):
        jb_agents.train("JB-Ice-v0", folder=tmp_path, num_threads=0)


@pytest.mark.parametrize("part", ["entries", "actions", "signs"])
def test_a_symmetry_that_is_none_never_reaches_a_kernel(part, tmp_path, monkeypatch):
    own = JumpyBall.symmetry

    def wrong(game):
        return (symmetry := own(game))._replace(**{part: getattr(symmetry, part) + 1})

    monkeypatch.setattr(JumpyBall, "symmetry", wrong)
    with pytest.raises(ValueError, match="the game's symmetry must"):
        jb_agents.train("JB-Ice-v0", folder=tmp_path)


def test_layers_that_have_no_mirror_image_never_reach_a_kernel():
    shapes = {"patches": (48, 8), "convolution": (72, 8), "output": (2048, 19)}
    arrays = [(np.ones(each, np.float32), np.ones(each[1], np.float32)) for each in shapes.values()]
    symmetry = view_of(jb_env.make("JB-Ice-v0")).symmetry()
    with pytest.raises(ValueError, match="no network with these layers"):
        Mirror(symmetry, assemble(list(shapes), arrays, (64, 64, 3)))
