"""Why and where the ball falls, and checkpoints that are dead ends."""

import numpy as np
import pytest
from kit import ROOT

from jb_agents.studies.blind import play_blind
from jb_agents.studies.hardness import measure_hardness
from jb_agents.studies.prepared_level import prepare, read_levels
from jb_agents.studies.review import review
from jb_env.games.jumpyball import Level, generate_level, load_level
from jb_env.games.jumpyball.analysis.features import shape_features
from jb_env.games.jumpyball.analysis.traps import traps
from jb_env.games.jumpyball.simulate import ORIGINAL

FORWARD = 3


@pytest.mark.parametrize(
    ("columns", "cause"), [(slice(0, 16), "gap"), (slice(5, 12), "hole"), (slice(5, 16), "edge")]
)
def test_a_fall_names_its_tile_and_what_is_around_it(columns, cause):
    tiles = np.ones((100, 16), np.uint8)
    tiles[10:90, columns] = 0
    (episode,) = play_blind(prepare(Level(tiles)), [FORWARD], range(1))
    (failure,) = episode.failures
    assert (failure.cause, failure.column, failure.details["obstacle"]) == (cause, 8, None)
    assert 10 <= failure.row < 90


def test_a_fall_in_a_generated_level_names_its_obstacle():
    level = generate_level(0, 1, obstacles=["islands"], rows=200)
    named = [each.details.get("obstacle") for each in measure_hardness(level, effort=0.1).failures]
    assert named.count("islands") > named.count(None) == len(named) - named.count("islands")


def test_a_checkpoint_without_a_run_up_is_a_dead_end():
    tiles = np.ones((300, 16), np.uint8)
    tiles[150:180] = tiles[182:212] = 0
    tiles[100, 8] = tiles[180, 3] = 2
    assert [note[1:] for note in traps(Level(tiles), ORIGINAL)] == [(180, 3)]


def test_shipped_and_generated_levels_have_no_such_checkpoint():
    levels = [*read_levels("JB-Sky-v0"), generate_level(0, 1)]
    assert [note for level in levels for note in traps(level, ORIGINAL)] == []


def drawn(name):
    return load_level(ROOT / f"tests/fixtures/levels/drawn/{name}.png")


@pytest.mark.parametrize(
    ("name", "where", "cause"),
    [
        ("bridges", "rows 215 to 274", "a bridge one tile wide"),
        ("dead-end", "rows 60 to 149, columns 0 to 7", "a dead end"),
        ("one-hard-spot", "rows 780 to 860", "islands two tiles wide, with gaps of up to six rows"),
        ("zigzag", "rows 40 to 214", "a winding path two tiles wide"),
    ],
)
def test_the_first_place_is_the_one_that_was_drawn_to_be_hard(name, where, cause):
    place = measure_hardness(drawn(name), effort=0.3).places[0]
    assert (place.where, place.cause) == (where, cause)


def test_a_level_that_is_won_by_holding_a_key_is_easy():
    result = measure_hardness(drawn("long-jumps"), effort=0.1)
    assert (result.value, result.failure_rate, result.blind_policy) == (0, 0, "always forward")


def test_a_hard_place_does_not_hide_a_later_one():
    tiles = np.vstack([drawn("zigzag").tiles] * 3)
    places = measure_hardness(Level(tiles)).places
    assert sorted(place.rows[0] for place in places[:3]) == [40, 280, 520]
    assert places[2].share > 0.2


def test_hardness_rises_from_ice_to_sky():
    levels = read_levels(["JB-Ice-v0", "JB-Grass-v0", "JB-Sky-v0"])
    ice, grass, sky = (measure_hardness(level, effort=0.3).value for level in levels)
    assert ice < grass < sky


def test_a_level_with_nowhere_to_land_gets_a_verdict():
    tiles = np.zeros((100, 16))
    tiles[-1] = 1
    verdict = review(Level(tiles), effort=0.1)
    assert (verdict.winnable, verdict.hardness) == (False, 1)
    assert verdict.lines[1] == "No route found; the search got as far as row 0."
    assert verdict.places[0].cause == "a gap of 99 rows"


def test_features_of_a_known_shape():
    tiles = np.zeros((40, 16))
    tiles[:16, :8] = tiles[20:, 12:14] = 1
    tiles[10, 4] = 2
    assert shape_features(Level(tiles)) == pytest.approx(
        {
            "track_share": (16 * 8 + 20 * 2) / 640,
            "gap_share": 4 / 40,
            "longest_gap": 4,
            "mean_width": (16 * 8 + 20 * 2) / 36,
            "narrow_share": 20 / 36,
            "sideways_shift": 10 * 9 / 26,
            "checkpoint_spacing": 20,
        }
    )
