"""Generated maps, overlaps, and why the ship is lost."""

import hashlib

import numpy as np
import pytest
from games.megamania.kit import ID
from hypothesis import given, settings
from hypothesis import strategies as st

from jb_agents.studies.blind import RANDOM, play_blind
from jb_agents.studies.prepared_level import prepare, read_levels
from jb_env.games.megamania import Level, generate_level
from jb_env.games.megamania.game import Megamania
from jb_env.games.megamania.level import map_text
from jb_env.games.megamania.render.sprites import foes

ANALYST = Megamania.analyst()(Megamania({}, []))


def test_generated_maps_never_change():
    texts = [generate_level(seed, seed / 11).to_json()["text"] for seed in range(12)]
    assert len(set(texts)) == 12
    assert hashlib.sha256("".join(texts).encode()).hexdigest()[:16] == "df1cf14a1c060df8"


@settings(max_examples=25)
@given(st.integers(0, 2**63 - 1), st.floats(0, 1))
def test_generated_maps_are_mirrored_and_no_two_enemies_share_a_pixel(seed, difficulty):
    level = generate_level(seed, difficulty)
    assert {(800 - x, y) for x, y in level.enemies} == set(level.enemies)
    drawing = (foes()[level.speed - 1, 0] >> 24).any(axis=0).repeat(4, 0).repeat(4, 1)
    screen = np.zeros((400, 800), int)
    for x, y in level.enemies:
        screen[y : y + len(drawing), (x + np.arange(drawing.shape[1])) % 800] += drawing
    assert screen.max() == 1
    assert ANALYST.notes(level) == []


def test_blind_policies_seldom_win_from_the_middle_difficulty_up():
    actions = [RANDOM, 3, 4, 5] * 10
    games = [
        episode.success
        for seed in range(6)
        for episode in play_blind(
            prepare(generate_level(seed, 0.5 + seed / 10)), actions, range(40), explain=False
        )
    ]
    assert np.mean(games) < 0.05


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 75)), min_size=1, max_size=64))
def test_any_places_can_be_written_as_a_map(places):
    assert Level(map_text(1, "R", places)).places == sorted(places)


@pytest.mark.parametrize(
    ("columns", "count"), [((0, 7), 0), ((3, 3), 0), ((0, 6, 30), 2), ((0, 75), 2)]
)
def test_enemies_overlap_within_seven_spaces_also_round_the_edge(columns, count):
    notes = ANALYST.notes(Level(map_text(1, "R", [(2, column) for column in columns])))
    assert [(int(note.message.split()[0]), note.row) for note in notes] == [(count, 2)] * bool(
        count
    )


def test_the_shipped_maps_get_no_warning():
    assert [note for level in read_levels(ID) for note in ANALYST.notes(level)] == []


def test_a_failure_names_the_enemy_whose_bomb_it_was():
    # The first enemy turns before it gets near the ship, which waits at the right wall.
    level = Level(map_text(9, "B", [(0, 0), (5, 50)]))
    failures = [each for e in play_blind(prepare(level), [2] * 4, range(4)) for each in e.failures]
    bombs = {
        (each.row, each.column, each.details["enemy"]) for each in failures if each.row is not None
    }
    assert bombs == {(5, 50, 1)}


def test_a_ship_that_no_bomb_reaches_runs_out_of_energy():
    (episode,) = play_blind(prepare(Level("1 B\nx")), [2], range(1))
    assert [(each.cause, each.details["ship_x"]) for each in episode.failures] == [
        ("out of energy", 760)
    ] * 3
