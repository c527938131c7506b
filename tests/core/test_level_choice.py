"""Which level an episode gets: pools, seeds, weights and reset options."""

import gymnasium
import numpy as np
import pytest
from kit import assert_same, every_kind, rollout

import jb_env
from jb_env.gamekit.level_folder import level_files
from jb_env.games.jumpyball import Level, generate_level


def drawn(envs, key, **reset):
    return envs.reset(**reset)[1][key].tolist()


@pytest.mark.parametrize("seeds", [range(100, 110, 3), range(9, 0, -4), [5, 2**62], np.array([4])])
def test_levels_come_from_the_listed_seeds(seeds):
    envs = jb_env.make_vec("JB-Random-v0", 100, level_seeds=seeds)
    assert set(drawn(envs, "level_seed", seed=0)) == set(seeds)


def test_a_levels_seed_fixes_its_difficulty_within_the_pair():
    envs = jb_env.make_vec("JB-Random-v0", 400, level_seeds=range(50), difficulty=(0.2, 0.6))
    _, info = envs.reset(seed=0)
    pairs = set(zip(info["level_seed"], info["difficulty"], strict=True))
    assert len(pairs) == len(set(info["level_seed"]))
    assert 0.2 <= info["difficulty"].min() < 0.25
    assert 0.55 < info["difficulty"].max() <= 0.6


def test_a_generated_level_is_that_of_generate_level():
    generated = jb_env.make("JB-Random-v0", obs_type="pixels")
    fixed = jb_env.make("JB-Ice-v0", obs_type="pixels", level=generate_level(7, 0.8))
    generated.reset(seed=0, options={"level_seed": 7, "difficulty": 0.8}), fixed.reset(seed=0)
    for _ in range(300):
        assert_same(generated.step(3)[:4], fixed.step(3)[:4])


def test_each_env_may_ask_for_its_level_for_one_episode():
    envs = jb_env.make_vec("JB-Random-v0", 3, max_episode_steps=1, level_seeds=[99])
    _, info = envs.reset(options={"level_seed": [1, None, 3], "difficulty": 0.25})
    assert info["level_seed"].tolist() == [1, 99, 3]
    assert info["difficulty"].tolist() == [0.25] * 3
    assert rollout(envs, 2)[-1][4]["level_seed"].tolist() == [99] * 3


def test_set_levels_rules_later_episodes_only():
    envs = jb_env.make_vec("JB-Random-v0", 300, max_episode_steps=2, level_seeds=[1])
    envs.reset(seed=0)
    envs.unwrapped.set_levels(level_seeds=range(5, 8), weights=[0, 3, 1], difficulty=1)
    infos = [result[4] for result in rollout(envs, 3)]
    assert set(infos[1]["level_seed"]) == {1}
    assert set(infos[2]["level_seed"]) == {6, 7}
    assert 200 < (infos[2]["level_seed"] == 6).sum() < 250
    assert set(infos[2]["difficulty"]) == {1}


@pytest.mark.parametrize(
    "changes",
    [
        {"level_seeds": []},
        {"level_seeds": 0.5},
        {"level_seeds": [-1]},
        {"level_seeds": range(2**70)},
        {"level_seeds": [3, 4], "weights": [1]},
        {"level_seeds": [3], "difficulty": (0.9, 0.1)},
        {"weights": [0]},
        {"weights": [np.nan]},
        {"difficulty": 2},
        {"seeds": [1]},
    ],
)
def test_wrong_level_settings_change_nothing(changes):
    envs = jb_env.make_vec("JB-Random-v0", 2, level_seeds=[1], difficulty=0.5)
    with pytest.raises(ValueError, match=r"must be|unknown"):
        envs.set_levels(**changes)
    assert drawn(envs, "level_seed") == [1, 1]
    assert drawn(envs, "difficulty") == [0.5, 0.5]


def test_a_folder_is_a_pool_that_can_be_weighted_and_indexed(tmp_path):
    for seed in (10, 2, 1):
        generate_level(seed).save(tmp_path / f"level{seed}.bmp")
    envs = jb_env.make_vec("JB-Ice-v0", 40, level=tmp_path)
    assert [level.name for level in envs._engine.sampler.levels] == ["level1", "level2", "level10"]
    assert set(drawn(envs, "level_index", seed=0)) == {0, 1, 2}
    envs.set_levels(weights=[0, 0, 1])
    assert set(drawn(envs, "level_index")) == {2}
    assert set(drawn(envs, "level_index", options={"level": 1})) == {1}
    assert set(drawn(envs, "level_index", options={"level": tmp_path / "level1.bmp"})) == {0}
    assert set(drawn(envs, "level_index", options={"level": generate_level(3)})) == {-1}


@pytest.mark.parametrize("env_id", ["JB-Ice-v0", "JB-Random-v0"])
def test_levels_given_at_reset_do_not_pile_up_or_disturb_other_envs(env_id):
    envs, twin = (jb_env.make_vec(env_id, 2) for _ in "ab")
    envs.reset(seed=0), twin.reset(seed=0)
    for rows in range(16, 200):
        level = Level(np.ones((rows, 16), np.uint8))
        envs.reset(options={"level": level, "reset_mask": np.array([False, True])})
        assert envs._engine.level(1)["rows"] == rows
        assert_same(envs.step([3, 3])[0][0], twin.step([3, 3])[0][0])
    assert len(envs._engine.bank.levels) <= 8


def test_a_start_row_drops_the_ball_on_track_and_pays_nothing_for_the_ground_behind():
    env = jb_env.make("JB-Sky-v0")
    for row in range(50, 1000, 37):
        _, info = env.reset(seed=0, options={"start_row": row})
        assert env.unwrapped.state["row"] == pytest.approx(row, abs=12)
        assert info["progress"] == pytest.approx(row / 1023, abs=0.02)
        results = [env.step(0) for _ in range(30)]
        assert results[-1][4]["falls"] == 0
        assert sum(result[1] for result in results) < 0


def test_a_run_of_stages_is_in_numeric_order_and_reports_gaps(tmp_path):
    for name in ("fase10.txt", "Fase2.TXT", "fase1.txt", "highscores.txt", ".fase3.txt"):
        (tmp_path / name).touch()
    with pytest.warns(jb_env.LevelWarning) as caught:
        files = level_files(tmp_path, (".txt",), is_run=True)
    assert [path.name for path in files] == ["fase1.txt", "Fase2.TXT", "fase10.txt"]
    gap, left_out = (str(each.message) for each in caught)
    assert ["left out" in left_out, "number 3" in gap] == [True, True]


@every_kind
def test_a_level_is_read_only(env_id):
    env = jb_env.make(env_id)
    for level in env.unwrapped._engine.game.levels or [generate_level(0)]:
        for name in vars(level).keys() - {"name"}:
            with pytest.raises(AttributeError, match="read-only"):
                setattr(level, name, None)


def test_a_huge_range_of_seeds_is_never_spelled_out():
    env = gymnasium.make("JB-Random-v0", level_seeds=range(2**50, 2**51))
    assert env.reset(seed=0)[1]["level_seed"] in range(2**50, 2**51)
