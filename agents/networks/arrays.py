"""Files of plain arrays under a JSON header: .npz without pickles."""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from jb_env.kernels.types import Array
from jb_env.util import documents, files
from jb_env.util.errors import FormatError, UserError

MAX_BYTES = 256_000_000
_MEMBER_BYTES = 1000  # more than a member's own headers take


def write_arrays(
    path: files.PathLike,
    header: Mapping[str, Any],
    arrays: Mapping[str, Array],
    limit: int = MAX_BYTES,
) -> None:
    content: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        **arrays,
    }
    if (size := sum(array.nbytes + _MEMBER_BYTES for array in content.values())) > limit:
        raise UserError(f"{_too_large(size, limit)}; use a smaller network")
    buffer = io.BytesIO()
    np.savez(buffer, **content)
    files.write_bytes(path, buffer.getvalue())


def read_arrays(
    path: files.PathLike, kind: str, version: int, limit: int = MAX_BYTES
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the arrays, which are all finite float32."""
    data = files.read_bytes(path, limit)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if (size := sum(member.file_size for member in archive.infolist())) > limit:
                raise FormatError(f"{_too_large(size, limit)}; check that this is the right file")
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
    except FormatError:
        raise
    except Exception:  # zipfile, zlib and NumPy's header parser raise a dozen kinds.
        raise FormatError(f"this is not a {kind}'s .npz file, or it is damaged") from None
    arrays.pop("allow_pickle", None)  # Version 0.1.0 left it in on NumPy 2.0 and 2.1.
    found = documents.parse(arrays.pop("header", np.zeros(0)).tobytes() or "{}")
    header = documents.check_header(found, kind, version)
    if not all(a.dtype == np.float32 and np.isfinite(a).all() for a in arrays.values()):
        raise FormatError(f"the {kind} is damaged: its weights must be finite float32")
    return header, arrays


def _too_large(size: int, limit: int) -> str:
    return f"the arrays take {size:,} bytes unpacked, above the limit of {limit / 1e6:g} MB"
