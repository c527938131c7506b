"""From pixels to tiles: the colours, the sizes, the warnings and the refusals."""

import numpy as np
import pytest
from games.jumpyball.picture_files import COLOURS, asymmetric_level, by_pillow
from PIL import Image

from jb_env.games.jumpyball.level import load_level
from jb_env.util.errors import LevelError, LevelWarning

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def load(tmp_path):
    def load(drawing, name="mine.png", **options):
        picture = COLOURS[drawing] if drawing.ndim == 2 else drawing
        (tmp_path / name).write_bytes(by_pillow(picture, "PNG"))
        return load_level(tmp_path / name, **options)

    return load


def track(rows=30, columns=16):
    tiles = np.zeros((rows, columns), np.uint8)
    tiles[:1020, :16] = 1
    return tiles


def with_pixel(colour):
    picture = COLOURS[track()]
    picture[5, 3] = picture[9, 1] = colour
    return picture


@pytest.mark.parametrize(
    ("colour", "tile"),
    [
        ((248, 248, 248), 0),
        ((248, 7, 7), 2),
        ((0, 0, 0), 1),
        ((255, 255, 224), 1),
        ((139, 69, 19), 1),
        ((255, 81, 0), 1),
        ((0, 0, 255), 1),
    ],
)
def test_only_the_top_five_bits_count(load, colour, tile):
    assert load(with_pixel(colour)).tiles[5, 3] == tile


@pytest.mark.parametrize(
    ("colour", "name"),
    [
        ((237, 28, 36), "red"),
        ((247, 0, 0), "red"),
        ((255, 8, 0), "red"),
        ((200, 80, 80), "red"),
        ((192, 0, 0), "red"),
        ((255, 85, 85), "red"),
        ((136, 0, 21), "red"),
        ((255, 128, 128), "red"),
        ((255, 247, 255), "white"),
        ((225, 225, 225), "white"),
    ],
)
def test_near_misses_are_track_and_warn(load, colour, name):
    with pytest.warns(LevelWarning, match=f"mine.png: near-{name}.*row 5, column 3") as caught:
        assert load(with_pixel(colour)).tiles[5, 3] == 1
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("rows", [16, 17, 1019, 1020])
def test_a_level_is_as_long_as_its_picture(load, rows):
    assert load(track(rows)).tiles.shape == (rows, 16)


@pytest.mark.parametrize("side", [2, 3, 10, 32])
def test_an_enlarged_picture_has_a_tile_per_block(load, side):
    tiles = asymmetric_level()
    np.testing.assert_array_equal(load(tiles.repeat(side, 0).repeat(side, 1)).tiles, tiles)


def test_white_margins_are_ignored_silently(load):
    assert load(track(1100, 41)).tiles.shape == (1020, 16)


def test_track_beyond_the_last_column_warns(load):
    tiles = track(30, 20)
    tiles[7, 18] = tiles[8, 16] = 1
    with pytest.warns(LevelWarning, match="ignored, first at row 7, column 18"):
        assert load(tiles).tiles.shape == (30, 16)


def test_track_beyond_the_last_row_warns_from_row_1024(load):
    tiles = track(1030)
    tiles[1020:1024] = 1
    assert len(load(tiles).tiles) == 1020
    tiles[1024, 4] = 1
    with pytest.warns(LevelWarning, match="row 1024, column 4"):
        load(tiles)


def test_a_long_empty_end_warns(load):
    tiles = track(60)
    tiles[40:] = 0
    load(tiles)
    tiles[39] = 0
    with pytest.warns(LevelWarning, match="row 38, column 0.* crop the picture to 39 rows"):
        assert len(load(tiles).tiles) == 60


def test_checkpoints_after_the_49th_are_track_and_warn(load):
    tiles = track()
    tiles.flat[20:69] = 2
    np.testing.assert_array_equal(load(tiles).tiles, tiles)
    more = tiles.copy()
    more[10, 7:9] = 2
    with pytest.warns(LevelWarning, match="49 of 51 checkpoints.*row 10, column 7"):
        np.testing.assert_array_equal(load(more).tiles, tiles)


def test_a_hole_under_the_start_warns(load):
    tiles = track()
    tiles[0, 8] = 0
    with pytest.warns(LevelWarning, match="start, at row 0, column 8"):
        load(tiles)


@pytest.mark.parametrize(
    ("drawing", "message"),
    [
        (track(30, 15), "too narrow"),
        (track(15), "too short"),
        (np.ones((30, 32), np.uint8), "enlarged 2 times.*too short"),
        (np.ones((16, 1020), np.uint8), "on its side, rotate"),
        (track(64, 65), "on its side"),
        (0 * track(), "no track at all"),
        (1 - track(30, 17), "17 pixels wide"),
        (np.ones((1100, 16), np.uint8), "1,100 rows, but a level ends after 1020"),
    ],
)
def test_unplayable_pictures_are_refused(load, drawing, message):
    with pytest.raises(LevelError, match=f"mine.png: .*{message}"):
        load(drawing)


def test_a_small_wide_picture_is_not_on_its_side(load):
    assert load(track(17, 64)).tiles.shape == (17, 16)


@pytest.mark.parametrize(
    ("path", "message"),
    [("absent.bmp", "no such file"), (".", "not a file"), ("a\0b", "read"), (7, "path")],
)
def test_bad_paths_are_refused(path, message):
    with pytest.raises(LevelError, match=message):
        load_level(path)


@pytest.mark.parametrize(
    ("stem", "theme"),
    [
        ("mine", "ice"),
        ("my-desert_2", "desert"),
        ("FOREST", "forest"),
        ("BlueSky3", "sky"),
        ("risky", "ice"),
        ("nice grass", "grass"),
        ("309", "ice"),
        ("333", "desert"),
        ("334", "grass"),
        ("seed-333", "ice"),
    ],
)
def test_the_file_name_chooses_the_theme(load, stem, theme):
    level = load(track(), f"{stem}.png")
    assert (level.theme, level.name) == (theme, stem)


def test_a_given_theme_wins(load):
    assert load(track(), "desert.png", theme="sky").theme == "sky"


def test_an_enlarged_picture_is_told_its_first_uneven_block(tmp_path):
    picture = np.full((160, 128), 255, np.uint8)
    picture[:, 48:80] = picture[43, 30] = 0
    Image.fromarray(picture).save(tmp_path / "zoom.png")
    with pytest.raises(LevelError, match="8 x 8 blocks, which the one at row 5, column 3 is not"):
        load_level(tmp_path / "zoom.png")


def test_a_wide_picture_is_told_what_widths_are_read(tmp_path):
    picture = np.full((600, 200, 3), 255, np.uint8)
    picture[:, 80:120] = 0
    Image.fromarray(picture).save(tmp_path / "wide.png")
    with pytest.raises(LevelError, match=r"200 pixels wide.*16 wide.*32, 48"):
        load_level(tmp_path / "wide.png")
