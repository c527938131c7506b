import numpy as np
import pytest
from games.megamania.kit import ID, map_text

import jb_env
from jb_env.core.view import view_of
from jb_env.gamekit.level import gather, shipped
from jb_env.games.megamania import Level

MAPS = gather(Level, shipped("megamania"), is_run=True)


def expert_of(envs):
    return view_of(envs).expert()


def share_won(envs, policy):
    envs.reset(seed=0)
    playing, won = np.ones(envs.num_envs, bool), 0
    while playing.any():
        _, _, over, late, info = envs.step(policy())
        assert not late.any()
        won += (info["is_success"] & playing).sum()
        playing &= ~over
    return won / envs.num_envs


def test_the_maps_speed_up_and_use_the_whole_format():
    speeds = [level.speed for level in MAPS]
    assert len(MAPS) >= 5
    assert speeds == sorted(set(speeds))
    assert {level.mode for level in MAPS} == set("RLBS")
    assert {y for level in MAPS for _, y in level.enemies} == set(range(50, 301, 50))
    assert any(len(set(level.enemies)) < len(level.enemies) for level in MAPS)


@pytest.mark.parametrize("level", MAPS, ids=lambda level: level.name)
def test_the_expert_clears_a_map_that_no_constant_action_does(level):
    envs = jb_env.make_vec(ID, num_envs=10, level=level)
    assert share_won(envs, expert_of(envs)) >= 0.8
    envs = jb_env.make_vec(ID, num_envs=60, level=level)
    assert share_won(envs, lambda: np.arange(60) % 6) == 0


@pytest.mark.parametrize(
    "options",
    [{}, {"level": MAPS[1], "frame_skip": 1}, {"level": Level(map_text([(40, 50)], 1, "B"))}],
)
def test_the_expert_wins_whole_runs(options):
    envs = jb_env.make_vec(ID, num_envs=5, **options)
    assert share_won(envs, expert_of(envs)) >= 0.8


def test_the_expert_neither_reads_the_random_stream_nor_writes_the_state():
    envs = jb_env.make_vec(ID, num_envs=4, level=MAPS[-1])
    envs.reset(seed=0)
    expert, states = expert_of(envs), envs.unwrapped._engine.states
    for _ in range(60):
        stored = states.tobytes()
        actions = expert()
        assert states.tobytes() == stored
        states["rng"] ^= np.uint64(0xDEADBEEF)
        assert expert().tolist() == actions.tolist()
        envs.step(actions)
