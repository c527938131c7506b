"""The three observation types: their spaces, and how a batch of each is written."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from jb_env.core.loops import observe as loops
from jb_env.gamekit.game import Game
from jb_env.graphics.frames import stack
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError

MAX_BATCH_BYTES = 4 * 2**30


class Observer:
    """Writes observations as rows of one flat array, and presents them in their space's form.

    This base class observes nothing.
    """

    space: spaces.Space[Any] = spaces.Box(0, 0, (0,))
    row_size = 0
    dtype: type[np.generic] = np.float32
    frame_bytes = 0  # of the frame stack, the one thing that an observer may remember

    def write(self, indices: Array, world: tuple[Array, ...], rows: Array) -> None:
        """Fill the rows of envs that just advanced. `world` is `Engine.world`."""

    def repeat(self, indices: Array, world: tuple[Array, ...], rows: Array) -> None:
        """Fill the rows of envs that have not advanced since their last observation."""
        self.write(indices, world, rows)

    def frames_of(self, env: int) -> bytes:
        return b""

    def set_frames(self, env: int, frames: bytes) -> None:
        pass

    def copy_frames(self, sources: Array, targets: Array) -> None:
        pass

    def present(self, rows: Array) -> Any:
        """One row, or a batch of them, as the user gets it."""
        return rows


class GridObserver(Observer):
    def __init__(self, game: Game) -> None:
        self._loop = loops.compile_loop(loops.write_grids, game)
        self._boxes = {
            part.name: spaces.Box(
                np.broadcast_to(part.low, part.shape).astype(np.float32),
                np.broadcast_to(part.high, part.shape).astype(np.float32),
            )
            for part in game.parts
        }
        self.row_size = sum(math.prod(part.shape) for part in game.parts)
        self.space = self._flat_space(1)

    def _flat_space(self, depth: int) -> spaces.Box:
        return spaces.Box(
            np.concatenate([box.low.ravel() for box in self._boxes.values()] * depth),
            np.concatenate([box.high.ravel() for box in self._boxes.values()] * depth),
        )

    def write(self, indices: Array, world: tuple[Array, ...], rows: Array) -> None:
        self._loop.call(indices, *world, rows)


class GridStackObserver(GridObserver):
    """Each env's last grids, one after the other."""

    def __init__(self, game: Game, depth: int, num_envs: int) -> None:
        super().__init__(game)
        self._loop = loops.compile_loop(loops.write_grid_stacks, game)
        self._grids = np.zeros((num_envs, depth, self.row_size), np.float32)
        self.row_size, self.frame_bytes = self._grids[0].size, self._grids[0].nbytes
        self.space = self._flat_space(depth)

    def write(self, indices: Array, world: tuple[Array, ...], rows: Array) -> None:
        self._loop.call(indices, *world, self._grids, rows)

    def repeat(self, indices: Array, world: tuple[Array, ...], rows: Array) -> None:
        rows[indices] = self._grids[indices].reshape(-1, self.row_size)

    def frames_of(self, env: int) -> bytes:
        return bytes(self._grids[env].astype("<f4").tobytes())

    def set_frames(self, env: int, frames: bytes) -> None:
        self._grids[env].flat = np.frombuffer(frames, "<f4")

    def copy_frames(self, sources: Array, targets: Array) -> None:
        self._grids[targets] = self._grids[sources]


class DictObserver(GridObserver):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        # A list of pairs keeps its order, where a plain dict would be sorted.
        self.space = spaces.Dict(list(self._boxes.items()))

    def present(self, rows: Array) -> dict[str, Array]:
        parts, start = {}, 0
        for name, box in self._boxes.items():
            values = rows[..., start : start + box.low.size]
            parts[name] = values.reshape(rows.shape[:-1] + box.shape).copy()
            start += box.low.size
        return parts


class PixelObserver(Observer):
    dtype = np.uint8

    def __init__(self, game: Game, options: Mapping[str, Any]) -> None:
        size = options["screen_size"]
        self._size = (size, size) if isinstance(size, int) else tuple(size)
        self._channels = 1 if options["grayscale"] else 3
        self._shape = (*self._size, self._channels * options["frame_stack"])
        self.row_size = math.prod(self._shape)
        self.space = spaces.Box(0, 255, self._shape, np.uint8)
        self._loop = loops.compile_loop(loops.write_pixels, game)
        self._game = game
        self._memory: tuple[Array, ...] = ()

    @functools.cached_property
    def _art(self) -> tuple[Array, ...]:
        """It takes seconds at the largest size, which an env that is refused need not wait for."""
        return self._game.art(*self._size)

    def write(self, indices: Array, world: tuple[Array, ...], rows: Array) -> None:
        canvas = np.empty(self._size, np.uint32)  # Each thread needs its own.
        self._loop.call(indices, *world, self._art, canvas, canvas.reshape(-1), *self._memory, rows)

    def present(self, rows: Array) -> Array:
        return rows.reshape(rows.shape[:-1] + self._shape)


class StackObserver(PixelObserver):
    """Keeps each env's last frames in a ring, so that a step writes one and moves none."""

    def __init__(self, game: Game, options: Mapping[str, Any], num_envs: int) -> None:
        super().__init__(game, options)
        self._loop = loops.compile_loop(loops.write_stacks, game)
        self.frame_bytes, self._depth = self.row_size, options["frame_stack"]
        self._rings = np.zeros((num_envs, self._depth, self.row_size // self._depth), np.uint8)
        self._oldest = np.zeros(num_envs, np.int64)
        self._memory = self._rings, self._oldest

    def repeat(self, indices: Array, world: tuple[Array, ...], rows: Array) -> None:
        for env in indices.tolist():
            stack(rows[env], self._rings[env], self._oldest[env], math.prod(self._size))

    def frames_of(self, env: int) -> bytes:
        row = np.empty(self.row_size, np.uint8)
        stack(row, self._rings[env], self._oldest[env], math.prod(self._size))
        return row.tobytes()

    def set_frames(self, env: int, frames: bytes) -> None:
        stacked = np.frombuffer(frames, np.uint8).reshape(-1, self._depth, self._channels)
        self._rings[env], self._oldest[env] = stacked.swapaxes(0, 1).reshape(self._depth, -1), 0

    def copy_frames(self, sources: Array, targets: Array) -> None:
        for array in self._memory:
            array[targets] = array[sources]


def _bytes_per_observation(game: Game, options: Mapping[str, Any]) -> int:
    if options["obs_type"] != "pixels":
        return 4 * int(options["frame_stack"]) * sum(math.prod(part.shape) for part in game.parts)
    area = math.prod(np.broadcast_to(options["screen_size"], 2).tolist())
    return int(area * (1 if options["grayscale"] else 3) * options["frame_stack"])


def make_observer(game: Game, options: Mapping[str, Any], num_envs: int) -> Observer:
    if (needed := num_envs * _bytes_per_observation(game, options)) > MAX_BATCH_BYTES:
        raise UserError(
            f"one batch of observations would take {needed / 2**30:,.1f} GiB, above the limit "
            f"of {MAX_BATCH_BYTES >> 30} GiB; use fewer envs or smaller observations"
        )
    depth = options["frame_stack"]
    if options["obs_type"] == "pixels":
        return StackObserver(game, options, num_envs) if depth > 1 else PixelObserver(game, options)
    if options["obs_type"] == "grid":
        return GridStackObserver(game, depth, num_envs) if depth > 1 else GridObserver(game)
    return DictObserver(game)
