"""The native VecEnv's contract with Stable-Baselines3, for every game."""

import itertools
import warnings

import numpy as np
import pytest
import torch
from kit import assert_same, every_base_id, every_kind, every_obs_type, random_actions
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy as evaluate_masked
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor, load_results
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecFrameStack,
    VecNormalize,
    VecVideoRecorder,
)

import jb_env
from jb_env.sb3 import make_vec_env

TINY = {"n_steps": 8, "batch_size": 16, "n_epochs": 1, "seed": 0, "device": "cpu"}


@every_base_id
@every_obs_type
def test_sb3s_checker_has_no_warning(env_id, obs_type):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        if obs_type == "grid_dict":
            # Parts keep their shapes, which the checker takes for odd vectors or wrong images.
            warnings.filterwarnings("ignore", ".*(unconventional shape|image)")
        check_env(jb_env.make(env_id, obs_type=obs_type))


def assert_match_with_dummy_vec_env(env_id, actions, **options):
    ours = make_vec_env(env_id, len(actions[0]), seed=3, **options)
    theirs = DummyVecEnv([lambda: Monitor(jb_env.make(env_id, **options))] * len(actions[0]))
    assert theirs.seed(3) == ours.seed(3)
    ends = []

    def plain(obs):
        return dict(obs) if isinstance(obs, dict) else obs

    assert_same(ours.reset(), plain(theirs.reset()))
    for action in actions:
        got, (obs, *expected) = ours.step(action), theirs.step(action)
        for info in got[3] + expected[2]:
            info.get("episode", {}).pop("t", None)
        assert_same(got, (plain(obs), *expected))
        assert_same(ours.reset_infos, theirs.reset_infos)
        ends += [info for info in got[3] if "episode" in info]
    return ends


@every_kind
@every_obs_type
def test_it_matches_dummy_vec_env_exactly(env_id, obs_type):
    actions = random_actions(make_vec_env(env_id, 3), 50)
    ends = assert_match_with_dummy_vec_env(env_id, actions, obs_type=obs_type, max_episode_steps=8)
    assert len(ends) >= 18


def test_a_fall_a_timeout_and_both_at_once():
    options = {"lives": 1, "sticky_actions": 0}
    env = jb_env.make("JB-Ice-v0", **options)
    env.reset(seed=0)
    fall = next(step for step in itertools.count(1) if env.step(1)[2])
    for limit, truncated in ((fall + 1, False), (fall - 1, True), (fall, False)):
        actions = np.ones((fall, 1), int)
        ends = assert_match_with_dummy_vec_env(
            "JB-Ice-v0", actions, max_episode_steps=limit, **options
        )
        assert [info["TimeLimit.truncated"] for info in ends] == [truncated]


def test_seeds_and_options_wait_for_the_next_reset_and_are_used_once():
    venv = make_vec_env("JB-Random-v0", 2, seed=0)
    first = venv.reset()
    venv.set_options([{"level_seed": 7}, {"level_seed": 8}])
    assert venv.state["level_seed"].tolist() != [7, 8]
    venv.reset()
    assert [info["level_seed"] for info in venv.reset_infos] == [7, 8]
    venv.reset()
    assert venv.state["level_seed"].tolist() != [7, 8]
    venv.seed(0)
    assert_same(venv.reset(), first)


def test_two_seeded_trainings_give_equal_weights_and_log_episodes():
    models = [
        PPO("MlpPolicy", make_vec_env("JB-Random-v0", 2, max_episode_steps=5), **TINY).learn(32)
        for _ in "ab"
    ]
    for first, second in zip(*(model.policy.parameters() for model in models), strict=True):
        assert torch.equal(first, second)
    assert len(models[0].ep_info_buffer) == len(models[0].ep_success_buffer) == 6
    _, lengths = evaluate_policy(models[0], models[0].env, 4, return_episode_rewards=True)
    assert lengths == [5] * 4


@every_kind
@pytest.mark.parametrize(
    ("policy", "options"),
    [
        ("MlpPolicy", {}),
        ("MultiInputPolicy", {"obs_type": "grid_dict"}),
        ("CnnPolicy", {"obs_type": "pixels", "screen_size": 40, "frame_stack": 2}),
    ],
)
def test_each_documented_policy_trains(env_id, policy, options):
    venv = make_vec_env(env_id, 2, **options)
    if policy != "CnnPolicy":
        venv = VecFrameStack(VecNormalize(venv), 2)
    assert PPO(policy, venv, **TINY).learn(16).num_timesteps == 16


def test_a_model_loads_onto_another_level(tmp_path):
    PPO("MlpPolicy", make_vec_env("JB-Ice-v0", 2), **TINY).save(tmp_path / "ice.zip")
    model = PPO.load(tmp_path / "ice.zip", env=make_vec_env("JB-Random-v0", 2), device="cpu")
    assert model.learn(16).num_timesteps == 16


def test_videos_have_the_games_rate(tmp_path):
    pytest.importorskip("moviepy")
    venv = make_vec_env("JB-Ice-v0", 2, render_mode="rgb_array")
    recorder = VecVideoRecorder(venv, str(tmp_path), lambda step: step == 0, video_length=10)
    recorder.reset()
    recorder.step(np.zeros(2, int))
    assert recorder.frames_per_sec == 15.625
    assert [frame.shape for frame in recorder.recorded_frames] == [(640, 240, 3)] * 2
    recorder.close()


@pytest.mark.parametrize(("indices", "count"), [(None, 3), (1, 1), ([0, 2], 2)])
def test_attributes_and_methods_give_one_item_per_chosen_env(indices, count):
    venv = make_vec_env("JB-Ice-v0", 3)
    venv.reset()
    assert venv.get_attr("render_mode", indices) == [None] * count
    assert [state["y"] for state in venv.get_attr("state", indices)] == [5] * count
    assert len(venv.env_method("get_state", indices=indices)) == count
    assert venv.env_is_wrapped(Monitor, indices) == [True] * count
    assert not venv.has_attr("gravity")
    for use in (venv.get_attr, venv.env_method):
        with pytest.raises(AttributeError, match="gravity"):
            use("gravity", indices=indices)
    with pytest.raises(AttributeError, match=r"lives.*option"):
        venv.set_attr("lives", 1, indices)


def test_levels_cannot_be_set_for_some_envs_only():
    venv = make_vec_env("JB-Random-v0", 3)
    with pytest.raises(ValueError, match="all envs"):
        venv.env_method("set_levels", difficulty=0.5, indices=[0])
    VecNormalize(venv).set_levels(difficulty=0.5)
    venv.reset()
    assert venv.state["difficulty"].tolist() == [0.5] * 3


@every_kind
def test_maskable_ppo_never_takes_a_masked_action(env_id):
    model = MaskablePPO("MlpPolicy", make_vec_env(env_id, 4, max_episode_steps=20), **TINY).learn(
        64
    )
    masks, actions = model.rollout_buffer.action_masks, model.rollout_buffer.actions
    assert masks.any(axis=-1).all()
    assert np.take_along_axis(masks, actions.astype(int), axis=-1).all()
    assert np.isfinite(evaluate_masked(model, model.env, 4)[0])


def test_sb3s_usual_arguments(tmp_path):
    venv = make_vec_env(
        env_id="JB-Ice-v0",
        n_envs=3,
        monitor_dir=tmp_path / "logs",
        env_kwargs={"max_episode_steps": 2, "lives": 1},
        monitor_kwargs={"info_keywords": ("falls",)},
    )
    venv.reset()
    snapshot = venv.env_method("get_state", indices=-1)[0]
    venv.step(np.zeros(3, int))
    (obs,) = venv.env_method("set_state", snapshot, indices=[-3])
    assert obs in venv.observation_space
    assert venv.state["steps"].tolist() == [0, 1, 1]
    venv.step(np.zeros(3, int))
    venv.close()
    assert load_results(tmp_path / "logs")[["l", "falls"]].to_numpy().tolist() == [[2, 0]] * 2
    spec = venv.get_attr("spec")[0]
    assert (spec.id, spec.max_episode_steps, spec.kwargs["lives"]) == ("JB-Ice-v0", 2, 1)
    with pytest.raises(ValueError, match="VecEnvWrapper"):
        make_vec_env("JB-Ice-v0", wrapper_class=Monitor)


def test_a_copied_episode_is_logged_with_its_whole_return():
    venv = make_vec_env("JB-Ice-v0", 2, seed=0, max_episode_steps=40)
    venv.reset()
    for _ in range(30):
        venv.step(np.array([3, 0]))
    venv.copy_states([0], [1])
    for _ in range(10):
        first, second = venv.step(np.array([3, 3]))[3]
    assert first["episode"] == second["episode"]
