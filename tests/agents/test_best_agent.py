"""A run gives its best agent, and one that has failed says where."""

import json
import shutil
import warnings

import numpy as np
import pytest
from tiny_learner import Bandit

import jb_agents
import jb_env
from jb_agents.evaluation import TEST_SEED
from jb_agents.gauntlet.tracks import SPLITS
from jb_agents.learners.fast.learner import FastLearner
from jb_agents.runs.run import Run
from jb_agents.runs.side_jobs import SideJobs
from jb_agents.runs.stored import CurvePoint
from jb_agents.training.measuring import curve
from jb_agents.training.measuring.best import is_beaten
from jb_agents.training.seed_jobs import Saves
from jb_env.games.jumpyball import Level

WAIT, FORWARD = 0, 3
TRACK = np.ones((30, 16), np.uint8)
SHORT = {"level": Level(TRACK), "max_episode_steps": 120, "progress": False}


class Forgetful(Bandit):
    """It drives forward from its second to its third update, and otherwise waits."""

    def learn(self, steps, total):
        self.envs.step(np.zeros(self.envs.num_envs, int))
        self.totals[-1] -= 1
        self.totals[FORWARD] = -self.totals[-1] in (2, 3)


def steps_of_checkpoints(folder):
    return sorted({int(path.name.partition(".")[0]) for path in folder.glob("checkpoints/[0-9]*")})


def success_of(agent):
    envs = jb_env.make_vec("JB-Ice-v0", 2, level=SHORT["level"], max_episode_steps=120)
    return jb_agents.evaluate(agent, envs, 2).success_rate


def test_a_run_that_unlearns_gives_its_best_agent_and_resumes_from_its_last(tmp_path, capsys):
    arguments = SHORT | {"learner": Forgetful, "folder": tmp_path}
    with warnings.catch_warnings(action="error"):
        jb_agents.train("JB-Ice-v0", 100, **arguments | {"progress": True})
    assert "is from step 12, as later ones played worse" in capsys.readouterr().err
    assert [point.success_without_falls for point in Run.open(tmp_path).curve[:5]] == [
        0,
        0,
        1,
        1,
        0,
    ]
    assert steps_of_checkpoints(tmp_path) == [0, 12, 20, 40, 60, 80, 100]
    assert success_of(tmp_path) == 1
    jb_agents.train("JB-Ice-v0", 104, resume=True, **arguments)
    assert json.loads((tmp_path / "checkpoints/104.ckpt").read_text())[-1] == -26
    assert success_of(tmp_path) == 1
    for path in tmp_path.glob("checkpoints/12.*"):
        path.unlink()
    with pytest.raises(ValueError, match="of step 12; resume it"):
        success_of(tmp_path)
    assert success_of(jb_agents.train("JB-Ice-v0", 108, resume=True, **arguments)) == 0


def test_the_policy_file_is_the_best_agents(tmp_path, monkeypatch):
    def agent(learner, real=FastLearner.agent):
        network = real(learner)
        network.arrays["bias_2"][FORWARD if learner._steps == 64 else WAIT] = 1000
        return network

    monkeypatch.setattr(FastLearner, "agent", agent)
    settings = {"n_envs": 4, "n_steps": 8, "net_arch": [4, 4]}
    jb_agents.train("JB-Ice-v0", 128, folder=tmp_path, settings=settings, **SHORT)
    assert success_of(tmp_path / "checkpoints/128.policy.npz") == 0
    assert success_of(tmp_path) == success_of(tmp_path / "policy.npz") == 1
    shutil.rmtree(tmp_path / "checkpoints")
    assert success_of(tmp_path) == 1


def test_a_checkpoint_that_a_worker_removes_goes_at_home_too(tmp_path):
    worker = jb_agents.train("JB-Ice-v0", 8, learner=Forgetful, folder=tmp_path / "a", **SHORT)
    saves, home = Saves(worker), tmp_path / "home"
    saves.latest().write(home, SideJobs())
    for path in worker.glob("checkpoints/4.*"):
        path.unlink()
    Run.open(worker).save()
    saves.latest().write(home, SideJobs())
    assert steps_of_checkpoints(home) == [0, 8]


@pytest.mark.parametrize(
    ("earlier", "later", "wins"),
    [
        ((90, 16, 16, 0.1), (90, 13, 13, 9), False),  # That may be luck.
        ((90, 16, 16, 0.1), (90, 12, 12, 9), True),
        ((90, 16, 16, 0.1), (95, 16, 8, 0.1), True),  # Falls matter more than the return.
        ((98, 16, 15, 0.1), (90, 16, 16, 0.1), False),
        ((98, 16, 16, 0.1), (90, 16, 16, 0.1), True),
        ((98, 16, 16, 0.0), (97, 16, 16, 0.0), False),
    ],
)
def test_only_a_clear_lead_beats_a_later_agent(earlier, later, wins):
    def point(mean, won, clean, error):
        return CurvePoint(0, mean, won / 16, 0, "greedy", clean / 16, None, error)

    assert is_beaten(point(*later), [point(*earlier)]) == wins


def test_the_curve_plays_no_episode_of_an_evaluation_or_a_split():
    assert TEST_SEED + 1_000_000 <= curve._SEED
    assert SPLITS["validation"].first_episode_seed >= curve._SEED + curve.EPISODES


@pytest.mark.parametrize(("lives", "deed"), [(None, "got stuck in 16"), (1, "lost 16")])
def test_a_failed_training_says_where_its_agent_stops(lives, deed, tmp_path):
    class Reckless(Bandit):
        def agent(self):
            return lambda obs: np.full(len(obs), FORWARD)

    tiles = np.ones((120, 16), np.uint8)
    tiles[20:100] = 0
    options = SHORT | {"level": Level(tiles, name="gap"), "max_episode_steps": 300, "lives": lives}
    told = f"has failed: its best agent {deed} of 16 episodes. In all of them, .* row 19 of gap$"
    with pytest.warns(UserWarning, match=told):
        jb_agents.train("JB-Ice-v0", 32, learner=Reckless, folder=tmp_path, **options)
