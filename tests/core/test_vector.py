"""The native vector env's contract with Gymnasium, for every game."""

import copy
import itertools
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers import vector as wrappers
from kit import arrays_in, assert_same, every_kind, every_obs_type, random_actions, rollout

import jb_env
from jb_env.core.view import view_of


def sync_env(env_id, count, mode=AutoresetMode.NEXT_STEP, **options):
    return SyncVectorEnv([lambda: jb_env.make(env_id, **options)] * count, autoreset_mode=mode)


@every_kind
@every_obs_type
@pytest.mark.parametrize("mode", AutoresetMode)
def test_it_matches_sync_vector_env_exactly(env_id, obs_type, mode):
    options = {"obs_type": obs_type, "max_episode_steps": 9}
    options |= {"frame_stack": 2} if obs_type == "pixels" else {}
    ours = jb_env.make_vec(env_id, 3, autoreset_mode=mode, **options)
    theirs = sync_env(env_id, 3, mode, **options)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    assert_same(ours.reset(seed=5), theirs.reset(seed=5))
    for step, actions in enumerate(random_actions(ours, 60)):
        result = ours.step(actions)
        assert_same(result, theirs.step(actions))
        mask = (result[2] | result[3]) & (mode is AutoresetMode.DISABLED)
        mask[step % 3] |= step % 7 == 0  # So that episodes end at different times.
        if mask.any():
            assert_same(*(env.reset(options={"reset_mask": mask.copy()}) for env in (ours, theirs)))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_terminations_match_too_also_on_the_last_allowed_step(mode):
    env = jb_env.make("JB-Ice-v0", lives=1, sticky_actions=0)
    env.reset(seed=0)
    length = next(step for step in itertools.count(1) if env.step(1)[2])
    options = {"lives": 1, "sticky_actions": 0, "max_episode_steps": length}
    ours = jb_env.make_vec("JB-Ice-v0", 2, autoreset_mode=mode, **options)
    theirs = sync_env("JB-Ice-v0", 2, AutoresetMode(mode), **options)
    ours.reset(seed=0), theirs.reset(seed=0)
    for step in range(1, 3 * length):
        result = ours.step(np.array([1, 0]))
        assert_same(result, theirs.step(np.array([1, 0])))
        if step == length:
            assert (result[2].tolist(), result[3].tolist()) == ([True, False], [True, True])


def make_single(env_id, **options):
    return jb_env.make(env_id, **options)


def make_same_step(env_id, **options):
    return jb_env.make_vec(env_id, 2, autoreset_mode="SameStep", **options)


def make_sb3(env_id, **options):
    from jb_env.sb3 import make_vec_env

    return make_vec_env(env_id, 2, seed=0, **options)


@every_kind
@every_obs_type
@pytest.mark.parametrize("make", [make_single, make_same_step, make_sb3])
def test_results_are_new_and_the_callers_to_scribble_on(env_id, obs_type, make):
    kept_env, scribbled_env = (make(env_id, obs_type=obs_type, max_episode_steps=7) for _ in "ab")
    for env in (kept_env, scribbled_env):
        env.reset(**({} if make is make_sb3 else {"seed": 0}))
    kept, copies = [], []
    for action in random_actions(kept_env, 50):
        kept.append(kept_env.step(action))
        copies.append(copy.deepcopy(kept[-1]))
        result = scribbled_env.step(action)
        assert_same(result[:3], kept[-1][:3])
        for array in arrays_in(result):
            array[...] = 1
        result[-1].clear()
    assert_same(kept, copies)
    for first, second in itertools.combinations(arrays_in(kept[5:8]), 2):
        assert not np.shares_memory(first, second)


def test_the_final_observation_is_not_the_next_episodes_first():
    envs = make_same_step("JB-Ice-v0", max_episode_steps=20)
    envs.reset(seed=0)
    obs, *_, info = rollout(envs, 20)[-1]
    assert not np.array_equal(info["final_obs"][0], obs[0])


@every_kind
@pytest.mark.parametrize("obs_type", ["grid", "pixels"])
def test_results_depend_on_neither_threads_nor_batch_size(env_id, obs_type):
    options = {"obs_type": obs_type, "max_episode_steps": 11}
    whole = jb_env.make_vec(env_id, 7, num_threads=3, **options)
    part = jb_env.make_vec(env_id, 2, **options)
    whole.reset(seed=10), part.reset(seed=[15, 16])
    for actions in random_actions(whole, 40):
        expected = part.step(actions[5:])[:4]
        assert_same(tuple(array[5:] for array in whole.step(actions)[:4]), expected)
    whole.close()
    whole.close()


def test_envs_in_two_calling_threads_do_not_affect_each_other():
    def play(seed):
        envs = jb_env.make_vec("JB-Random-v0", 16, num_threads=2, lives=1)
        envs.reset(seed=seed)
        return rollout(envs, 200)

    with ThreadPoolExecutor(2) as pool:
        assert_same(list(pool.map(play, [0, 100])), [play(0), play(100)])


@every_kind
def test_a_partial_reset_leaves_the_others_and_the_options_alone(env_id):
    envs = wrappers.RecordEpisodeStatistics(jb_env.make_vec(env_id, 3))
    envs.reset(seed=0)
    for _ in range(3):
        envs.step(np.zeros(3, int))
    before, options = envs.unwrapped.state, {"reset_mask": np.array([False, True, False])}
    envs.reset(seed=[1, None, 3], options=dict(options))
    assert (envs.unwrapped.state == before).tolist() == [True, False, True]
    assert envs.episode_lengths.tolist() == [3, 0, 3]
    envs.unwrapped.reset(options=options)
    assert list(options) == ["reset_mask"]


def test_with_autoreset_disabled_an_ended_env_cannot_step():
    envs = jb_env.make_vec("JB-Ice-v0", 2, autoreset_mode="Disabled", max_episode_steps=1)
    envs.reset(seed=0)
    envs.step([0, 0])
    with pytest.raises(gymnasium.error.ResetNeeded, match="reset_mask"):
        envs.step([0, 0])


def test_each_env_keeps_its_own_autoreset_mode():
    envs = [jb_env.make_vec("JB-Ice-v0", 2, autoreset_mode=mode.value) for mode in AutoresetMode]
    assert [env.metadata["autoreset_mode"] for env in envs] == list(AutoresetMode)
    assert jb_env.make_vec("JB-Ice-v0").metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP


@pytest.mark.parametrize(("limit", "first_end"), [(None, 4000), (5, 5), (4001, 4001), (-1, None)])
def test_step_limits_work_as_in_sync_mode(limit, first_end):
    envs = gymnasium.make_vec("JB-Ice-v0", 1, max_episode_steps=limit, disable_env_checker=True)
    envs.reset(seed=0)
    assert next((step for step in range(1, 4100) if envs.step([0])[3][0]), None) == first_end


@every_kind
def test_gymnasiums_wrappers_work_on_the_default_mode(env_id):
    envs = wrappers.NormalizeObservation(jb_env.make_vec(env_id, 2, max_episode_steps=4))
    envs = wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(envs))
    envs.reset(seed=0)
    infos = [envs.step(np.zeros(2, int))[4][1] for _ in range(15)]
    assert [info["episode"]["l"] for info in infos if "episode" in info] == [4, 4, 4]


def test_it_renders_a_frame_per_env_for_record_video(tmp_path):
    pytest.importorskip("moviepy")
    envs = jb_env.make_vec("JB-Ice-v0", 2, render_mode="rgb_array")
    envs = wrappers.RecordVideo(envs, str(tmp_path), step_trigger=lambda n: n == 0, video_length=3)
    envs.reset(seed=0)
    assert [frame.shape for frame in envs.unwrapped.render()] == [(320, 240, 3)] * 2
    rollout(envs, 5)
    envs.close()
    assert [path.stat().st_size > 1000 for path in tmp_path.glob("*.mp4")] == [True]


def test_the_batched_space_behaves_as_gymnasiums_own():
    envs = jb_env.make_vec("JB-Ice-v0", 3)
    expected = batch_space(envs.single_observation_space, 3)
    assert envs.observation_space == expected
    assert envs.observation_space.sample() in expected
    assert envs.reset(seed=0)[0] in envs.observation_space


def test_a_jumpyball_env_takes_under_8_kb():
    jb_env.make_vec("JB-Random-v0", 1).reset()
    tracemalloc.start()
    envs = jb_env.make_vec("JB-Random-v0", 2000)
    envs.reset(seed=0)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held / envs.num_envs < 8000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 0}, "from 1 to 1,048,576"),
        ({"num_envs": 10**12}, "from 1 to 1,048,576"),
        ({"num_envs": 10**6, "obs_type": "pixels", "screen_size": 2048}, "limit of 4 GiB"),
        ({"num_threads": 0}, "from 1 to 256"),
        ({"autoreset_mode": "Next"}, "'NextStep', 'SameStep', 'Disabled'"),
        ({"render_mode": "rgb_array_list"}, "'human', 'rgb_array', 'ansi'"),
        ({"max_episode_steps": 0}, "-1 for no limit"),
    ],
)
def test_absurd_options_are_refused_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        jb_env.make_vec("JB-Ice-v0", **options)


@pytest.mark.parametrize(
    "arguments",
    [
        {"seed": [1, 2]},
        {"seed": -1},
        {"seed": [0, 1, 2.5]},
        {"options": {"reset_mask": np.zeros(3, bool)}},
        {"options": {"reset_mask": np.ones(2, bool)}},
        {"options": {"reset_mask": np.ones(3, int)}},
        {"seed": 1, "options": {"start_row": [0, 0, 5000]}},
        {"options": {"row": 3}},
    ],
)
def test_a_wrong_reset_changes_nothing(arguments):
    envs = jb_env.make_vec("JB-Ice-v0", 3)
    envs.reset(seed=0)
    rollout(envs, 3)
    before = envs.state
    with pytest.raises(ValueError, match=r"must be|unknown"):
        envs.reset(**arguments)
    assert_same(envs.state, before)


@pytest.mark.parametrize("actions", [[0], [[0, 0]], [0, 18], [0, -1], [0, 0.5], [0, np.nan], 0])
def test_wrong_actions_raise(actions):
    envs = jb_env.make_vec("JB-Ice-v0", 2)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="action"):
        envs.step(actions)


@every_kind
def test_any_array_of_actions_reaches_the_kernels_in_one_form(env_id):
    envs = jb_env.make_vec(env_id, 4, num_threads=2, autoreset_mode="SameStep", max_episode_steps=2)
    pinned = envs._engine._advance, envs._engine.observer._loop
    for each in pinned:
        each.call = each.dispatcher  # which compiles again for any other type
    envs.reset(seed=0)
    read_only = np.ones(4, np.int64)
    read_only.flags.writeable = False
    for actions in (np.ones(4, np.int32), np.ones(8, np.int64)[::-2], read_only, [1, 1, 1, 1]):
        envs.step(actions)
    envs.reset(options={"reset_mask": np.array([True, False, True, False])})
    envs.set_state(envs.get_state([1]), [2])
    view_of(envs).preview(1)
    assert [len(each.dispatcher.signatures) for each in pinned] == [1, 1]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_without_copies_the_results_are_the_same_in_reused_arrays(mode):
    fresh, reused = (
        jb_env.make_vec("JB-Random-v0", 5, copy=each, autoreset_mode=mode, max_episode_steps=4)
        for each in (True, False)
    )
    assert_same(reused.reset(seed=0), fresh.reset(seed=0))
    assert_same(rollout(reused, 20), rollout(fresh, 20))
    first, second = (reused.step(np.zeros(5, int)) for _ in range(2))
    assert [np.shares_memory(first[n], second[n]) for n in range(4)] == [True, False, False, False]


@pytest.mark.parametrize("grayscale", [False, True])
@pytest.mark.parametrize("depth", [2, 3, 4])
def test_a_stack_is_the_last_frames_side_by_side(depth, grayscale):
    options = {"obs_type": "pixels", "screen_size": (17, 23), "grayscale": grayscale}
    plain, stacked = (
        jb_env.make_vec("JB-Random-v0", 2, frame_stack=n, **options) for n in (1, depth)
    )
    frames = [plain.reset(seed=0)[0]] * depth
    assert_same(stacked.reset(seed=0)[0], np.concatenate(frames, -1))
    for _ in range(9):
        frames.append(plain.step([4, 5])[0])
        assert_same(stacked.step([4, 5])[0], np.concatenate(frames[-depth:], -1))
