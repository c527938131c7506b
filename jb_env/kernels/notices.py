"""Warnings that kernels are slower than they could be. A process gets one at most."""

import warnings

import numba

_given: list[str] = []


def warn_of_change(error: Exception) -> None:
    _warn_once(
        f"Numba {numba.__version__} has changed a part that jb_env uses ({error}). Results are "
        "the same, but starting or stepping is slower. Upgrade jb_env, or install an earlier Numba"
    )


def warn_of_unsaved(cause: str) -> None:
    _warn_once(
        f"compiled code cannot be cached ({cause}), so every start compiles again. Set the "
        "environment variable NUMBA_CACHE_DIR to a writable folder with a short path"
    )


def _warn_once(message: str) -> None:
    if not _given:
        _given.append(message)
        warnings.warn(message, RuntimeWarning, stacklevel=1)
