"""The Level type: its checks, and the forms in which it is stored."""

import io
import json
import pickle
import struct

import numpy as np
import pytest
from games.jumpyball.picture_files import asymmetric_level
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from jb_env.games.jumpyball.level import Level, load_level
from jb_env.games.jumpyball.state import THEMES
from jb_env.util.errors import FormatError, LevelError

TILES = asymmetric_level()


def test_a_level_cannot_be_changed():
    tiles = TILES.copy()
    level = Level(tiles)
    tiles[:] = 0
    np.testing.assert_array_equal(level.tiles, TILES)
    assert level.tiles.dtype == np.uint8
    with pytest.raises(ValueError, match="read-only"):
        level.tiles[0, 0] = 1
    with pytest.raises(AttributeError):
        level.theme = "sky"


@pytest.mark.parametrize("tiles", [TILES.tolist(), TILES.astype(float), np.asfortranarray(TILES)])
def test_any_array_of_tiles_will_do(tiles):
    assert Level(tiles) == Level(TILES)


@pytest.mark.parametrize(
    "tiles",
    [
        None,
        "track",
        [[1] * 16, [1]],
        np.ones((15, 16)),
        np.ones((1021, 16)),
        np.ones((20, 17)),
        np.ones((20, 16, 3)),
        np.zeros((20, 16)),
        *(np.full((20, 16), value) for value in (3, -1, 257, 1.5, np.nan, "1", 10**30)),
    ],
)
def test_bad_tiles_are_refused(tiles):
    with pytest.raises(LevelError, match="tile"):
        Level(tiles)


def test_an_unknown_theme_is_refused():
    with pytest.raises(LevelError, match="ice, desert, grass, forest, sky, not 'lava'"):
        Level(TILES, "lava")


def test_only_the_first_49_checkpoints_count():
    assert Level(np.full((20, 16), 2)).tiles.ravel().tolist() == [2] * 49 + [1] * 271


def test_levels_are_equal_by_tiles_and_theme():
    assert Level(TILES, name="a") == Level(TILES, name="b")
    assert Level(TILES) != Level(TILES, "sky")
    assert Level(TILES) != Level(np.minimum(TILES, 1))


def test_bit_c_of_a_packed_row_is_column_c():
    tiles = np.zeros((16, 16), int)
    tiles[2, [0, 15]] = 1, 2
    record = Level(tiles, "grass").packed[0]
    assert (record["rows"], record["theme"]) == (16, THEMES.index("grass"))
    assert (record["track"][2], record["checkpoints"][2]) == (0x8001, 0x8000)
    assert np.count_nonzero(record["track"]) == 1


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(16, 1020), st.sampled_from(THEMES))
def test_every_stored_form_gives_the_level_back(seed, rows, theme):
    level = Level(np.random.default_rng(seed).integers(0, 3, (rows, 16)), theme, "náme")
    document = json.dumps(level.to_json())
    assert len(document) < 4 * rows + 400
    for copy in (
        Level.from_json(json.loads(document)),
        Level.from_packed(level.packed[0], "náme"),
        pickle.loads(pickle.dumps(level)),
    ):
        np.testing.assert_array_equal(copy.tiles, level.tiles)
        assert (copy.theme, copy.name) == (theme, "náme")


@pytest.mark.parametrize(
    "change",
    [
        {"track": "ffff" * 15},
        {"track": "ffff" * 1021},
        {"track": "ffff" * 40 + "f"},
        {"track": "fff\N{ARABIC-INDIC DIGIT ONE}" * 40},
        {"track": "0000" * 40, "checkpoints": []},
        {"track": None},
        *({"checkpoints": [place]} for place in (-1, 10**30, 1.0, True, "8", [8], None)),
        {"checkpoints": [int(np.argmin(TILES))]},
        {"checkpoints": [8] * 50},
        {"checkpoints": 8},
        {"theme": "lava"},
        {"name": 3},
    ],
)
def test_a_damaged_document_is_refused(change):
    with pytest.raises((LevelError, FormatError)):
        Level.from_json(Level(TILES).to_json() | change)


@pytest.mark.parametrize("name", ["sky.bmp", "sky.PNG", "sky.gif"])
def test_a_saved_level_loads_again(tmp_path, name):
    Level(TILES, "sky").save(tmp_path / name)
    assert load_level(tmp_path / name) == Level(TILES, "sky")
    assert [path.name for path in tmp_path.iterdir()] == [name]
    with Image.open(tmp_path / name) as image:
        assert image.format == name[-3:].upper()


def test_a_saved_bmp_is_of_the_plainest_kind(tmp_path):
    Level(TILES).save(tmp_path / "mine.bmp")
    data = (tmp_path / "mine.bmp").read_bytes()
    assert struct.unpack_from("<IIiiHHI", data, 10) == (54, 40, 16, len(TILES), 1, 24, 0)


def test_a_lossy_suffix_is_refused(tmp_path):
    with pytest.raises(LevelError, match=r"\.bmp, \.png or \.gif"):
        Level(TILES).save(tmp_path / "mine.jpg")
    assert not list(tmp_path.iterdir())


def test_a_notebook_shows_a_picture():
    with Image.open(io.BytesIO(Level(TILES)._repr_png_())) as image:
        assert image.format == "PNG"
        assert len(image.getcolors(10_000)) > 5
