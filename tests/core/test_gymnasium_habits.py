"""What Gymnasium's helpers, and the libraries built on it, take for granted."""

import concurrent.futures

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from kit import assert_same, rollout

import jb_env
from jb_env.games.jumpyball import generate_level


@pytest.mark.parametrize("make", [jb_env.make, gymnasium.make, jb_env.make_vec, gymnasium.make_vec])
def test_an_unknown_option_is_a_type_error_and_a_value_error(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        make("JB-Ice-v0", frameskip=1)
    assert isinstance(caught.value, ValueError)


@pytest.mark.filterwarnings("ignore:.*latest versioned")
@pytest.mark.parametrize("name", ["jb_env:JB-Sky-v0", "JB-Sky", gymnasium.spec("JB-Sky-v0")])
def test_make_takes_what_gymnasiums_does(name):
    assert jb_env.make(name, lives=1).spec.id == jb_env.make_vec(name, 2).spec.id == "JB-Sky-v0"


def length(envs):
    envs.reset(seed=0)
    actions = np.zeros(envs.action_space.shape, int)
    return next((n for n in range(1, 4100) if np.any(envs.step(actions)[3])), None)


@pytest.mark.parametrize(("limit", "expected"), [(50, 50), (-1, None), (None, 4000)])
def test_a_spec_rebuilds_its_env_with_its_limit(limit, expected):
    single = jb_env.make("JB-Ice-v0", max_episode_steps=limit).spec
    vector = jb_env.make_vec("JB-Ice-v0", 2, max_episode_steps=limit).spec
    assert single.max_episode_steps == vector.max_episode_steps == expected
    assert length(jb_env.make(single)) == expected
    for spec in (single, vector):
        assert length(gymnasium.make_vec(EnvSpec.from_json(spec.to_json()))) == expected


@pytest.mark.parametrize("make", [jb_env.make, lambda name: jb_env.make_vec(name, 3)])
def test_np_random_fixes_the_episodes(make):
    unseeded, again = make("JB-Random-v0"), make("JB-Random-v0")
    first = [unseeded.reset(), *rollout(unseeded, 30)]
    assert_same([again.reset(seed=unseeded.np_random_seed), *rollout(again, 30)], first)
    unseeded.np_random = np.random.default_rng(5)
    assert_same(unseeded.reset(), again.reset(seed=5))
    for env in (unseeded, again):
        env.np_random = np.random.Generator(np.random.Philox(9))
    assert_same(unseeded.reset(), again.reset())


def test_render_mode_can_be_assigned():
    env = jb_env.make("JB-Ice-v0").unwrapped
    env.reset()
    env.render_mode = "rgb_array"
    assert env.render().shape == (320, 240, 3)
    with pytest.raises(ValueError, match="render_mode must be"):
        env.render_mode = "video"


def test_gymnasiums_play_runs():
    pygame = pytest.importorskip("pygame")
    from gymnasium.utils.play import play

    steps = []

    def note(*result):
        steps.append(result[2])
        pygame.event.post(pygame.event.Event(pygame.QUIT))

    play(jb_env.make("JB-Ice-v0", render_mode="rgb_array"), keys_to_action={"w": 3}, callback=note)
    assert steps[:1] == [0]


def test_call_get_attr_and_set_attr_are_those_of_sync_vector_env():
    ours = jb_env.make_vec("JB-Minesweeper-v0", 3, render_mode="ansi")
    theirs = jb_env.make_vec("JB-Minesweeper-v0", 3, render_mode="ansi", vectorization_mode="sync")
    for envs in (ours, theirs):
        envs.reset(seed=4)
        envs.step([0, 1, 2])
        envs.set_attr("label", ["a", "b", "c"])
    assert ours.autoreset_mode is AutoresetMode.NEXT_STEP
    for name in (
        "render_mode",
        "np_random_seed",
        "action_space",
        "label",
        "action_masks",
        "render",
    ):
        assert_same(ours.get_attr(name), theirs.get_attr(name))
    snapshot = ours.call("get_state")[1]
    assert_same(
        ours.call("set_state", snapshot, seed=1), theirs.call("set_state", snapshot, seed=1)
    )
    with pytest.raises(AttributeError, match="gravity"):
        ours.get_attr("gravity")
    with pytest.raises(AttributeError, match="as an option"):
        ours.set_attr("mines", 3)


def test_any_calls_from_several_threads_leave_a_sound_env():
    levels = [generate_level(seed, rows=80) for seed in range(40)]
    envs = jb_env.make_vec(
        "JB-Random-v0", 64, max_episode_steps=2, render_mode="ansi", num_threads=2
    )
    envs.reset(seed=0)
    envs.set_levels(level=levels)
    calls = [
        lambda n: envs.step(np.full(64, n % 18)),
        lambda n: envs.set_levels(
            level=levels[: 2 + n % 38], weights=range(1, 3 + n % 38), fresh=0.3
        ),
        lambda n: envs.set_levels(level_seeds=range(1 + n), weights=np.ones(1 + n)),
        lambda n: envs.replace_levels([1], [levels[n % 40].mutate(n)]),
        lambda n: envs.set_state(envs.get_state([n % 64])[0], range(9)),
        lambda n: envs.copy_states([n % 64], range(20, 40)),
        lambda n: n % 20 or (envs.reset(), envs.render()),
    ]
    with concurrent.futures.ThreadPoolExecutor(len(calls)) as pool:
        for each in [pool.submit(lambda call: [call(n) for n in range(200)], c) for c in calls]:
            each.result()
    assert envs.step(np.zeros(64, int))[0] in envs.observation_space
