"""Turns a step's records into an array for each field, as a vector env returns them.

A NumPy call for each of some twenty arrays would cost more than stepping a small batch, so one
kernel fills one block of memory, of which the arrays are views.
"""

from typing import Any

import numpy as np

from jb_env.kernels.intrinsics import copy
from jb_env.kernels.jit import FixedSignatureKernel, kernel
from jb_env.kernels.types import Array

_BYTE = np.dtype(np.uint8)
_FLAGS = 3  # The reward and the two flags come first, and have no mask.


class Columns:
    def __init__(self, records: Array, keys: tuple[str, ...]) -> None:
        """`keys` are the info's, each of which gets a mask "_key" that is all True."""
        self.keys = keys
        self.names = [name for key in keys for name in (key, "_" + key)]
        source: Any = records.dtype
        fields = [*source.names[:_FLAGS], *self.names]
        self._dtype = np.dtype(
            [
                (name, source[name] if name in source.names else bool, records.shape)
                for name in fields
            ],
            align=True,
        )
        places: Any = self._dtype.fields
        # For each array: where it starts, its items' size, and their place in a record (or -1).
        self._plan = np.array(
            [
                (
                    places[name][1],
                    places[name][0].base.itemsize,
                    source.fields.get(name, (0, -1))[1],
                )
                for name in fields
            ]
        )
        self._source = records.view(np.uint8).reshape(len(records), -1)
        self._fill = FixedSignatureKernel(_fill)

    def __call__(self) -> tuple[Array, ...]:
        """The rewards, terminated and truncated, then the array for each of `names`."""
        block = np.empty(self._dtype.itemsize, _BYTE)
        self._fill.call(self._source, self._plan, block)
        arrays: tuple[Array, ...] = np.ndarray((), self._dtype, block).item()
        return arrays


@kernel
def _fill(source: Array, plan: Array, block: Array) -> None:
    count, stride = source.shape
    for field in range(len(plan)):
        start, size, offset = plan[field, 0], plan[field, 1], plan[field, 2]
        if offset < 0:
            masks = block[start : start + count]
            for env in range(count):
                masks[env] = 1
        elif size == 1:
            for env in range(count):
                copy(block, start + env, source, env * stride + offset, 1)
        else:
            for env in range(count):
                copy(block, start + 8 * env, source, env * stride + offset, 8)
