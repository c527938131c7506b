import numpy as np
import pytest

import jb_agents
import jb_env
from jb_env.games.jumpyball import Level, generate_level
from jb_env.games.jumpyball.expert import Planner
from jb_env.games.jumpyball.rules import row_under
from jb_env.games.jumpyball.state import MAX_ROWS, SIGHT, THEMES


def play(env_id, episodes, **options):
    envs = jb_env.make_vec(env_id, num_envs=episodes, **options)
    return jb_agents.evaluate(jb_agents.load("expert", envs), envs, episodes).episodes


@pytest.fixture(scope="module")
def moments():
    """A level, the config, and the states and the expert's actions of an episode on it."""
    level = generate_level(5, 0.9)
    env = jb_env.make("JB-Ice-v0", level=level)
    expert, batch = jb_agents.load("expert", env), env.unwrapped._engine
    env.reset(seed=0)
    states, actions, ended = [], [], False
    while not ended:
        states.append(batch.states.copy())
        actions.append(expert(None))
        ended = any(env.step(actions[-1])[2:4])
    return level, batch.configs, np.concatenate(states), np.array(actions)


def actions_with_random_rows(moments, *, in_sight):
    level, configs, states, _ = moments
    levels = np.repeat(level.packed, len(states))
    ahead = np.arange(MAX_ROWS) - np.array([[row_under(row)] for row in states["row"]])
    changed = ((ahead >= 0) & (ahead < SIGHT)) == in_sight
    levels["track"][:, :MAX_ROWS][changed] = np.random.default_rng(0).integers(
        2**16, size=changed.sum()
    )
    return Planner()(states, levels, np.arange(len(states)), configs)


@pytest.mark.parametrize("theme", THEMES)
def test_it_finishes_a_shipped_level_with_few_falls(theme):
    episodes = play(f"JB-{theme.title()}-v0", 6)
    assert all(episode["success"] for episode in episodes)
    assert np.mean([episode["return"] for episode in episodes]) > 92


@pytest.mark.parametrize(
    "options",
    [
        {"auto_jump": False},
        {"sticky_actions": 0},
        {"sticky_actions": 0.4},
        {"frame_skip": 1, "max_episode_steps": 16_000},
        {"frame_skip": 10},
    ],
    ids=str,
)
def test_it_plays_under_other_options(options):
    episodes = play("JB-Grass-v0", 2, **options)
    assert all(episode["success"] and episode["falls"] <= 3 for episode in episodes)


def test_it_finishes_the_shortest_level():
    episodes = play("JB-Ice-v0", 4, level=Level(np.ones((16, 16))))
    assert all(episode["success"] and not episode["falls"] for episode in episodes)


def test_rows_out_of_sight_do_not_change_its_action(moments):
    assert np.array_equal(actions_with_random_rows(moments, in_sight=False), moments[-1])


def test_rows_in_sight_do(moments):
    assert np.mean(actions_with_random_rows(moments, in_sight=True) != moments[-1]) > 0.3


def test_it_has_no_memory_and_neither_reads_the_envs_stream_nor_writes(moments):
    level, configs, states, actions = moments
    backwards = states[::-1].copy()
    backwards["rng"] = 0
    before = backwards.tobytes()
    chosen = Planner()(backwards, level.packed, np.zeros(len(states), int), configs)
    assert np.array_equal(chosen, actions[::-1])
    assert backwards.tobytes() == before
