"""The slow parts of a page, kept on disk under a digest of what they are made from."""

import contextlib
import gzip
import hashlib
import os
import zlib
from collections.abc import Callable
from pathlib import Path

import platformdirs

from jb_env.util.files import WriteError, write_bytes


def cached(source: bytes, make: Callable[[], bytes]) -> bytes:
    """What cannot be read is made again, and what cannot be written is not kept."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("jb_env", False)
    path = Path(root, "pages", hashlib.sha256(source).hexdigest()[:24])
    with contextlib.suppress(OSError, EOFError, zlib.error):
        if data := gzip.decompress(path.read_bytes()):  # It has a checksum.
            return data
    data = make()
    with contextlib.suppress(WriteError):
        write_bytes(path, gzip.compress(data, 1))
    return data
