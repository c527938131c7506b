"""The single env's contract with Gymnasium, for every game."""

import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from kit import assert_same, every_id, every_kind, every_obs_type, rollout

import jb_env
from jb_env.core.env import Env
from jb_env.gamekit.registry import ENTRIES, lookup, one_entry_per_game


@every_id
@every_obs_type
def test_gymnasiums_checker_has_no_warning(env_id, obs_type):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "(?s).*pkg_resources")  # from pygame 2.6 itself
        env = jb_env.make(env_id, obs_type=obs_type).unwrapped
        check_env(env, skip_render_check=obs_type != "grid")


@every_kind
@pytest.mark.parametrize("seed", [0, 2**70])
def test_ten_episodes_replay_from_one_seed(env_id, seed):
    def play(seed):
        env = jb_env.make(env_id, max_episode_steps=30)
        return env.reset(seed=seed, options={}), rollout(env, 300)

    assert_same(play(seed), play(seed))
    with pytest.raises(AssertionError):
        assert_same(play(seed), play(seed + 1))


@every_kind
def test_unseeded_envs_differ(env_id):
    first, second = jb_env.make(env_id), jb_env.make(env_id)
    first.reset(), second.reset()
    assert first.unwrapped.state["rng"] != second.unwrapped.state["rng"]


@every_kind
def test_step_returns_python_values_of_one_type_per_key(env_id):
    env = jb_env.make(env_id)
    _, first_info = env.reset(seed=0)
    assert {"is_success", "executed_action"} < first_info.keys()
    assert "episode" not in first_info
    for *outcome, info in rollout(env, 200):
        assert [type(value) for value in outcome[1:]] in ([], [float, bool, bool])
        assert {k: type(v) for k, v in info.items()} == {k: type(v) for k, v in first_info.items()}


@every_kind
def test_every_form_of_an_action_steps_alike(env_id):
    results = []
    for action in (3, np.int32(3), np.uint8(3), np.array(3), np.array([3]), 3.0):
        env = jb_env.make(env_id)
        env.reset(seed=0)
        results.append(env.step(action))
        assert_same(results[-1], results[0])


@every_kind
@pytest.mark.parametrize("action", [-1, 10**6, 2**70, 1.5, np.nan, np.inf, None, "1", [1, 2]])
def test_a_wrong_action_raises_and_changes_nothing(env_id, action):
    env = jb_env.make(env_id).unwrapped
    env.reset(seed=0)
    before = env.state
    with pytest.raises(ValueError, match="action"):
        env.step(action)
    assert env.state == before


@every_kind
def test_nothing_works_before_reset_but_close(env_id):
    env = jb_env.make(env_id, render_mode="rgb_array").unwrapped
    for use in (lambda: env.step(0), env.render, env.get_state, env.action_masks):
        with pytest.raises(gymnasium.error.ResetNeeded):
            use()
    env.close()
    env.close()


def steps_until_the_end(env, most):
    env.reset(seed=0)
    for step in range(1, most + 1):
        _, _, terminated, truncated, _ = env.step(0)
        if terminated or truncated:
            return step, truncated
    return None


@pytest.mark.parametrize(
    ("env_id", "options", "default"),
    [
        ("JB-Ice-v0", {}, 4000),
        ("JB-Minesweeper-v0", {}, 416),
        ("JB-Minesweeper-v0", {"preset": "beginner", "flags": True}, 324),
    ],
)
def test_the_step_limit_can_be_lowered_raised_and_removed(env_id, options, default):
    def end(**limit):
        return steps_until_the_end(jb_env.make(env_id, **options, **limit), default + 50)

    assert end() == (default, True)
    assert end(max_episode_steps=5) == (5, True)
    assert end(max_episode_steps=default + 1) == (default + 1, True)
    assert end(max_episode_steps=-1) is None


@every_kind
def test_a_limit_of_five_truncates(env_id):
    assert steps_until_the_end(jb_env.make(env_id, max_episode_steps=5), 10) == (5, True)


@every_kind
def test_a_spec_survives_json_with_loaded_levels(env_id):
    entry = lookup(env_id)
    levels = jb_env.make(env_id).unwrapped._engine.game.levels
    options = {"level_seeds": range(5, 50, 3)} if entry.generated else {"level": levels}
    env = jb_env.make(env_id, obs_type="pixels", screen_size=(40, 48), **options)
    rebuilt = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    assert_same(rebuilt.reset(seed=1), env.reset(seed=1))
    assert_same(rollout(rebuilt, 20), rollout(env, 20))


@every_kind
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(
    "make", [jb_env.make, lambda *a, **k: jb_env.make_vec(*a, 3, num_threads=2, **k)]
)
def test_a_copy_goes_on_alike_and_independently(env_id, clone, make):
    env = make(
        env_id, render_mode="rgb_array", obs_type="pixels", frame_stack=2, max_episode_steps=25
    )
    env.reset(seed=0)
    rollout(env, 10)
    env.render()
    twin = clone(env)
    assert_same(rollout(twin, 60, seed=1), rollout(env, 60, seed=1))


@every_kind
def test_dict_parts_are_the_grid_in_order(env_id):
    parts = jb_env.make(env_id, obs_type="grid_dict")
    flat = gymnasium.spaces.flatten(parts.observation_space, parts.reset(seed=0)[0])
    assert_same(flat, jb_env.make(env_id).reset(seed=0)[0])


def test_jumpyballs_key_order_is_pinned():
    space = jb_env.make("JB-Ice-v0", obs_type="grid_dict").observation_space
    assert [(name, box.shape) for name, box in space.items()] == [
        ("tiles", (18, 15)),
        ("landing", (7, 5)),
        ("ball", (21,)),
    ]


@every_kind
@pytest.mark.parametrize("grayscale", [False, True])
def test_a_frame_stack_holds_the_last_frames_of_this_episode(env_id, grayscale):
    options = {"obs_type": "pixels", "screen_size": (37, 45), "grayscale": grayscale}
    single = jb_env.make(env_id, max_episode_steps=6, **options)
    stacked = jb_env.make(env_id, max_episode_steps=6, frame_stack=3, **options)
    frames = []
    results = ([env.reset(seed=0), *rollout(env, 20)] for env in (single, stacked))
    for plain, stack in zip(*results, strict=True):
        frames = [plain[0]] * 3 if len(plain) == 2 else [*frames[1:], plain[0]]
        assert_same(stack[0], np.concatenate(frames, axis=2))


@every_kind
def test_grayscale_is_the_brightness_of_the_colours(env_id):
    colour, _ = jb_env.make(env_id, obs_type="pixels", screen_size=51).reset(seed=0)
    gray, _ = jb_env.make(env_id, obs_type="pixels", screen_size=51, grayscale=True).reset(seed=0)
    assert np.abs(gray[..., 0] - colour @ [0.299, 0.587, 0.114]).max() < 2


@every_kind
def test_frames_and_text(env_id):
    env = jb_env.make(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    frame = env.render()
    assert frame.shape == (*env.unwrapped._engine.game.frame_size, 3)
    assert frame.dtype == np.uint8
    assert not np.shares_memory(frame, env.render())
    text = jb_env.make(env_id, render_mode="ansi")
    text.reset(seed=0)
    assert text.render().count("\n") > 5


def test_sticky_actions_repeat_the_executed_action_and_forget_it_at_reset():
    env = jb_env.make("JB-Ice-v0", sticky_actions=0.25).unwrapped
    env.reset(seed=0)
    last, repeats = 0, 0
    for _ in range(4000):
        wanted = 6 + (last + 1) % 3  # always another action than the last, and always braking
        executed = env.step(wanted)[4]["executed_action"]
        assert executed in (wanted, last)
        repeats, last = repeats + (executed == last), executed
    assert 900 < repeats < 1100
    assert env.reset()[1]["executed_action"] == 0


@every_kind
def test_one_step_is_its_ticks(env_id):
    if not lookup(env_id).game.ticks_per_second:
        with pytest.raises(ValueError, match="unknown option 'frame_skip'"):
            jb_env.make(env_id, frame_skip=2)
        return
    coarse, fine = (jb_env.make(env_id, frame_skip=n, sticky_actions=0) for n in (4, 1))
    coarse.reset(seed=0), fine.reset(seed=0)
    for action in np.random.default_rng(0).integers(3, size=150):
        obs, reward, *_ = coarse.step(action)
        results = [fine.step(action) for _ in range(4)]
        assert_same(results[-1][0], obs)
        assert sum(result[1] for result in results) == pytest.approx(reward)


@pytest.mark.filterwarnings("ignore:.*render_mode")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"obs_type": "ram"}, "'grid', 'grid_dict', 'pixels'"),
        ({"live": 3}, "did you mean 'lives'"),
        ({"lives": 0}, "from 1 to"),
        ({"lives": True}, "an integer"),
        ({"render_mode": "window"}, "'human', 'rgb_array', 'ansi'"),
        ({"sticky_actions": float("nan")}, "from 0 to 1"),
        ({"frame_skip": 0}, "from 1 to 64"),
        ({"obs_type": "pixels", "screen_size": 10**6}, "from 16 to 2,048"),
        ({"obs_type": "pixels", "screen_size": (64, 64, 3)}, "height, width"),
        ({"grayscale": True}, 'obs_type="pixels"'),
        ({"difficulty": 0.5}, "unknown option"),
        ({"level": 5}, "must be a path"),
        ({"level": []}, "at least one"),
    ],
)
def test_a_wrong_option_raises_at_once_and_names_what_is_allowed(options, message):
    with pytest.raises(ValueError, match=message):
        jb_env.make("JB-Ice-v0", **options)


def test_an_unknown_id_gets_a_suggestion():
    with pytest.raises(ValueError, match="did you mean 'JB-Ice-v0'"):
        jb_env.make("JB-ice-v0")


def test_an_id_is_a_game_with_default_options(monkeypatch):
    entry = lookup("JB-Random-v0")._replace(
        env_id="Hard-v0", defaults={"difficulty": 1, "lives": 1}
    )
    monkeypatch.setitem(ENTRIES, entry.env_id, entry)
    env = Env("Hard-v0")
    assert env.reset(seed=0)[1]["difficulty"] == 1
    assert any(env.step(1)[2] for _ in range(200))
    assert Env("Hard-v0", difficulty=0).reset()[1]["difficulty"] == 0
    assert len(one_entry_per_game()) == 4
