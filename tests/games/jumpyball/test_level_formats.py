"""Every way that an editor saves a level gives the same tiles; damage gives a LevelError."""

import struct
import warnings

import numpy as np
import pytest
from games.jumpyball.picture_files import (
    COLOURS,
    RGB555,
    RGB565,
    RGB888,
    WHITE,
    asymmetric_level,
    bmp,
    by_pillow,
    literal,
    masked_bmp,
    palette_bmp,
    png,
    run_length_bmp,
    runs,
    true_colour_bmp,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from jb_env.games.jumpyball.level import load_level
from jb_env.util.errors import LevelError, LevelWarning

pytestmark = pytest.mark.filterwarnings("error")

TILES = asymmetric_level()
TRACK = np.minimum(TILES, 1)
RGB = COLOURS[TILES]
BLACK = (0, 0, 0)
OVER_BLACK = np.array([BLACK, *COLOURS[1:]], np.uint8)  # for holes that are see-through
RGBA = np.dstack([OVER_BLACK[TILES], 255 * TRACK])
ARGB8888, ARGB1555 = (*RGB888, 0xFF000000), (*RGB555, 0x8000)


def with_alpha(alpha):
    return np.dstack([RGB, np.broadcast_to(alpha, TILES.shape)]).astype(np.uint8)


def odd_literals(depth):
    return lambda row: literal(row[:3], depth) + literal(row[3:8], depth) + runs(row[8:], depth)


def skipping_holes(row):
    return b"".join(bytes([1, tile]) if tile else b"\0\2\1\0" for tile in row)


WITH_CHECKPOINTS = {
    "24-bit": true_colour_bmp(RGB),
    "top-down": true_colour_bmp(RGB, top_down=True),
    **{f"{n}-byte header": true_colour_bmp(RGB, header=n) for n in (12, 52, 56, 64, 108, 124)},
    **{f"{depth}-bit": palette_bmp(TILES, depth) for depth in (2, 4, 8)},
    "8-bit, oldest header": palette_bmp(TILES, 8, header=12),
    "4-bit V5": palette_bmp(TILES, 4, header=124),
    "RLE8": run_length_bmp(TILES, 8, lambda row: runs(row, 8)),
    "RLE8 odd literals": run_length_bmp(TILES, 8, odd_literals(8)),
    "RLE8 skips": run_length_bmp(TILES, 8, skipping_holes),
    "RLE8 short rows": run_length_bmp(TILES, 8, lambda row: runs(np.trim_zeros(row, "b"), 8)),
    "RLE4": run_length_bmp(TILES, 4, lambda row: runs(row, 4)),
    "RLE4 odd literals": run_length_bmp(TILES, 4, odd_literals(4)),
    "555": masked_bmp(RGB, 16, RGB555, declared=False),
    "555 masks": masked_bmp(RGB, 16, RGB555),
    "565": masked_bmp(RGB, 16, RGB565),
    "565, 56-byte header": masked_bmp(RGB, 16, RGB565, header=56),
    "32-bit, spare byte 0": masked_bmp(RGB, 32, RGB888, declared=False),
    "32-bit, spare byte 255": masked_bmp(with_alpha(255), 32, ARGB8888, declared=False),
    "32-bit, spare byte 7": masked_bmp(with_alpha(7), 32, ARGB8888, declared=False),
    "32-bit, spare byte first": masked_bmp(RGB, 32, [m << 8 for m in RGB888], header=108),
    "V5 alpha": masked_bmp(RGBA, 32, ARGB8888, header=124),
    "V5 alpha all 0": masked_bmp(with_alpha(0), 32, ARGB8888, header=124),
    "1555 alpha": masked_bmp(RGBA, 16, ARGB1555, header=124),
    "plain 32-bit alpha": masked_bmp(RGBA, 32, ARGB8888, declared=False),
    "Pillow's RGBA BMP": by_pillow(RGBA, "BMP"),
    "PNG": png(RGB, 8, 2),
    "48-bit PNG": png(RGB.astype(int) * 257, 16, 2),
    "RGBA PNG": png(RGBA, 8, 6),
    "64-bit PNG": png(RGBA.astype(int) * 257, 16, 6),
    "palette PNG": png(TILES, 2, 3, PLTE=COLOURS.tobytes()),
    "palette PNG with alpha": png(TILES, 8, 3, PLTE=OVER_BLACK.tobytes(), tRNS=b"\0"),
    "colour-key PNG": png(OVER_BLACK[TILES], 8, 2, tRNS=bytes(6)),
    "48-bit colour-key PNG": png(
        np.maximum(OVER_BLACK[TILES].astype(int), 1) * 257, 16, 2, tRNS=b"\1" * 6
    ),
    "GIF": by_pillow(TILES, "GIF", COLOURS),
    "transparent GIF": by_pillow(TILES, "GIF", OVER_BLACK, transparency=0),
}
WITHOUT_RED = {
    **{f"{n}-bit black, white": palette_bmp(1 - TRACK, n, (BLACK, WHITE)) for n in (1, 4, 8)},
    "1-bit white, black": palette_bmp(TRACK, 1, (WHITE, BLACK)),
    "RLE8 black, white": run_length_bmp(1 - TRACK, 8, lambda row: runs(row, 8), (BLACK, WHITE)),
    "Pillow's black, white": by_pillow(1 - TRACK, "BMP", (BLACK, WHITE)),
    "1-bit PNG": png(1 - TRACK, 1, 0),
    "grey PNG": png(RGB[..., 1], 8, 0),
    "16-bit grey PNG": png(np.where(TRACK, 0x4040, 0xFFFF), 16, 0),
    "LA PNG": png(RGBA[..., 2:], 8, 4),
    **{f"{n}-bit grey-key PNG": png(1 - TRACK, n, 0, tRNS=b"\0\1") for n in (1, 2, 4, 8, 16)},
}


@pytest.fixture
def load(tmp_path):
    def load(data, name="mine.bmp"):
        (tmp_path / name).write_bytes(data)
        return load_level(tmp_path / name)

    return load


@pytest.mark.parametrize("form", WITH_CHECKPOINTS)
def test_each_form_gives_the_same_tiles(load, form):
    np.testing.assert_array_equal(load(WITH_CHECKPOINTS[form]).tiles, TILES)


@pytest.mark.parametrize("form", WITHOUT_RED)
def test_each_form_without_red_gives_the_same_track(load, form):
    np.testing.assert_array_equal(load(WITHOUT_RED[form]).tiles, TRACK)


@pytest.mark.parametrize("depth", [1, 4, 8, 24])
def test_row_padding_is_not_read_as_pixels(load, depth):
    wide = np.pad(TRACK, ((0, 0), (0, 3)))
    palette = (WHITE, BLACK)
    data = true_colour_bmp(COLOURS[wide]) if depth == 24 else palette_bmp(wide, depth, palette)
    np.testing.assert_array_equal(load(data).tiles, TRACK)


def test_half_transparent_pixels_are_laid_on_white(load):
    picture = RGBA.copy()
    picture[1, :2] = (0, 0, 0, 128), (0, 0, 0, 3)
    assert load(png(picture, 8, 6)).tiles[1, :2].tolist() == [1, 0]


def test_an_exif_rotation_is_refused(load):
    exif = Image.Exif()
    exif[0x112] = 1
    np.testing.assert_array_equal(load(by_pillow(RGB, "PNG", exif=exif)).tiles, TILES)
    exif[0x112] = 3
    with pytest.raises(LevelError, match="EXIF rotation"):
        load(by_pillow(RGB, "PNG", exif=exif))


@pytest.mark.parametrize("kind", ["GIF", "PNG"])
def test_an_animation_is_refused(load, kind):
    data = by_pillow(RGB, kind, save_all=True, append_images=[Image.fromarray(RGB[::-1])])
    with pytest.raises(LevelError, match="is an animation"):
        load(data)


REFUSED = {
    "empty": (b"", "empty"),
    "text": (b"################\n" * 20, "not a BMP, PNG or GIF"),
    "TIFF": (by_pillow(RGB, "TIFF"), "not a BMP, PNG or GIF"),
    "JPEG": (by_pillow(RGB, "JPEG", quality=100), "JPEG.*lossy"),
    "JPEG inside a BMP": (bmp([by_pillow(RGB, "JPEG")] * 16, 16, 0, coding=4), "compression 4"),
    "WebP": (by_pillow(RGB, "WEBP"), "WEBP.*lossy"),
    "4444": (masked_bmp(RGBA, 16, (0xF00, 0xF0, 0xF, 0xF000), header=124), "unusual"),
    "odd masks": (masked_bmp(RGB, 32, (0xFF000000, 0xFF0, 0xFF0000)), "unusual"),
    "compression 6": (masked_bmp(RGBA, 32, ARGB8888, coding=6), "compression 6"),
    "cut-off BMP": (true_colour_bmp(RGB)[:-10], "cut off"),
    "cut-off header": (true_colour_bmp(RGB)[:20], "cut off"),
    "cut-off RLE": (WITH_CHECKPOINTS["RLE8"][:-40], "cut off"),
    "cut-off PNG": (png(RGB, 8, 2)[:-60], "cut off"),
    "cut-off GIF": (WITH_CHECKPOINTS["GIF"][:-60], "cut off"),
    "runs beyond the row": (run_length_bmp(TILES, 8, lambda _: b"\xff\1" * 9), "damaged"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_refusals_name_the_file_the_cause_and_the_mend(load, form):
    data, cause = REFUSED[form]
    with pytest.raises(LevelError, match=rf"^\S*mine.bmp: .*{cause}.*24-bit BMP or a PNG$"):
        load(data)


@pytest.mark.parametrize(
    "data",
    [
        true_colour_bmp(RGB)[:18] + struct.pack("<ii", 4000, 5001) + true_colour_bmp(RGB)[26:],
        png(RGB, 8, 2, size=(4000, 5001)),
        png(RGB, 8, 2, size=(2**31 - 1, 2**31 - 1)),
        b"GIF89a" + struct.pack("<HH", 4000, 5001),
    ],
    ids=["BMP", "PNG", "huge PNG", "GIF"],
)
def test_too_many_pixels_are_refused_from_the_header(load, data):
    with pytest.raises(LevelError, match="20 million pixels"):
        load(data)


@settings(max_examples=600, deadline=None, derandomize=True)
@given(
    form=st.sampled_from(sorted(WITH_CHECKPOINTS | WITHOUT_RED)),
    edits=st.lists(st.tuples(st.integers(0, 70) | st.integers(0, 2500), st.integers(0, 255))),
    length=st.none() | st.integers(0, 2500),
)
def test_damaged_files_give_a_level_or_a_level_error(tmp_path_factory, form, edits, length):
    data = bytearray((WITH_CHECKPOINTS | WITHOUT_RED)[form])
    for place, value in edits:
        data[place % len(data)] = value
    path = tmp_path_factory.getbasetemp() / "damaged.bmp"
    path.write_bytes(data[:length])
    with warnings.catch_warnings(action="ignore", category=LevelWarning):
        try:
            verdict = load_level(path).tiles.shape[1] == 16
        except LevelError as error:
            verdict = str(error).startswith(f"{path}: ") and "\n" not in str(error)
    assert verdict
