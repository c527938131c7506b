"""JumpyBall in the editor: the track from above, with its start at the bottom."""

import contextlib
import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from jb_env.gamekit.level import BaseLevel, Note
from jb_env.gamekit.tools.editing import Brush, Cell, Draft, Editing, Setting, Start
from jb_env.games.jumpyball.level import Level, theme_in
from jb_env.games.jumpyball.level_files.picture import MAX_PIXELS
from jb_env.games.jumpyball.level_files.reader import odd_layout
from jb_env.games.jumpyball.render.strokes import TRACK_TILES
from jb_env.games.jumpyball.render.textures import SURFACES, checkpoint
from jb_env.games.jumpyball.state import COLUMNS, MAX_ROWS
from jb_env.games.jumpyball.tiles import MAX_CHECKPOINTS, MIN_ROWS, Tile
from jb_env.graphics.pixels import pack, resize
from jb_env.kernels.types import Array
from jb_env.util.errors import LevelError

_BLANK_ROWS = 100
_TEXTURE_SIZE = 128
_DEPTH, _GROUND_SHOWN = np.array((14, 17, 34)), 0.3  # The ground is dim, so the track stands out.
_TRACK_GAIN = {"desert": 2.0, "forest": 1.4}  # These tracks are dark themselves.


class JumpyBallEditing(Editing):
    brushes = (
        Brush("track", Tile.TRACK, (150, 170, 214)),
        Brush("checkpoint", Tile.CHECKPOINT, (255, 70, 80), single=True),
        Brush("hole", Tile.HOLE, (20, 25, 46)),
    )
    settings = (Setting("rows", range(MIN_ROWS, MAX_ROWS + 1), 10),)
    cell_values = tuple(Tile)
    runs_upward = True
    tip = "A theme in the file's name sets the look: ice, desert, grass, forest or sky."

    def blank(self) -> Draft:
        cells = np.zeros((_BLANK_ROWS, COLUMNS), np.uint8)
        cells[:, 5:11] = Tile.TRACK
        return Draft(cells, {"rows": _BLANK_ROWS})

    def draft_of(self, level: Level) -> Draft:
        return Draft(level.tiles, {"rows": len(level.tiles)})

    def level_of(self, draft: Draft, name: str) -> Level:
        if not draft.cells.any():
            raise LevelError("there is no track; paint some")
        return Level(draft.cells, theme_in(name), name)

    def name_for(self, level: Level) -> str:
        return level.name if theme_in(level.name) == level.theme else f"{level.theme}-{level.name}"

    def paint(self, draft: Draft, cells: Sequence[Cell], brush: Brush) -> Draft:
        painted = super().paint(draft, cells, brush)
        if np.count_nonzero(painted.cells == Tile.CHECKPOINT) > MAX_CHECKPOINTS:
            raise LevelError(f"a level has at most {MAX_CHECKPOINTS} checkpoints; erase one first")
        return painted

    def warnings(self, draft: Draft) -> Iterable[Note]:
        for note in odd_layout(draft.cells) if draft.cells.any() else ():
            advice = "draw on, or shorten the level to"  # There is no picture here to crop.
            yield note._replace(message=note.message.replace("crop the picture to", advice))

    def is_empty(self, path: Path) -> bool:
        """Also a white or clear picture of any size, as a paint program's new one is."""
        from PIL import Image

        with contextlib.suppress(Exception), Image.open(path) as picture:  # Pillow raises anything.
            if picture.width * picture.height <= MAX_PIXELS:
                pixels = np.asarray(picture.convert("RGBA"))
                return bool(((pixels == 255).all(-1) | (pixels[..., 3] == 0)).all())
        return super().is_empty(path)

    def marks(self, draft: Draft) -> Mapping[Cell, str]:
        return {(0, COLUMNS // 2): "start"}

    def picture(self, draft: Draft, name: str, rows: range, side: int) -> Array:
        return _picture(draft.cells[rows.start : rows.stop], rows.start, theme_in(name), side)

    def icon(self, draft: Draft, name: str, brush: Brush) -> Array:
        return _picture(np.array([[brush.value]]), 0, theme_in(name), 32)

    def preview(self, level: BaseLevel) -> Array:
        """The level cut into lanes that stand side by side, each running upward."""
        assert isinstance(level, Level)
        lanes = max(round(math.sqrt(len(level.tiles) / (COLUMNS + 1))), 1)
        rows = -(-len(level.tiles) // lanes)
        tiles = np.pad(level.tiles, ((0, lanes * rows - len(level.tiles)), (0, 0)))
        side = min(max(800 // rows, 4), 16)
        pieces = np.split(_picture(tiles, 0, level.theme, side), lanes)
        return np.hstack([np.pad(piece[::-1], ((0, 0), (side // 2,) * 2)) for piece in pieces])

    def start_at(self, draft: Draft, cell: Cell) -> Start:
        return Start(draft, {"start_row": cell[0]})


def _picture(tiles: Array, first_row: int, theme: str, side: int) -> Array:
    down, across = np.indices(tiles.shape)
    squares = _squares(theme, side)[tiles, (down + first_row) % TRACK_TILES, across % TRACK_TILES]
    return np.asarray(squares.swapaxes(1, 2).reshape(len(tiles) * side, -1))


@functools.lru_cache(maxsize=16)
def _squares(theme: str, side: int) -> Array:
    """A square of pixels for each Tile, and for each row and column of its texture."""
    size = TRACK_TILES * side
    sheets = np.stack([resize(texture, size, size) for texture in _textures(theme)])
    return sheets.reshape(len(Tile), TRACK_TILES, side, TRACK_TILES, side).swapaxes(2, 3).copy()


@functools.cache
def _textures(theme: str) -> list[Array]:
    surfaces = SURFACES[theme]
    ground, track, marked = (
        np.moveaxis(texture(_TEXTURE_SIZE), 0, -1)
        for texture in (surfaces.ground, surfaces.track, checkpoint)
    )
    dimmed = _DEPTH + (ground - _DEPTH) * _GROUND_SHOWN
    return [pack(dimmed), pack(track * _TRACK_GAIN.get(theme, 1)), pack(marked)]
