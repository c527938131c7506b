import json

import numpy as np
import pytest

from jb_agents.parallel.sweeps import sweep
from jb_agents.studies.prepared_level import prepare
from jb_agents.studies.review import review
from jb_env.gamekit.level import shipped
from jb_env.games.jumpyball import Level, generate_level, load_level, measure_difficulty
from jb_env.games.jumpyball.analysis.features import shape_features
from jb_env.games.jumpyball.state import THEMES
from jb_env.util.errors import UserError

SHORTEST = Level(np.ones((16, 16)))


def test_the_score_rises_from_ice_to_sky():
    calls = []
    levels = [load_level(shipped(f"jumpyball/{theme}.bmp")) for theme in THEMES]
    results = sweep(measure_difficulty, levels, report=calls.append)
    assert len(calls) == len(results) == len(THEMES)
    assert (np.diff([result.score for result in results]) > 0).all()
    assert all(result.interval[0] < result.score < result.interval[1] for result in results)


def test_the_score_rises_with_the_generators_difficulty():
    easy, hard = sweep(measure_difficulty, [generate_level(4, 0.2), generate_level(4, 0.8)])
    assert easy.interval[1] < hard.interval[0]


def test_the_seed_alone_fixes_the_result():
    alone, threaded = measure_difficulty(SHORTEST), sweep(measure_difficulty, [SHORTEST] * 2)[0]
    assert alone.to_json() == threaded.to_json()
    assert not np.array_equal(measure_difficulty(SHORTEST, seed=1).heat, alone.heat)


def released_json(level):
    return prepare(level).analyst.own_measure(level, 0).check_json


def test_a_review_finds_the_hard_stretch():
    tiles = np.ones((240, 16))
    tiles[125:175, :7] = tiles[125:175, 8:] = 0
    verdict = review(Level(tiles), effort=0.1)
    assert verdict.facts["route_seconds"] > 0
    assert not any("falls per" in line for line in verdict.lines)
    assert verdict.lines[2].startswith("Hardest: rows 120-179")
    assert (verdict.picture.dtype, verdict.picture.shape[2]) == (np.uint8, 3)
    difficulty = released_json(Level(tiles))["difficulty"]
    falls = sum(section["falls"] for section in difficulty["sections"])
    assert difficulty["finished"] == 1
    assert difficulty["score"] == pytest.approx(1000 * falls / (difficulty["episodes"] * 243))


def test_a_level_with_nowhere_to_land_gets_a_finite_verdict():
    tiles = np.zeros((100, 16))
    tiles[-1] = 1
    verdict = prepare(Level(tiles)).analyst.findings(Level(tiles), [])
    assert not verdict.has_route
    assert verdict.lines[0] == "No route found; the search got as far as row 0."
    difficulty = json.loads(json.dumps(released_json(Level(tiles)), allow_nan=False))["difficulty"]
    assert difficulty["score"] > 1000
    assert difficulty["finished"] == 0
    assert difficulty["sections"][1]["score"] is None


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


@pytest.mark.parametrize("seed", [-1, 0.5])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(UserError, match="must be an integer"):
        measure_difficulty(SHORTEST, seed)
