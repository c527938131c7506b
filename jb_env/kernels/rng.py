"""Random streams that belong to one env: SplitMix64 (Steele, Lea and Flood, 2014).

A stream is any record whose first field is the uint64 `rng`.
"""

import hashlib
from typing import Any

import numpy as np

from jb_env.kernels.jit import inline_kernel
from jb_env.kernels.types import Record

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


def stream_for(seed: int) -> int:
    """The stream that a seed of any size starts."""
    return int.from_bytes(hashlib.blake2b(hex(seed).encode(), digest_size=8).digest(), "little")


@inline_kernel
def mix(value: Any) -> Any:
    """Scramble an integer into a uint64, for instance to start a stream inside a kernel."""
    # The ufuncs wrap silently when the JIT is off, where the operators would warn.
    bits = np.uint64(value)
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST)
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND)
    return bits ^ (bits >> np.uint64(31))


@inline_kernel
def bits53(stream: Record) -> int:
    """An integer from 0 to 2**53 - 1."""
    stream["rng"] = np.add(stream["rng"], _GAMMA)
    return int(np.int64(mix(stream["rng"]) >> np.uint64(11)))


@inline_kernel
def uniform(stream: Record) -> float:
    """Draw a random number inside a kernel, from the env's own random number generator.

    Args:
        stream: The state record, which holds the generator.

    Returns:
        A number from 0 up to, but not including, 1.

    Example:
        >>> from jb_env.gamekit import kernel, uniform
        >>> @kernel
        ... def begin(s, level, config):
        ...     s["is_raining"] = uniform(s) < 0.3
    """
    return bits53(stream) * 2.0**-53


@inline_kernel
def below(stream: Record, count: int) -> int:
    """Draw a random integer inside a kernel, from the env's own random number generator.

    Args:
        stream: The state record, which holds the generator.
        count: The number of possible results.

    Returns:
        An integer from 0 to `count - 1`.

    Example:
        >>> from jb_env.gamekit import below, kernel
        >>> @kernel
        ... def begin(s, level, config):
        ...     s["column"] = below(s, 9)
    """
    return int(uniform(stream) * count)
