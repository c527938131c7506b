"""A JumpyBall level: a grid of tiles and a theme."""

import functools
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from jb_env.gamekit.generating import mutated_name
from jb_env.gamekit.level import BaseLevel, StoredLevel
from jb_env.games.jumpyball.generator.mutate import mutate
from jb_env.games.jumpyball.level_files.reader import read_tiles
from jb_env.games.jumpyball.state import COLUMNS, LEVEL_DTYPE, MAX_ROWS, OBSTACLES, THEMES
from jb_env.games.jumpyball.tiles import MAX_CHECKPOINTS, MIN_ROWS, TILE_COLOURS, Tile
from jb_env.kernels.types import Array, PackedLevel, Record
from jb_env.util.documents import convert
from jb_env.util.errors import LevelError, brief
from jb_env.util.files import PathLike, write_bytes
from jb_env.util.options import check_seed

if TYPE_CHECKING:
    from PIL.Image import Image

_FORMATS = {".bmp": "BMP", ".png": "PNG", ".gif": "GIF"}
_ORIGINALS = {"309": "ice", "333": "desert", "334": "grass"}
_HEX_ROWS = re.compile(f"(?:[0-9a-f]{{4}}){{{MIN_ROWS},{MAX_ROWS}}}")


class _Stored(StoredLevel):
    theme: str
    track: str
    checkpoints: list[int]
    obstacles: list[tuple[int, int, str]] = []


class Level(BaseLevel):
    """A JumpyBall level. It is read-only, and a notebook shows it as a picture.

    Args:
        tiles: An array of 16 to 1020 rows and 16 columns, with the start in row 0. A hole is 0,
            track is 1 and a checkpoint is 2. As in the original game, checkpoints after the 49th
            become plain track.
        theme: "ice", "desert", "grass", "forest" or "sky". It changes only the look.
        name: The name that tables and pictures show.

    Raises:
        LevelError: If the tiles have the wrong shape or values, or no track.

    Example:
        >>> from jb_env.games.jumpyball import Level
        >>> tiles = np.ones((120, 16))
        >>> tiles[60:64] = 0  # a gap of four rows
        >>> env = jb_env.make("JB-Ice-v0", level=Level(tiles, theme="forest"))
    """

    dtype = LEVEL_DTYPE
    suffixes = tuple(_FORMATS)

    def __init__(self, tiles: ArrayLike, theme: str = "ice", name: str = "level") -> None:
        if not isinstance(theme, str) or theme not in THEMES:
            raise LevelError(f"theme must be one of {', '.join(THEMES)}, not {brief(theme)}")
        grid = _checked_copy(tiles)
        marks = grid == Tile.CHECKPOINT.value  # NumPy would widen the tiles to compare an enum.
        marks.flat[np.flatnonzero(marks)[MAX_CHECKPOINTS:]] = False

        def pack(record: Record) -> None:
            record["rows"], record["theme"] = len(grid), THEMES.index(theme)
            record["track"][: len(grid)] = _pack_rows(grid)
            record["checkpoints"][: len(grid)] = _pack_rows(marks)

        self._keep(pack)  # The tiles are four times its size, and pools hold thousands of levels.
        self._obstacles: list[tuple[int, int, str]] = []
        self.name = str(name)

    @property
    def tiles(self) -> Array:
        """A read-only array of rows x 16, with 0 for a hole, 1 for track and 2 for a checkpoint."""
        return np.frombuffer(_unpacked(self), np.uint8).reshape(-1, COLUMNS)

    @property
    def theme(self) -> str:
        """The name of the level's visual theme."""
        return THEMES[int(self.packed["theme"][0])]

    @property
    def obstacles(self) -> list[tuple[int, int, str]]:
        """A generated level's sections, as (first row, row after the last, kind)."""
        return list(self._obstacles)

    def mutate(self, seed: int) -> Self:
        """Make a similar level by five small random edits.

        Args:
            seed: The random seed of the edits.

        Returns:
            A new level, which may not be winnable.
        """
        tiles = mutate(self.tiles, check_seed(seed))
        return type(self)(tiles, self.theme, mutated_name(self))._with(self._obstacles)

    def _with(self, obstacles: Sequence[tuple[int, int, str]]) -> Self:
        self._obstacles.extend(obstacles)
        return self

    @classmethod
    def load(cls, path: PathLike, theme: str | None = None) -> Self:
        try:
            name = Path(path).stem
        except TypeError:
            raise LevelError(f"give the path of a level's picture, not {brief(path)}") from None
        return cls(read_tiles(path), theme_in(name) if theme is None else theme, name)

    @classmethod
    def resembles(cls, path: Path) -> bool:
        return path.suffix.lower() in (*cls.suffixes, ".jpg", ".jpeg", ".webp", ".tif", ".tiff")

    @classmethod
    def from_packed(cls, record: PackedLevel, name: str = "level") -> Self:
        """The level that a record of `dtype` holds."""
        return cls(_tiles_of(record), THEMES[int(record["theme"])], name)

    @classmethod
    def from_json(cls, document: object) -> Self:
        stored = convert(document, _Stored)
        track, checkpoints = stored.track, stored.checkpoints
        if not _HEX_ROWS.fullmatch(track):
            raise LevelError("the stored level's track is damaged; restore it from a copy")
        tiles = _unpack(np.frombuffer(bytes.fromhex(track), ">u2"))
        if len(checkpoints) > MAX_CHECKPOINTS or not all(
            0 <= place < tiles.size and tiles.flat[place] for place in checkpoints
        ):
            raise LevelError("the stored level's checkpoints are damaged; restore it from a copy")
        tiles.flat[checkpoints] = Tile.CHECKPOINT
        if not all(
            0 <= a < b <= len(tiles) and kind in OBSTACLES for a, b, kind in stored.obstacles
        ):
            raise LevelError("the stored level's obstacles are damaged; restore it from a copy")
        level = cls(tiles, stored.theme, stored.name)._with(stored.obstacles)
        level.origin = stored.origin
        return level

    def to_json(self) -> dict[str, Any]:
        """`track` has four hex digits a row (bit c: column c); a checkpoint is 16 row + column."""
        return {
            **self._label(),
            "theme": self.theme,
            "track": _pack_rows(self.tiles).astype(">u2").tobytes().hex(),
            "checkpoints": np.flatnonzero(self.tiles == Tile.CHECKPOINT).tolist(),
        } | ({"obstacles": list(map(list, self._obstacles))} if self._obstacles else {})

    def describe(self) -> dict[str, Any]:
        return {
            "rows": len(self.tiles),
            "theme": self.theme,
            "track_tiles": int(np.count_nonzero(self.tiles)),
            "checkpoints": int(np.count_nonzero(self.tiles == Tile.CHECKPOINT)),
        }

    def save(self, path: PathLike) -> None:
        """Write the level as a picture.

        The picture does not store the theme, so put the theme's name in the file's name.

        Args:
            path: A file name that ends in .bmp, .png or .gif. The original game reads the BMP.
        """
        kind = _FORMATS.get(Path(path).suffix.lower())
        if kind is None:
            raise LevelError(f"{path}: a level is a picture; end its name in .bmp, .png or .gif")
        write_bytes(path, _encode(TILE_COLOURS[self.tiles], kind))

    def chart(
        self, actions: ArrayLike = (), heat: ArrayLike | None = None, **physics: float
    ) -> "Image":
        """Draw a map of the level from above.

        Args:
            actions: Actions whose route to draw, such as those that `solve` found.
            heat: An array of rows x 16, with a count for each tile to highlight, such as of falls.
            **physics: The `gravity`, `steering` and `thrust` that the actions are meant for.

        Returns:
            A Pillow image.
        """
        from PIL.Image import fromarray

        from jb_env.games.jumpyball.render.chart import chart
        from jb_env.games.jumpyball.simulate import config_for, trace

        route = trace(self.packed[0], actions, config_for(**physics))
        return fromarray(chart(self.tiles, self.name, self.theme, route, heat))

    def _repr_png_(self) -> bytes:
        return _encode(np.asarray(self.chart()), "PNG")


def load_level(path: PathLike, theme: str | None = None) -> Level:
    """Read a JumpyBall level from a picture, in which white is a hole and red is a checkpoint.

    Each likely mistake in the picture gives a `LevelWarning`.

    Args:
        path: A BMP, PNG or GIF file.
        theme: The visual theme. None takes it from the file's name, as in "my-desert.bmp", and
            uses "ice" if the name has none.

    Returns:
        The level.

    Raises:
        LevelError: If the file cannot be read, or the level cannot be played.

    Example:
        >>> from jb_env.games.jumpyball import generate_level, load_level
        >>> generate_level(7).save("my-desert.bmp")
        >>> load_level("my-desert.bmp").theme
        'desert'
    """
    return Level.load(path, theme)


def packed_record(level: object) -> PackedLevel:
    """The record that kernels read, of a level that a user passed in."""
    if not isinstance(level, Level):
        raise LevelError(f"give a JumpyBall level, as load_level returns it, not {brief(level)}")
    record: PackedLevel = level.packed[0]
    return record


def theme_in(name: str) -> str:
    if name in _ORIGINALS:
        return _ORIGINALS[name]
    words = (word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name))
    return next((word for word in words if word in THEMES), THEMES[0])


def _checked_copy(tiles: ArrayLike) -> Array:
    try:
        grid = np.asarray(tiles)
    except (TypeError, ValueError):
        raise LevelError(f"tiles must be rows of {COLUMNS} numbers each") from None
    if grid.ndim != 2 or grid.shape[1] != COLUMNS or not MIN_ROWS <= len(grid) <= MAX_ROWS:
        raise LevelError(
            f"tiles must have {MIN_ROWS} to {MAX_ROWS} rows of {COLUMNS} columns, "
            f"not the shape {grid.shape}"
        )
    if grid.dtype.kind not in "biuf" or not ((grid == 0) | (grid == 1) | (grid == 2)).all():
        raise LevelError("every tile must be 0 (hole), 1 (track) or 2 (checkpoint)")
    if not grid.any():
        raise LevelError("the level has no track at all; set some tiles to 1")
    return grid.astype(np.uint8, order="C")


@functools.lru_cache(maxsize=64)
def _unpacked(level: Level) -> bytes:
    return _tiles_of(level.packed[0]).tobytes()


def _tiles_of(record: PackedLevel) -> Array:
    rows = int(record["rows"])
    track, checkpoints = record["track"][:rows], record["checkpoints"][:rows]
    return np.asarray(_unpack(track | checkpoints) + _unpack(checkpoints))


def _pack_rows(tiles: Array) -> Array:
    """A number for each row, whose bit c is set if column c is not 0."""
    return np.packbits(tiles, bitorder="little").view("<u2")


def _unpack(rows: Array) -> Array:
    return np.unpackbits(rows.astype("<u2").view(np.uint8), bitorder="little").reshape(-1, COLUMNS)


def _encode(picture: Array, kind: str) -> bytes:
    from PIL import Image

    data = io.BytesIO()
    Image.fromarray(picture).save(data, kind)
    return data.getvalue()
