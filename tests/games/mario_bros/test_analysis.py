"""Generated stages, dead ends, and why Mario fails."""

import hashlib

import numpy as np
import pytest
from games.mario_bros.kit import ID, stage
from hypothesis import given, settings
from hypothesis import strategies as st

import jb_agents
import jb_env
from jb_agents.studies.blind import play_blind
from jb_agents.studies.prepared_level import prepare, read_levels
from jb_env.games.mario_bros import generate_level
from jb_env.games.mario_bros.dead_ends import dead_ends
from jb_env.games.mario_bros.expert import moves
from jb_env.games.mario_bros.physics import overlap


def test_generated_stages_never_change():
    texts = [generate_level(seed, seed / 11).to_json()["text"] for seed in range(12)]
    assert len(set(texts)) == 12
    assert hashlib.sha256("".join(texts).encode()).hexdigest()[:16] == "9a6af298ecd48553"


@settings(max_examples=25)
@given(st.integers(0, 2**63 - 1), st.floats(0, 1))
def test_nothing_overlaps_in_a_generated_stage(seed, difficulty):
    level = generate_level(seed, difficulty)
    pipes = [(x - 200 * (heading > 0), y - 44, 200, 88) for x, y, heading in level.pipes]
    boxes = [*level.platforms, *pipes, *(each.box for each in level.returns)]
    boxes += [(*level.start, 66, 84), *[level.pow] * bool(level.pow)]
    assert not any(overlap(one, other) for at, one in enumerate(boxes) for other in boxes[:at])


@pytest.mark.slow
def test_the_expert_wins_generated_stages():
    levels = [generate_level(seed, seed / 5) for seed in range(6)]
    envs = jb_env.make_vec(ID, 1, level=levels)
    assert jb_agents.evaluate(jb_agents.load("expert", envs), envs, 1).success_rate == 1


def test_the_shipped_stages_have_no_dead_end():
    assert [note for level in read_levels(ID) for note in dead_ends(level)] == []


@pytest.mark.parametrize(
    ("marks", "counts", "message"),
    [
        ([(20, 0, "p" * 50)], "2 0 1", "2 of the 2 enemies end up where"),
        ([(20, 90, "b")], "1 0 1", "only the POW block kills them"),
        ([(20, 0, "p" * 50), (23, 10, "1")], "2 0 300", "the last enemy comes after 304 s"),
    ],
)
def test_enemies_out_of_reach_are_named(marks, counts, message):
    (note,) = dead_ends(stage(*marks, counts=counts))
    assert message in note.message


@pytest.mark.parametrize(("counts", "cause"), [("1 0 0", "turtle"), ("0 1 0", "crab")])
def test_a_failure_names_the_enemy_and_the_place(counts, cause):
    level = stage(counts=counts)
    (episode,) = play_blind(prepare(level), [0], range(1))
    first = episode.failures[0]
    assert (first.cause, first.row) == (cause, 23)
    assert first.column == (level.start[0] + 33) // 10
    assert (first.details["enemy"], first.details["mario"]) == (0, "on the ground")


def test_a_full_table_of_moves_changes_no_action(monkeypatch):
    def actions():
        env = jb_env.make(ID, max_episode_steps=300)
        return jb_agents.record(jb_agents.load("expert", env), env).actions

    roomy = actions()
    monkeypatch.setattr(moves, "_MAX_POSES", 4096)
    assert np.array_equal(actions(), roomy)
