"""What paint programs do to a level by accident is refused or told, and decoration is not."""

import io

import numpy as np
import pytest
from kit import ROOT
from PIL import Image, ImageFilter, ImageOps

from jb_env import LevelError, LevelWarning
from jb_env.games.jumpyball import load_level

pytestmark = pytest.mark.filterwarnings("error")

SKY = Image.open(ROOT / "levels/jumpyball/sky.bmp").convert("RGB")
TILES = load_level(ROOT / "levels/jumpyball/sky.bmp").tiles
WHITE, BLACK, RED = (255, 255, 255), (0, 0, 0), (255, 0, 0)


@pytest.fixture
def load(tmp_path):
    def load(picture, name="mine.png"):
        Image.fromarray(np.asarray(picture, np.uint8)).save(tmp_path / name)
        return load_level(tmp_path / name).tiles

    return load


def painted(hole=WHITE, track=BLACK, checkpoint=RED):
    return np.array([hole, track, checkpoint])[TILES]


def enlarged(times, resample=Image.Resampling.NEAREST):
    return np.array(SKY.resize((int(16 * times), int(SKY.height * times)), resample))


@pytest.mark.parametrize("name", ["mine.png", "mine.gif"])
@pytest.mark.parametrize("quality", [30, 75, 95, 100])
@pytest.mark.parametrize("kind", ["JPEG", "WEBP"])
def test_a_picture_that_was_once_lossy_is_refused(load, kind, quality, name):
    SKY.save(data := io.BytesIO(), kind, quality=quality)
    with pytest.raises(LevelError, match=r"has [\d,]+ colours.*JPEG"):
        load(Image.open(data).convert("RGB"), name)


def test_a_jpeg_that_kept_its_white_and_lost_its_red_is_refused(load):
    picture = np.zeros((96, 16, 3), np.uint8)
    picture[64:72], picture[20, 8] = WHITE, RED
    Image.fromarray(picture).save(data := io.BytesIO(), "JPEG", quality=100, subsampling=2)
    with pytest.raises(LevelError, match="JPEG"):
        load(Image.open(data))


def test_a_smoothed_picture_is_refused(load):
    shrunk = Image.fromarray(enlarged(4)).resize(SKY.size, Image.Resampling.BICUBIC)
    for picture in (shrunk, SKY.filter(ImageFilter.GaussianBlur(0.4))):
        with pytest.raises(LevelError, match="smoothed"):
            load(picture)


@pytest.mark.parametrize("times", [2, 4, 16])
def test_an_enlargement_with_a_flaw_is_refused(load, times):
    stray = enlarged(times)
    stray[100 * times, 0] = 255 - stray[100 * times, 0]
    with pytest.raises(LevelError, match=f"{times} x {times} blocks.*row 100, column 0"):
        load(stray)


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (enlarged(4, Image.Resampling.BILINEAR), "uniform 4 x 4 blocks"),
        (enlarged(4)[:-1], "no multiple of 4"),
        (enlarged(1.5), "24 pixels wide, but a level is 16 wide"),
        (np.pad(painted(), ((0, 0), (3, 3), (0, 0)), constant_values=255), "22 pixels wide"),
        (painted().repeat(2, 0), "shorten it"),
    ],
)
def test_a_drawing_is_never_cut_down_to_its_corner(load, picture, message):
    with pytest.raises(LevelError, match=message):
        load(picture)


@pytest.mark.parametrize("hole", [(220, 220, 220), (200, 255, 200), (245, 245, 245), BLACK])
def test_a_background_that_is_not_white_is_refused(load, hole):
    with pytest.raises(LevelError, match=r"no pixel is white.*fill it with white"):
        load(painted(hole, track=(0, 0, 200)))


def test_a_background_that_hides_a_black_track_is_told(load):
    with pytest.warns(LevelWarning, match="no pixel is white"):
        load(painted(BLACK))


def test_a_background_with_some_white_left_is_told(load):
    picture = painted((200, 255, 200))
    picture[500:510, :2] = WHITE
    with pytest.warns(LevelWarning, match=r"background is plain track, first \(200, 255, 200\)"):
        load(picture)


def test_a_white_way_on_black_is_refused(load):
    with pytest.raises(LevelError, match="swap the two colours"):
        load(ImageOps.invert(SKY))


@pytest.mark.parametrize("checkpoint", [(76, 76, 76), (0, 255, 0), (255, 127, 39)])
def test_checkpoints_of_any_other_colour_are_told(load, checkpoint):
    with pytest.warns(LevelWarning, match=r"single dots are plain track.*use \(255, 0, 0\)"):
        load(painted(checkpoint=checkpoint))


@pytest.mark.parametrize("has_checkpoints", [True, False])
def test_a_track_of_many_clean_colours_loads(load, has_checkpoints):
    tiles = TILES if has_checkpoints else TILES.clip(0, 1)
    picture = painted()
    picture[tiles == 1] = np.random.default_rng(0).integers(
        0, (99, 255, 255), (np.sum(tiles == 1), 3)
    )
    np.testing.assert_array_equal(load(picture), tiles)
