import hashlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jb_env
from jb_env.games.jumpyball import Level, generate_level, load_level
from jb_env.games.jumpyball.analysis.features import shape_features
from jb_env.games.jumpyball.generate import JumpyBallGenerator
from jb_env.games.jumpyball.generator.compose import generate
from jb_env.games.jumpyball.generator.sections import (
    LEFTMOST,
    LONGEST_PIECE,
    RIGHTMOST,
    piece,
)
from jb_env.games.jumpyball.state import LEVEL_DTYPE, OBSTACLES, THEMES
from jb_env.util.errors import UserError


@pytest.mark.parametrize(
    ("seed", "difficulty", "digest"),
    [
        (0, 0, "7afc56115387e300"),
        (7, 0.5, "6c10059113844ba0"),
        (12345, 0.85, "bf05010b5f530cc9"),
        (2**63 - 1, 1, "70fcce96145a7f02"),
    ],
)
def test_a_level_depends_on_its_seed_and_difficulty_alone(seed, difficulty, digest):
    level = generate_level(seed, difficulty)
    assert hashlib.sha256(level.tiles.tobytes() + level.theme.encode()).hexdigest()[:16] == digest


@settings(deadline=None, derandomize=True, max_examples=200)
@given(st.integers(0, 2**63 - 1), st.floats(0, 1))
def test_every_level_is_well_formed_whatever_its_record_held(seed, difficulty):
    record = np.full(LEVEL_DTYPE.itemsize, 255, np.uint8).view(LEVEL_DTYPE)
    generate(record[0], seed, difficulty, JumpyBallGenerator().style[0])
    level = generate_level(seed, difficulty)
    assert record.tobytes() == level.packed.tobytes()

    tiles = level.tiles
    assert tiles.shape == (1020, 16)
    assert tiles[:40, 1:15].all()
    assert (np.count_nonzero(tiles[-6:], axis=1) >= 4).all()
    assert shape_features(level)["longest_gap"] <= 6
    rows, columns = np.nonzero(tiles == 2)
    assert 8 <= len(rows) <= 49
    assert np.diff([0, *rows, 1020]).max() < 150
    for ahead in range(5):
        assert tiles[rows + ahead, columns].all()


def test_pieces_fit_the_track_and_the_kinds_differ():
    shapes = set()
    for kind in range(len(OBSTACLES)):
        for hardness in (0, 35, 70, 100):
            for centre in (LEFTMOST, 8, RIGHTMOST):
                pieces = [piece(kind, n, 30 - 2 * n, centre, hardness, -1) for n in range(15)]
                assert all(0 <= tiles < 2**16 and rows <= LONGEST_PIECE for tiles, rows in pieces)
        shapes.add(tuple(pieces))
    assert len(shapes) == len(OBSTACLES) >= 8


def test_seeds_give_different_levels_in_every_theme_with_no_favourite_side():
    levels = [generate_level(seed) for seed in range(60)]
    assert len({level.tiles.tobytes() for level in levels}) == len(levels)
    assert {level.theme for level in levels} == set(THEMES)
    assert np.mean([level.tiles[:, :8].mean() / level.tiles[:, 8:].mean() for level in levels]) == (
        pytest.approx(1, abs=0.15)
    )


def test_higher_difficulty_leaves_less_track():
    shares = [
        np.mean([(generate_level(seed, difficulty).tiles > 0).mean() for seed in range(10)])
        for difficulty in (0, 0.25, 0.5, 0.75, 1)
    ]
    assert (np.diff(shares) < 0).all()


def test_the_env_plays_the_level_that_generate_level_gives():
    level = generate_level(11, 0.8)
    generated, loaded = jb_env.make("JB-Random-v0"), jb_env.make("JB-Ice-v0", level=level)
    for row in range(100, 1000, 200):
        options = {"level_seed": 11, "difficulty": 0.8, "start_row": row}
        seen, _ = generated.reset(seed=0, options=options)
        assert np.array_equal(seen, loaded.reset(seed=0, options={"start_row": row})[0])


@pytest.mark.filterwarnings("error::jb_env.LevelWarning")
def test_a_saved_level_loads_without_warnings(tmp_path):
    level = generate_level(3, 1)
    level.save(tmp_path / "mine.bmp")
    assert load_level(tmp_path / "mine.bmp", level.theme) == level


def test_numpy_numbers_serve_as_arguments():
    assert generate_level(np.uint8(7), np.float32(0.5)) == generate_level(7)


@pytest.mark.parametrize("seed", [-1, 2**63, 1.5, "7", None, True])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(UserError, match="seed must be an integer"):
        generate_level(seed)


@pytest.mark.parametrize("difficulty", [-0.1, 1.1, float("nan"), "hard", (0, 1)])
def test_a_bad_difficulty_is_refused(difficulty):
    with pytest.raises(UserError, match="difficulty must be a number from 0 to 1"):
        generate_level(0, difficulty)


@given(
    st.integers(0, 2**63 - 1),
    st.floats(0, 1),
    st.lists(st.sampled_from(OBSTACLES), min_size=1),
    st.integers(80, 1020),
)
def test_the_generator_keeps_to_its_options(seed, difficulty, obstacles, rows):
    level = generate_level(seed, difficulty, obstacles=obstacles, themes=["grass"], rows=rows)
    starts, ends, kinds = zip(*level.obstacles, strict=True)
    assert (len(level.tiles), level.theme, level.tiles[-1].any()) == (rows, "grass", True)
    assert set(kinds) <= set(obstacles)
    assert (np.diff(np.ravel([(0, *ends), (*starts, rows)], "F")) > 0).all()
    assert Level.from_json(level.to_json()).obstacles == level.obstacles
    assert Level(level.tiles).obstacles == []


@given(st.integers(0, 2**70))
def test_a_mutant_is_near_its_parent_and_fixed_by_its_seed(seed):
    parent = generate_level(seed % 50, 0.7, rows=120)
    child = parent.mutate(seed)
    assert child == parent.mutate(seed) != parent
    assert 0 < (child.tiles != parent.tiles).any(axis=1).sum() <= 70
    assert np.array_equal(child.tiles[:8], parent.tiles[:8])


def test_mutants_and_the_levels_of_other_options_never_change():
    options = {"obstacles": ["rings", "fork"], "themes": ["sky", "ice"], "rows": 200}
    mutants = [generate_level(seed, 0.7, rows=120).mutate(seed).tiles for seed in range(20)]
    styled = [generate_level(seed, 0.7, **options).packed for seed in range(20)]
    digests = [
        hashlib.sha256(b"".join(map(bytes, each))).hexdigest()[:16] for each in (mutants, styled)
    ]
    assert digests == ["2bf17644ea94d63a", "5759b80a9070af0a"]
