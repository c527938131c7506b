"""A run records its wrappers' arguments, and keeps their state when it is resumed."""

import collections
import datetime
import functools
import json
import threading
import time

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers.vector import NormalizeReward, RecordEpisodeStatistics, TransformReward

import jb_agents
from jb_agents.runs.run import Run

BONUS = 0.5
pytestmark = pytest.mark.filterwarnings("ignore:.*has failed")


def train(folder, steps, *wrappers):
    options = {"settings": {"n_envs": 2, "n_steps": 8}, "max_episode_steps": 9, "progress": False}
    resume = (folder / "run.json").exists()
    jb_agents.train("JB-Ice-v0", steps, folder=folder, resume=resume, wrappers=wrappers, **options)
    return Run.open(folder)


class Curious(gymnasium.vector.VectorRewardWrapper):
    def __init__(self, env, scale=1.0):
        super().__init__(env)
        self.scale, self.steps, self.rng = scale, 0, np.random.default_rng()
        self.visits, self.recent = collections.Counter(), collections.deque(maxlen=3)
        self.began, self.day, self.lock = time.time(), datetime.datetime.now(), threading.Lock()
        self.expert = jb_agents.load("expert", env)

    def rewards(self, rewards):
        self.steps += 1
        self.visits[self.steps % 3, b"key"] += 1
        self.recent.append(rewards.astype(np.float32))
        return rewards + self.scale * BONUS * self.rng.random()


def state_of(curious):
    own, inner = vars(curious), vars(curious.env.return_rms)
    kept = [own["steps"], own["visits"], list(own["recent"]), own["recent"].maxlen]
    return [*kept, own["rng"].bit_generator.state, inner]


def test_a_resumed_wrapper_has_its_state(tmp_path):
    made, found = [], []

    def curious(envs):
        made.append(Curious(envs))
        return made[-1]

    class Looks(gymnasium.vector.VectorWrapper):
        def reset(self, **arguments):
            found.append(json.dumps(state_of(self.env), default=repr, skipkeys=True))
            return self.env.reset(**arguments)

    wrappers = RecordEpisodeStatistics, NormalizeReward, curious, Looks
    train(tmp_path, 32, *wrappers)
    before = made[-1]
    train(tmp_path, 64, *wrappers)
    assert found[-1] == json.dumps(state_of(before), default=repr, skipkeys=True)
    assert (before.steps, made[-1].steps, made[-1].visits.total()) == (16, 32, 32)
    assert made[-1].recent[0].dtype == np.float32


def test_a_torch_model_in_a_wrapper_is_kept(tmp_path):
    torch, made = pytest.importorskip("torch"), []

    class Learns(gymnasium.vector.VectorRewardWrapper):
        def __init__(self, env):
            super().__init__(env)
            self.net = torch.nn.Linear(1, 1)
            self.adam = torch.optim.Adam(self.net.parameters())
            made.append(self)

        def rewards(self, rewards):
            self.net(torch.ones(1)).backward()
            self.adam.step()
            return rewards

    train(tmp_path, 16, Learns), train(tmp_path, 32, Learns)
    assert made[-1].adam.state_dict()["state"][0]["step"] == 16


def test_a_state_that_cannot_be_kept_is_named_and_not_lost_silently(tmp_path):
    class Ticks(gymnasium.vector.VectorRewardWrapper):
        def __init__(self, env):
            super().__init__(env)
            self.clock = iter(range(1000))

        def rewards(self, rewards):
            return rewards / (1 + next(self.clock))

    with pytest.warns(UserWarning, match=r"Ticks\.clock changes during training"):
        train(tmp_path, 32, Ticks)
    with pytest.raises(ValueError, match=r"Ticks\.clock .* cannot be resumed"):
        train(tmp_path, 64, Ticks)
    assert Run.open(tmp_path).progress["steps"] == 32


def test_a_damaged_state_costs_only_its_checkpoint(tmp_path):
    train(tmp_path, 32, Curious)
    (tmp_path / "checkpoints/32.wrappers.json").write_text("{")
    with pytest.warns(UserWarning, match="goes back from step 32 to step 16"):
        assert train(tmp_path, 48, Curious).progress["steps"] == 48


def scaling(factor):
    return functools.partial(TransformReward, func=lambda rewards: factor * rewards)


@pytest.mark.parametrize(
    ("one", "other", "key"),
    [
        (Curious, functools.partial(Curious, scale=2), "Curious.scale"),
        (lambda envs: Curious(envs, 1), lambda envs: Curious(envs, 2), "Curious.scale"),
        (scaling(1), scaling(2), "TransformReward.func"),
    ],
)
def test_other_arguments_are_recorded_and_refused_on_resuming(one, other, key, tmp_path):
    codes = [train(tmp_path / str(n), 16, each).code for n, each in enumerate((one, other))]
    assert codes[0][key] != codes[1][key]
    with pytest.raises(ValueError, match=f"was trained with {key}="):
        train(tmp_path / "0", 32, other)
    train(tmp_path / "0", 32, one)


def test_a_changed_variable_is_said_and_recorded(tmp_path, monkeypatch):
    assert train(tmp_path, 16, Curious).code["Curious variable BONUS"] == 0.5
    monkeypatch.setitem(globals(), "BONUS", 2)
    with pytest.warns(UserWarning, match="has changed: Curious variable BONUS"):
        assert train(tmp_path, 32, Curious).code["Curious variable BONUS"] == "0.5, then 2"
