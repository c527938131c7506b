"""A kernel as a WebAssembly module, or the reason why it cannot be one."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import llvmlite
import numba

from jb_env.kernels.digest import digest
from jb_env.kernels.types import Kernel
from jb_env.sharing.cache import cached
from jb_env.util.errors import UnsupportedError

# The functions of C that the page's script supplies, also in their forms for float32.
EXACT = ("fmod", "fmin", "fmax")
ROUNDED = (
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2",
    "expm1", "log", "log2", "log10", "log1p", "pow", "hypot", "cbrt",
)  # fmt: skip
# And those of Numba's runtime.
_RUNTIME = (
    "numba_attempt_nocopy_reshape",
    "numba_gil_ensure",
    "numba_gil_release",
    "PyErr_CheckSignals",
)
_COMPILER = Path(__file__).with_name("to_wasm.py")
_IMPORT = re.compile(rb"\x03env[\x01-\x7f]([\w.]+)\x00")  # of a function


def compile_to_wasm(
    function: Kernel, arguments: Sequence[Any], what: str, may_call: Collection[str]
) -> bytes:
    """A module that exports `run`, for arguments of these types. `what` names it in an error."""
    types = tuple(map(numba.typeof, arguments))
    source = f"{digest(function)} {types} {llvmlite.__version__}".encode() + _COMPILER.read_bytes()
    code = cached(source, lambda: _in_child(function, types, what))
    for name in (each.decode() for each in _IMPORT.findall(code)):
        plain = name if name in (*EXACT, *ROUNDED) else name.removesuffix("f")
        if plain in ROUNDED and plain not in may_call:
            raise _refusal(
                what,
                f"they call {plain}, which browsers round differently, so a visitor's game would "
                f"not replay in Python; look its values up in a global NumPy array instead",
            )
        if plain not in (*may_call, *_RUNTIME):
            raise _refusal(
                what,
                f"they need the function {name}, which a browser lacks; use only arithmetic, "
                f"loops and arrays, without print or np.random",
            )
    return code


def _in_child(function: Kernel, types: tuple[Any, ...], what: str) -> bytes:
    settings = {"NUMBA_OPT": "0", "NUMBA_LOOP_VECTORIZE": "0", "NUMBA_COLOR_SCHEME": "no_color"}
    settings["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    with tempfile.TemporaryDirectory() as folder:
        job, result = Path(folder, "job"), Path(folder, "result")
        job.write_bytes(cloudpickle.dumps((function, types)))
        child = subprocess.run(
            [sys.executable, "-P", _COMPILER, job, result],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if child.returncode:
            cause = (child.stderr.strip() or "the compiler crashed").splitlines()[-1]
            raise _refusal(what, f"{cause}; jb_env.testing.check_game may tell more")
        return result.read_bytes()


def _refusal(what: str, cause: str) -> UnsupportedError:
    return UnsupportedError(f"{what} cannot be compiled for a browser: {cause}")
