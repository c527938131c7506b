"""The benchmark's frozen levels, its protocol, and level replay."""

import hashlib
import json

import numpy as np
import pytest
from PIL import Image

import jb_agents
import jb_env
from jb_agents.gauntlet import protocol
from jb_agents.gauntlet.protocol import ENV_ID, UNSEEN_SEEDS, transfer_levels
from jb_agents.training.launch import training
from jb_env.cli import main
from jb_env.core.view import view_of
from jb_env.games.jumpyball import solve


def test_the_test_sets_are_frozen():
    envs = jb_env.make_vec(ENV_ID, 500)
    info = envs.reset(options={"level_seed": UNSEEN_SEEDS})[1]
    unseen = b"".join(view_of(envs).level(env).tobytes() for env in range(500))
    transfer = b"".join(level.name.encode() + level.tiles.tobytes() for level in transfer_levels())
    assert [hashlib.sha256(each).hexdigest()[:16] for each in (unseen, transfer)] == [
        "2b8dff52b0598d5d",
        "6629f4b0b4aa9e20",
    ]
    assert info["difficulty"].min() >= 0.5
    assert envs.reset(seed=0)[1]["level_seed"].max() < 2**31 < UNSEEN_SEEDS.start


def test_every_transfer_level_has_a_route_that_no_constant_action_follows():
    assert [level.name for level in transfer_levels() if not solve(level).found] == []
    envs = jb_env.make_vec(ENV_ID, 18 * 60, max_episode_steps=300)
    constant = jb_agents.evaluate(
        lambda _: np.arange(18 * 60) % 18, envs, levels=transfer_levels(), episodes_per_level=18
    )
    assert not any(each["success"] for each in constant.episodes)
    assert all(each["falls"] or each["progress"] < 0.01 for each in constant.episodes)


@pytest.fixture
def short(monkeypatch):
    monkeypatch.setattr(protocol, "UNSEEN_SEEDS", UNSEEN_SEEDS[:20])
    monkeypatch.setattr(protocol, "_WORST_LEVELS", 2)
    monkeypatch.setattr(protocol, "_ENVS", 40)


def test_the_expert_finishes_half_of_every_family(short, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["gauntlet", "expert", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert len(result["families"]) == 12
    assert min(family["success"]["mean"] for family in result["families"].values()) >= 0.5
    assert 35 < result["unseen"]["finish_seconds"] < 60
    assert Image.open(result["picture"]).width > 500


def test_a_name_a_policy_and_a_callable_score_alike(short, monkeypatch):
    monkeypatch.setattr(protocol, "_TRANSFER_EPISODES", 1)
    policy = jb_agents.load("ppo", jb_env.make(ENV_ID))
    first, *others = map(jb_agents.run_gauntlet, ("ppo", policy, lambda obs: policy(obs)))
    assert all(dict(other) == dict(first) for other in others)
    assert first["unseen"].success_rate > 0.6
    finishes = dict.fromkeys(UNSEEN_SEEDS[:20], 0)
    for episode in first["unseen"].episodes:
        finishes[episode["level_seed"]] += episode["success"]
    worst = {episode["level_seed"] for episode in first["worst"].episodes}
    assert sorted(finishes[seed] for seed in worst) == sorted(finishes.values())[:2]
    assert "dead_ends" in repr(first)


def test_a_run_is_told_which_of_its_options_give_way(short, tmp_path, monkeypatch):
    monkeypatch.setattr(protocol, "_TRANSFER_EPISODES", 1)
    tiny = {"fast": True, "settings": {"n_envs": 2, "n_steps": 4, "net_arch": [4]}}
    options = {"frame_skip": 8, "landing_hint": False, "max_episode_steps": 3}
    run = jb_agents.train(ENV_ID, 8, folder=tmp_path / "run", progress=False, **tiny, **options)
    with pytest.warns(UserWarning, match="trained with frame_skip=8.* scores it with frame_skip=4"):
        result = jb_agents.run_gauntlet(run)
    assert result.conditions["options"] == {"landing_hint": False}
    assert result.to_json()["conditions"]["trained_with"]["frame_skip"] == 8
    assert "frame_skip=8" in repr(result)


def test_a_callable_may_take_one_observation_at_a_time(short):
    assert jb_agents.run_gauntlet(lambda obs: 4).to_json()["transfer"]["finish_seconds"] is None


@pytest.mark.parametrize("agent", [object(), lambda obs: (np.zeros(len(obs), int), None)])
def test_what_is_no_agent_is_refused(agent):
    with pytest.raises(ValueError, match=r"unknown agent|an action for each"):
        jb_agents.run_gauntlet(agent)


def play(curriculum, envs, wins, gain=None, rounds=300):
    """Pretend episodes of one step, on levels that the env really draws."""
    rng = np.random.default_rng(0)
    for _ in range(rounds):
        indices = envs.reset()[1]["level_index"]
        levels = [curriculum.levels[index] for index in indices]
        assert [view_of(envs).run(env)[0] for env in range(envs.num_envs)] == levels
        success = rng.random(len(levels)) < [wins[level.theme] for level in levels]
        advantages = gain and [gain[level.theme] for level in levels]
        curriculum.update(indices, np.ones(len(levels), bool), success, advantages)


def share_of(curriculum, theme):
    return curriculum.weights @ [level.theme == theme for level in curriculum.levels]


@pytest.fixture
def envs():
    envs = jb_env.make_vec(ENV_ID, 16, rows=80, themes=["ice", "grass", "sky"])
    envs.reset(seed=0)
    return envs


WINS = {"ice": 1, "grass": 0.5, "sky": 0}


def test_sfl_prefers_levels_that_are_sometimes_won(envs):
    play(curriculum := jb_agents.LevelReplay(envs, score="sfl", size=64), envs, WINS)
    assert share_of(curriculum, "grass") > 0.55
    assert curriculum.weights.sum() == pytest.approx(1)


def test_plr_prefers_positive_advantages_and_accel_edits_those_levels(envs):
    curriculum = jb_agents.LevelReplay(envs, score="plr", size=64, mutation=0.9)
    play(curriculum, envs, WINS, {"ice": -5, "grass": 0.1, "sky": 1}, 60)
    assert share_of(curriculum, "sky") > 0.85
    assert sum(level.name.endswith("mutated") for level in curriculum.levels) > 30
    assert len(set(curriculum.levels)) > 40


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_manuals_loop_scores_the_level_that_was_played(mode):
    envs = jb_env.make_vec(ENV_ID, 1, autoreset_mode=mode, rows=80)
    curriculum, played = jb_agents.LevelReplay(envs, size=50), envs.reset(seed=0)[1]["level_index"]
    while not curriculum.scores.any():
        *_, terminated, truncated, infos = envs.step([3])
        last = infos.get("final_info", infos)
        curriculum.update(last["level_index"], terminated | truncated, last["is_success"])
    assert curriculum.scores.nonzero()[0] == played


def test_wrong_use_is_refused(envs):
    with pytest.raises(ValueError, match="generated levels"):
        jb_agents.LevelReplay(jb_env.make_vec("JB-Ice-v0", 2))
    curriculum, row = jb_agents.LevelReplay(envs, score="plr", size=8), np.zeros(16, int)
    for arguments, message in (
        ([row] * 3, "needs advantages"),
        ([row[:5]] * 4, "one shape"),
        ([row + 8] * 4, "level_index"),
    ):
        with pytest.raises(ValueError, match=message):
            curriculum.update(*arguments)


@pytest.mark.parametrize("recipe", ["fast/accel", "jumpyball"])
def test_a_curriculum_is_saved_and_resumed_with_its_run(recipe, tmp_path):
    settings = {
        "n_envs": 8,
        "n_steps": 16,
        "batch_size": 64,
        "level_replay": {"size": 16, "score": "plr"},
    }
    with training(
        ENV_ID, 1024, {"max_episode_steps": 9}, folder=tmp_path, recipe=recipe, settings=settings
    ) as trainer:
        trainer.train(progress=False)
    first = trainer._learner.curriculum
    assert first.weights.max() > 1.5 * first.weights.min()
    with training(ENV_ID, 2048, {}, folder=tmp_path, resume=True) as trainer:
        again = trainer._learner.curriculum
        assert (again.levels, again.weights.tolist()) == (first.levels, first.weights.tolist())
        trainer.train(progress=False)
    assert again.levels != first.levels
