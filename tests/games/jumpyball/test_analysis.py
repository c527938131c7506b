"""Why the ball falls, and checkpoints that are dead ends."""

import numpy as np
import pytest

from jb_agents.studies.blind import play_blind
from jb_agents.studies.hardness import measure_hardness
from jb_agents.studies.prepared_level import prepare, read_levels
from jb_env.games.jumpyball import Level, generate_level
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
    episodes = measure_hardness(level, effort=0.1).episodes
    named = [each.details.get("obstacle") for e in episodes for each in e.failures]
    assert named.count("islands") > named.count(None) == len(named) - named.count("islands")


def test_a_checkpoint_without_a_run_up_is_a_dead_end():
    tiles = np.ones((300, 16), np.uint8)
    tiles[150:180] = tiles[182:212] = 0
    tiles[100, 8] = tiles[180, 3] = 2
    assert [note[1:] for note in traps(Level(tiles), ORIGINAL)] == [(180, 3)]


def test_shipped_and_generated_levels_have_no_such_checkpoint():
    levels = [*read_levels("JB-Sky-v0"), generate_level(0, 1)]
    assert [note for level in levels for note in traps(level, ORIGINAL)] == []
