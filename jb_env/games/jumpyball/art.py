"""All that the drawing kernel needs at one size of canvas, prepared once."""

import functools
from collections.abc import Sequence

import numpy as np

from jb_env.core.art import pack
from jb_env.core.jit import Array
from jb_env.games.jumpyball import textures
from jb_env.games.jumpyball.ball import BLACK, SPIN_FRAMES, WHITE, ball_frames, shadow
from jb_env.games.jumpyball.brush import centres, ramp, shades
from jb_env.games.jumpyball.perspective import (
    BALL_SIZE,
    HORIZON,
    SCREEN_HEIGHT,
    SCREEN_WIDTH,
    SHADOW_HEIGHT,
    SHADOW_WIDTH,
    rows_ahead,
    screen_y,
    tile_width,
)
from jb_env.games.jumpyball.scans import ONE, SCAN, SHIFT
from jb_env.games.jumpyball.scenery import SCENERY, Scenery, View
from jb_env.games.jumpyball.state import SIGHT, THEMES

# A smaller canvas is an agent's. Its track is flat and its ground is still and plain, which is
# quicker to draw and easier to tell apart.
DETAILED_FROM = 128

_THICKNESS = 0.11  # of the track, in tiles
_GROUND_SCALE = 0.45  # The ground lies below the track, so its tiles look this much smaller.
_TEXTURE_SIZES = (128, 256, 512)
_LARGEST_VIEW = 960  # A larger sky is enlarged, not painted.
_SHADOW_OPACITIES = (0.6, 0.52, 0.45, 0.39, 0.34, 0.3)  # as the ball rises


@functools.lru_cache(maxsize=4)
def make_art(height: int, width: int) -> tuple[Array, ...]:
    """Backdrops, texels, the scans of track and ground, balls and shadows."""
    detailed = min(height, width) >= DETAILED_FROM
    size = next((size for size in _TEXTURE_SIZES if size >= width), _TEXTURE_SIZES[-1])
    track = _scans(height, width, 1, textures.TRACK_TILES, size)
    track["opacity"] = _fade(track)
    ground = _scans(height, width, _GROUND_SCALE, textures.GROUND_TILES, size)
    ground["opacity"] = np.rint(255 * ramp(ground["ahead"] / ONE, 16, 3))
    ground["shade"] = _fade(ground) * 0.3
    if not detailed:
        ground = ground[:0]

    def scaled(tall: int, wide: int) -> tuple[int, int]:
        return round(tall * height / SCREEN_HEIGHT), round(wide * width / SCREEN_WIDTH)

    ball_size, shadow_size = scaled(BALL_SIZE, BALL_SIZE), scaled(SHADOW_HEIGHT, SHADOW_WIDTH)
    return (
        np.stack([_backdrop(height, width, SCENERY[theme]) for theme in THEMES]),
        _texels(size, track, ground),
        track,
        ground,
        np.stack([ball_frames(*ball_size, paint, range(SPIN_FRAMES)) for paint in (BLACK, WHITE)]),
        np.stack([shadow(*shadow_size, opacity) for opacity in _SHADOW_OPACITIES]),
    )


def _pack(picture: Array) -> Array:
    return pack(np.moveaxis(picture, 0, -1))


def _backdrop(height: int, width: int, scenery: Scenery) -> Array:
    horizon = round(height * HORIZON / SCREEN_HEIGHT)
    view = View(min(horizon, _LARGEST_VIEW), min(width, _LARGEST_VIEW), scenery.sky)
    scenery.paint(view)
    sky = _pack(view.picture)
    rows = centres(horizon, len(sky)).astype(np.int64)
    columns = centres(width, sky.shape[1]).astype(np.int64)
    ground = _pack(shades(centres(height - horizon)[:, None], scenery.ground))
    return np.concatenate([sky[rows][:, columns], ground.repeat(width, 1)])


def _scans(height: int, width: int, scale: float, tiles: int, size: int) -> Array:
    """The lines of a level plane, the farthest first, for a texture of `tiles` x `tiles` tiles."""
    lines = np.arange(height)
    line_height = SCREEN_HEIGHT / height
    # The track's own line at the same distance.
    y = HORIZON + ((lines + 0.5) * line_height - HORIZON) * scale
    lines, y = lines[y > screen_y(SIGHT)], y[y > screen_y(SIGHT)]
    tile = tile_width(y) * width / SCREEN_WIDTH
    rows_in_line = rows_ahead(y) - rows_ahead(y + line_height * scale)

    scans = np.zeros(len(lines), SCAN)
    scans["line"], scans["ahead"], scans["tile"] = lines, rows_ahead(y) * ONE, tile * ONE
    sizes = 2 ** np.arange(size.bit_length())
    # About two texels to a pixel, each the mean of a pixel's area, so that nothing shimmers.
    across, along = (
        np.searchsorted(sizes[:-1], 1.4 * tiles * pixels) for pixels in (tile, 1 / rows_in_line)
    )
    scans["width"], scans["height"] = sizes[across], sizes[along]
    scans["row_shift"] = SHIFT + tiles.bit_length() - 1 - along
    scans["step"] = scans["width"] / (tiles * tile) * ONE
    scans["slant"] = line_height / (y - HORIZON) * scale * ONE
    scans["thickness"] = np.rint(_THICKNESS * tile_width(y) / line_height)
    return scans


def _fade(scans: Array) -> Array:
    """The far half of the rows in sight fades into the backdrop."""
    return np.rint(255 * np.clip(2 - 2 * scans["ahead"] / (ONE * SIGHT), 0, 1)).astype(np.int64)


def _texels(size: int, track: Array, ground: Array) -> Array:
    """A row of texels per theme. Each scan is told where its texture starts."""
    marks = [_reductions(paint(size), track) for paint in (textures.checkpoint, textures.finish)]
    rows = []
    for theme in THEMES:
        surfaces = textures.SURFACES[theme]
        pieces = [pack(np.array([surfaces.front, surfaces.side, surfaces.shade]))]
        _append(pieces, track, [_reductions(surfaces.track(size), track), *marks])
        if len(ground):
            _append(pieces, ground, [_reductions(surfaces.ground(size), ground)])
        rows.append(np.concatenate(pieces))
    return np.stack(rows)


def _append(
    pieces: list[Array], scans: Array, layers: Sequence[dict[tuple[int, int], Array]]
) -> None:
    for height, width in layers[0]:
        users = (scans["height"] == height) & (scans["width"] == width)
        scans["texture"][users] = sum(map(len, pieces))
        pieces += [layer[height, width].ravel() for layer in layers]


def _reductions(texture: Array, scans: Array) -> dict[tuple[int, int], Array]:
    """The texture at each size that the scans use."""
    reduced = {}
    for height, width in sorted(set(scans[["height", "width"]].tolist()), reverse=True):
        while texture.shape[1] > height:
            texture = (texture[:, ::2] + texture[:, 1::2]) / 2
        while texture.shape[2] > width:
            texture = (texture[..., ::2] + texture[..., 1::2]) / 2
        soft = texture
        for axis in (1, 2):
            if soft.shape[axis] < _TEXTURE_SIZES[-1]:
                soft = (np.roll(soft, 1, axis) + 4 * soft + np.roll(soft, -1, axis)) / 6
        reduced[height, width] = _pack(soft)
    return reduced
