"""Level replay: its scores, screening, and its place in a run."""

import numpy as np
import pytest

import jb_agents
import jb_env
from jb_agents.curricula import screening
from jb_agents.runs.run import Run
from jb_agents.training.launch import training
from jb_env.core.view import view_of
from jb_env.games.jumpyball import Level

ENV_ID = "JB-Gauntlet-v0"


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


@pytest.mark.parametrize("recipe", ["fast/JB-Gauntlet-v0", "jumpyball"])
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
    first = trainer.runner.curriculum
    assert first.weights.max() > 1.5 * first.weights.min()
    with training(ENV_ID, 2048, {}, folder=tmp_path, resume=True) as trainer:
        again = trainer.runner.curriculum
        assert (again.levels, again.weights.tolist()) == (first.levels, first.weights.tolist())
        trainer.train(progress=False)
    assert again.levels != first.levels


def test_maxmc_is_the_best_return_minus_the_mean_value():
    envs = jb_env.make_vec(ENV_ID, 1, rows=80)
    curriculum = jb_agents.LevelReplay(envs, score="maxmc", size=16)
    for rewards, values, score in (([1, 4], [1, 3], 3), ([0, -2], [6, 8], -2), ([9, 1], [1, 1], 9)):
        columns = np.transpose([[[0, 0]], [[0, 1]], [[0, 0]], [rewards], [values]], (0, 2, 1))
        curriculum.update(*columns[:3], rewards=columns[3], values=columns[4])
        assert curriculum.scores[0] == score
    with pytest.raises(ValueError, match="needs rewards and values"):
        curriculum.update([0], [True], [True], [1.0])


def three_kinds(seed):
    """Flat, with a bend that rolling straight on misses, or with a hole that nobody can cross."""
    tiles = np.ones((120, 16), np.uint8)
    if seed % 3 == 1:
        tiles[30:, 4:] = 0
    elif seed % 3 == 2:
        tiles[16:] = 0
    return Level(tiles, name=("flat", "bend", "hopeless")[seed % 3])


def straight_on(obs):
    return np.full(len(obs), 3)


def screened(**options):
    envs = jb_env.make_vec(ENV_ID, 4, patience=30)
    options = {"screening": 0.5, "replay": 1, "size": 4, "candidates": 24, "trials": 2} | options
    return jb_agents.LevelReplay(envs, generate=three_kinds, **options), envs


def test_regret_keeps_the_levels_that_the_expert_wins_and_the_agent_loses():
    curriculum, _ = screened(score="regret")
    assert curriculum.screen(straight_on) > 0
    assert {level.name for level in curriculum.levels} == {"bend"}
    assert curriculum.scores.tolist() == [1] * 4


def test_screening_for_sfl_keeps_the_levels_that_are_sometimes_won():
    expert_half_the_time = type(
        "Half",
        (),
        {
            "__init__": lambda self, envs: setattr(self, "expert", jb_agents.load("expert", envs)),
            "__call__": lambda self, obs: np.where(np.arange(len(obs)) % 2, self.expert(obs), 3),
        },
    )
    curriculum, _ = screened(score="sfl")
    curriculum.screen(expert_half_the_time)
    assert {level.name for level in curriculum.levels} == {"bend"}
    assert curriculum.scores.tolist() == [0.25] * 4


def test_no_level_is_trained_on_before_it_was_screened():
    envs = jb_env.make_vec(ENV_ID, 32, rows=80, patience=20)
    curriculum = jb_agents.LevelReplay(
        envs, score="maxmc", screening=0.9, replay=1, size=50, candidates=6, trials=1, mutation=1
    )
    unscreened = set(curriculum.levels)
    curriculum.screen("ppo")
    drawn = {curriculum.levels[index] for index in envs.reset(seed=0)[1]["level_index"]}
    assert 1 < len(drawn) <= 6
    assert not drawn & unscreened
    zeros = np.zeros((5000, 32), int)
    curriculum.update(zeros, zeros, zeros, rewards=zeros, values=zeros)
    curriculum.screen("ppo")
    mutants = [level.name.endswith("mutated") for level in curriculum.levels]
    assert sum(mutants) == 6
    assert curriculum.scores[mutants].all()


def test_screening_keeps_to_its_share_and_to_the_budget(tmp_path):
    curriculum, envs = screened()
    before = list(curriculum.levels)
    assert 0 < curriculum.screen(straight_on, max_steps=100) <= 100
    assert curriculum.levels == before
    assert curriculum.screen(straight_on) == 0
    zeros = np.zeros((25, 4), int)
    curriculum.update(zeros, zeros, zeros)
    assert curriculum.screen(straight_on) > 1000
    curriculum.save(tmp_path / "pool.json")
    (again := screened()[0]).load(tmp_path / "pool.json")
    assert again.screen(straight_on) == 0
    assert (again.levels, again.scores.tolist()) == (curriculum.levels, curriculum.scores.tolist())
    assert view_of(envs).pool == curriculum.levels


def test_with_screening_the_other_episodes_are_fresh():
    envs = jb_env.make_vec(ENV_ID, 400, rows=80)
    jb_agents.LevelReplay(envs, screening=0.5, replay=0.5, size=10)
    assert np.mean(envs.reset(seed=0)[1]["level_index"] < 0) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"screening": 0}, "applies to screening only"),
        ({"screening": 0, "score": "regret"}, "during screening"),
        ({"score": "plr"}, 'use score="maxmc"'),
        ({"replay": 0.5}, "set replay=1"),
        ({"candidates": 50_000, "trials": 3}, "at most 100,000"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        screened(**options)


def test_screening_is_never_silently_left_out():
    curriculum, zeros = screened()[0], np.zeros(4, int)
    with pytest.raises(ValueError, match="cannot count the steps"):
        curriculum.callback()
    curriculum.update(zeros, zeros, zeros)
    with pytest.raises(ValueError, match=r"call screen\(agent\)"):
        curriculum.update(zeros, zeros, zeros)
    with pytest.raises(ValueError, match="has values"):
        screened(score="maxmc")[0].screen(straight_on)


@pytest.mark.parametrize("recipe", ["sfl_screening", "accel", "regret"])
def test_a_runs_budget_includes_the_steps_of_screening(recipe, tmp_path, monkeypatch):
    played, advance = [], screening.Rollout.step

    def counting(rollout, actions):
        played.append(int(rollout.playing.sum()) * (rollout.batch.size != 16))  # not the curve's
        return advance(rollout, actions)

    monkeypatch.setattr(screening.Rollout, "step", counting)
    replay = {"size": 8, "candidates": 5, "trials": 2, "screening": 0.5}
    settings = {"n_envs": 8, "batch_size": 64, "level_replay": replay}
    with training(
        "JB-GauntletWild-v0",
        6000,
        {},
        folder=tmp_path,
        recipe=f"fast/wild_{recipe}",
        settings=settings,
    ) as trainer:
        trainer.train(progress=False)
    curriculum = trainer.runner.curriculum
    assert Run.open(tmp_path).progress["steps"] == 6000
    # The curriculum does not hear of the last rollout.
    assert 0 < 6000 - sum(played) - curriculum._trained_steps <= 8 * 16
    assert sum(played) == pytest.approx(3000, abs=900)


def test_maxmc_is_refused_where_the_learner_changes_the_rewards(tmp_path):
    arguments = {"recipe": "fast/wild_robust_plr", "settings": {"caution": 1}}
    with pytest.raises(ValueError, match="set caution=0"):
        jb_agents.train("JB-GauntletWild-v0", 1, folder=tmp_path, **arguments)


def test_a_number_of_mines_that_the_generator_would_ignore_is_refused():
    with pytest.raises(ValueError, match="leave out mines"):
        jb_agents.LevelReplay(jb_env.make_vec("JB-Minesweeper-v0", 1, mines=20))


def test_ties_share_a_rank_and_the_lowest_and_oldest_score_is_evicted():
    envs = jb_env.make_vec(ENV_ID, 1, rows=80)
    curriculum = jb_agents.LevelReplay(envs, score="plr", size=8, staleness=0, replay=1)
    before = list(curriculum.levels)
    for level, score in enumerate([3, 1, 2, 2, 1, 9, 8]):
        curriculum.update([level], [True], [True], [score])
    weights = 1 / np.array([3, 7, 5, 5, 7, 1, 2])
    assert curriculum.weights[:7] == pytest.approx(weights / weights.sum())
    curriculum.update([7], [True], [True], [5])
    assert [n for n in range(8) if curriculum.levels[n] != before[n]] == [1]
