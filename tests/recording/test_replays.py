import itertools
import json

import gymnasium
import numpy as np
import pytest
from kit import assert_dataset_replays, every_kind
from PIL import Image

import jb_agents
import jb_env
from jb_env.cli import main
from jb_env.games.jumpyball import generate_level
from jb_env.recording.minari_export import write_dataset
from jb_env.recording.replay import every_tick


def recorded(env_id, seed=3, reset=None, **options):
    env = jb_env.make(env_id, **{"max_episode_steps": 150, **options})
    return env, jb_agents.record(jb_agents.load("random", env), env, seed, reset)


def played_back(replay):
    env = replay.make_env()
    env.reset(seed=replay.seed, options=replay.reset_options)
    for action in replay.actions:
        env.step(action)
    return env.unwrapped.state


@every_kind
def test_a_stored_replay_ends_in_the_same_state(env_id, tmp_path):
    env, replay = recorded(env_id)
    replay.save(tmp_path / "game.replay")
    assert (tmp_path / "game.replay").stat().st_size < 25_000
    assert jb_env.load_replay(tmp_path / "game.replay") == replay
    assert played_back(jb_env.load_replay(tmp_path / "game.replay")) == env.unwrapped.state


def test_it_holds_the_level_drawn_from_a_pool_and_needs_no_file(tmp_path):
    paths = [tmp_path / f"{seed}.bmp" for seed in range(4)]
    for seed, path in enumerate(paths):
        generate_level(seed).save(path)
    env, replay = recorded("JB-Ice-v0", reset={"start_row": 300}, level=paths, auto_jump=False)
    for path in paths:
        path.unlink()
    expected = env.unwrapped.state
    expected["level_index"] = 0
    assert played_back(replay) == expected


@pytest.mark.parametrize(
    "damage",
    [
        {"options": {"level": ["/some/file.bmp"]}},
        {"options": {"render_mode": "human"}},
        {"reset_options": {"level": "some/file.bmp"}},
        {"actions": [[18, 1]]},
        {"actions": [[0, 10**12]]},
        {"seed": -1},
        {"env_id": "CartPole-v1"},
        {"version": 99},
    ],
)
def test_a_damaged_replay_is_refused_by_name(damage, tmp_path):
    path = tmp_path / "bad.replay"
    path.write_text(json.dumps(recorded("JB-Ice-v0")[1].to_json() | damage))
    with pytest.raises(jb_env.FormatError, match=r"bad\.replay: "):
        jb_env.load_replay(path)


def test_actions_after_the_end_are_not_played():
    replay = recorded("JB-Ice-v0", lives=1)[1]
    replay.actions[:] = [4] * 100_000
    assert [state["falls"] for state in every_tick(replay)[1]][-2:] == [0, 1]


def test_a_gif_runs_at_real_speed(tmp_path):
    replay = recorded("JB-Ice-v0", max_episode_steps=25)[1]
    replay.save(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        durations = [gif.seek(frame) or gif.info["duration"] for frame in range(gif.n_frames)]
        assert gif.size == (240, 320)
    assert len(durations) > 30
    assert sum(durations) == pytest.approx(25 * 64 + 1000, abs=80)


def test_an_mp4_can_be_cut(tmp_path):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    recorded("JB-Ice-v0")[1].save(tmp_path / "run.mp4", seconds=0.5)
    assert ffmpeg.count_frames_and_secs(str(tmp_path / "run.mp4"))[0] == 15
    assert [path.name for path in tmp_path.iterdir()] == ["run.mp4"]


@pytest.fixture
def minari(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    return pytest.importorskip("minari")


@every_kind
def test_minari_loads_a_dataset_and_recovers_its_env(env_id, minari):
    replays = [recorded(env_id, seed, max_episode_steps=20)[1] for seed in range(2)]
    write_dataset("jb_env/test-v0", replays, {"obs_type": "pixels", "max_episode_steps": 20})
    dataset = minari.load_dataset("jb_env/test-v0")
    assert dataset.total_steps == sum(len(replay.actions) for replay in replays)
    assert_dataset_replays(dataset)
    assert dataset.recover_environment().spec.max_episode_steps == 20
    with pytest.raises(ValueError, match="already exists"):
        write_dataset("jb_env/test-v0", replays, {})


def test_a_dataset_takes_several_levels_but_one_set_of_options(minari):
    pairs = itertools.product(["JB-Ice-v0", "JB-Sky-v0"], [None, {"start_row": 200}])
    replays = [recorded(env_id, reset=reset)[1] for env_id, reset in pairs]
    write_dataset("levels-v0", replays, {})
    assert_dataset_replays(minari.load_dataset("levels-v0"))
    with pytest.raises(ValueError, match="replay 5 has another"):
        write_dataset("mixed-v0", [*replays, recorded("JB-Ice-v0", lives=2)[1]], {})


def test_a_dataset_has_the_scores_of_random_play_and_the_expert(minari, tmp_path):
    (tmp_path / "scored-v0").mkdir()  # as a killed process leaves it
    (tmp_path / ".scored-v0.unfinished").touch()
    write_dataset("scored-v0", [recorded("JB-Ice-v0")[1]], {})
    scores = minari.get_normalized_score(minari.load_dataset("scored-v0"), np.array([-28.2, 95.6]))
    assert scores == pytest.approx([0, 1], abs=0.02)


def test_a_dataset_has_the_observations_of_its_variant(minari):
    main(["record", "JB-GauntletPixels-v0", "--dataset", "seen-v0", "--episodes", "1"])
    dataset = minari.load_dataset("seen-v0")
    assert dataset[0].observations.shape[1:] == (32, 32, 3)
    assert_dataset_replays(dataset)


def test_the_command_records_a_run_as_it_observed_in_training(tmp_path):
    options = {"frame_stack": 2, "landing_hint": False, "max_episode_steps": 9}
    run = jb_agents.train("JB-Ice-v0", 1, fast=True, folder=tmp_path / "run", **options)
    words = ["record", "JB-Ice-v0", "--agent", str(run), "-Omax_episode_steps=9"]
    assert main([*words, "-o", str(tmp_path / "a.replay")]) == 0
    assert jb_env.load_replay(tmp_path / "a.replay").options["landing_hint"] is False


def test_a_replay_has_the_actions_that_a_wrapper_let_through():
    env = gymnasium.wrappers.StickyAction(jb_env.make("JB-Ice-v0", max_episode_steps=60), 0.5)
    replay = jb_agents.record("random", env)
    assert played_back(replay) == env.unwrapped.state


def test_a_wrapper_that_takes_more_steps_cannot_be_recorded():
    env = gymnasium.wrappers.MaxAndSkipObservation(jb_env.make("JB-Ice-v0"))
    with pytest.raises(ValueError, match="a wrapper takes steps of its own"):
        jb_agents.record("random", env)


def test_combined_datasets_keep_their_pixels(minari):
    for seed in range(2):
        replay = recorded("JB-Ice-v0", seed, max_episode_steps=20)[1]
        write_dataset(f"part-v{seed}", [replay], {"obs_type": "pixels", "max_episode_steps": 20})
    parts = [minari.load_dataset(f"part-v{seed}") for seed in range(2)]
    minari.combine_datasets(parts, "both-v0")
    for episode, part in zip(minari.load_dataset("both-v0"), parts, strict=True):
        np.testing.assert_array_equal(episode.observations, part[0].observations)
