"""The memory of a page's kernels: where each array lies, and how it is stored in the file."""

import gzip
import io
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image

from jb_env.graphics.pixels import to_rgb
from jb_env.kernels.types import Array
from jb_env.sharing.cache import cached
from jb_env.util.errors import UnsupportedError, brief

# Below this lie the kernels' constants, from 0 upward, and their stack, from here downward.
BASE = 1 << 24
_FLAT_WIDTH = 512  # of the picture that is made of a flat array
_QUALITIES = (None, 95, 85, 75, 60, 40)  # None is lossless


class Memory:
    def __init__(self) -> None:
        self.size = BASE
        self._arrays: dict[int, tuple[Array, int]] = {}  # by id, each with its address
        self._pictures: dict[int, Array] = {}  # by address

    def address(self, array: Array) -> int:
        """The array gets its place at the first call."""
        if id(array) not in self._arrays:
            self._arrays[id(array)] = array, self.size
            self.size += -(-array.nbytes // 16) * 16 + 16
        return self._arrays[id(array)][1]

    def table(self, arguments: Sequence[Any]) -> int:
        """The address of a kernel's arguments, laid out as Numba passes them."""
        return self.address(np.array(list(self._flatten(tuple(arguments))), np.int64))

    def _flatten(self, value: Any) -> Iterator[int]:
        if isinstance(value, tuple):
            for item in value:
                yield from self._flatten(item)
        elif isinstance(value, np.ndarray):
            strides = value.strides if value.flags.f_contiguous else value.copy().strides
            yield from (0, 0, value.size, value.itemsize, self.address(value))
            yield from (*value.shape, *strides)
        elif isinstance(value, int | float | np.number):
            yield from struct.unpack("<q", np.array(value).tobytes().ljust(8, b"\0"))
        else:
            raise UnsupportedError(f"a page's art must be arrays and numbers, not {brief(value)}")

    def add_pictures(self, pictures: Sequence[Array], arrays: Sequence[Array]) -> None:
        """Store these parts of some arrays as pictures, and leave out the rest of those arrays."""
        for picture in pictures:
            whole = next(each for each in arrays if np.may_share_memory(each, picture))
            self._pictures[self.address(whole) + picture.ctypes.data - whole.ctypes.data] = picture

    def pack(self, room: int) -> tuple[dict[str, Any], bytes]:
        """An index, and the bytes. Pictures get the best quality that fits in `room` bytes."""
        pieces = {
            address: array.tobytes("A")
            for array, address in self._arrays.values()
            if not any(address <= at < address + array.nbytes for at in self._pictures)
        }
        # A browser would spoil the colours of translucent pixels, so their alpha is kept apart.
        pieces |= {at: (~each & 0xFF000000).tobytes() for at, each in self._pictures.items()}
        pieces = {at: data for at, data in pieces.items() if data.count(0) < len(data)}
        pieces = {at: data + bytes(-len(data) % 4) for at, data in pieces.items()}
        # Pixels compress far better as a plane for each of their four bytes.
        planes = np.frombuffer(b"".join(pieces.values()), np.uint8).reshape(-1, 4).T
        packed = gzip.compress(planes.tobytes(), 6, mtime=0)
        files = self._best_files(room - len(packed))
        index = {
            "size": self.size,
            "base": BASE,
            "packed": len(packed),
            "pieces": [[address, len(data)] for address, data in pieces.items()],
            "pictures": [
                [address, picture.size, len(file)]
                for (address, picture), file in zip(self._pictures.items(), files, strict=True)
            ],
        }
        return index, packed + b"".join(files)

    def _best_files(self, room: int) -> list[bytes]:
        for quality in _QUALITIES:
            files = []
            for picture in self._pictures.values():
                files.append(_webp(picture, quality))
                if quality != _QUALITIES[-1] and sum(map(len, files)) > room:
                    break
            else:
                break
        return files


def _webp(picture: Array, quality: int | None) -> bytes:
    def encode() -> bytes:
        width = picture.shape[-1] if picture.ndim > 1 else _FLAT_WIDTH
        rows = np.pad(picture.ravel(), (0, -picture.size % width), "edge").reshape(-1, width)
        image, file = Image.fromarray(to_rgb(rows)), io.BytesIO()
        image.save(file, "WEBP", lossless=quality is None, quality=quality or 60, method=4)
        return file.getvalue()

    return cached(f"{picture.shape} {quality}".encode() + picture.tobytes(), encode)
