"""A layer for images: a convolution whose patches do not overlap, and so one matrix product."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from jb_agents.networks.layers.layer import (
    Layer,
    Memory,
    Shape,
    add_bias_and_relu,
    back_through_relu,
    require_fit,
)
from jb_env.kernels.jit import kernel
from jb_env.kernels.matrices import add_product, multiply
from jb_env.kernels.types import Array

_PIXEL_SCALE = np.float32(1 / 64)  # It gives a typical frame a standard deviation near 1.
# Images are cut up a few at a time, so that their patches never leave the processor's cache.
_BLOCK_NUMBERS = 25_000


class _Cutter(NamedTuple):
    pieces: Array  # of each image
    order: Array  # in which they make up the patches
    moved: Array  # one image's pieces in that order
    frame: Array  # a view of `moved`, with the image's own type
    patches: Array


class Patches(Layer):
    """From (height, width, channels) to the same, with one entry for each square patch.

    An image that the patches do not fill evenly gets zeros below it and to its right.
    """

    kind = "patches"

    def _output_shape(self) -> Shape:
        require_fit(len(self.inputs) == 3)
        height, width, channels = self.inputs
        self.side = math.isqrt(len(self.weight) // channels)
        self.patch = self.side, self.side, channels
        require_fit(len(self.weight) == math.prod(self.patch))
        down, across = -(-height // self.side), -(-width // self.side)
        self._block = max(_BLOCK_NUMBERS // math.prod(self.inputs), 1)
        return down, across, len(self.bias)

    def rows(self, inputs: Array) -> Array:
        """A row for each patch. Frames of bytes are centred on their own mean, and scaled."""
        images = inputs.reshape(-1, *self.inputs)
        cutter = self._cutter(images, len(images))
        _cut(cutter, 0)
        return cutter.patches

    def forward(self, inputs: Array, memory: Memory | None) -> tuple[Array, Any]:
        images = inputs.reshape(-1, *self.inputs)
        outputs = np.empty((len(images), *self.outputs), np.float32)
        # A whole line of patches at once makes a longer loop, which is faster.
        bias = self.bias[None].repeat(self.outputs[1], axis=0).ravel()
        lines = outputs.reshape(-1, len(bias))
        cutter = self._cutter(images, self._block)
        _forward(cutter, self.weight, bias, outputs.reshape(-1, len(self.bias)), lines)
        return outputs, (images, lines, cutter)

    def backward(self, saved: Any, gradient: Array) -> tuple[Array, Array, Any]:
        _, lines, cutter = saved
        gradient, of_line = gradient.reshape(lines.shape), np.zeros(lines.shape[1], np.float32)
        back_through_relu(gradient, lines, of_line)
        gradient, of_weight = gradient.reshape(-1, len(self.bias)), np.zeros_like(self.weight)
        _backward(cutter, gradient, np.empty_like(of_weight), of_weight)
        return of_weight, of_line.reshape(-1, len(self.bias)).sum(axis=0), gradient

    def input_gradient(self, passed: Any) -> Array:
        (height, width, channels), (down, across, _) = self.inputs, self.outputs
        patches = (passed @ self.weight.T).reshape(-1, down, across, *self.patch)
        images = patches.swapaxes(2, 3).reshape(-1, down * self.side, across * self.side, channels)
        return np.ascontiguousarray(images[:, :height, :width])

    def _cutter(self, images: Array, count: int) -> _Cutter:
        """With room for the patches of so many images."""
        (height, width, channels), (down, across, _) = self.inputs, self.outputs
        if height % self.side or width % self.side:
            margins = [(0, 0), (0, -height % self.side), (0, -width % self.side), (0, 0)]
            images = np.pad(images, margins)
        # The line of a patch moves up to four bytes at a time.
        unit = np.dtype(f"u{math.gcd(self.side * channels * images.itemsize, 4)}")
        size = down * across * len(self.weight)
        pieces = np.ascontiguousarray(images).reshape(-1, size).view(unit)
        moved = np.empty(pieces.shape[1], unit)
        order = _patch_order(len(moved), down, across, self.side)
        patches = np.empty((count * down * across, len(self.weight)), np.float32)
        return _Cutter(pieces, order, moved, moved.view(images.dtype), patches)


@functools.lru_cache(16)
def _patch_order(size: int, down: int, across: int, side: int) -> Array:
    """The places of an image's `size` pieces, patch by patch."""
    return np.arange(size, dtype=np.uint32).reshape(down, side, across, -1).swapaxes(1, 2).ravel()


@kernel
def _cut(cutter: _Cutter, row: int) -> int:
    """Fill the cutter with the patches from this row of them all on, and return how many fit."""
    pieces, order, moved, frame, patches = cutter
    pieces = pieces[row * patches.shape[1] // len(frame) :][: patches.size // len(frame)]
    for image in range(len(pieces)):
        source, target = pieces[image], patches.reshape(-1)[image * len(frame) :]
        for at in range(len(order)):
            moved[at] = source[order[at]]
        total, scale = np.uint32(0), _PIXEL_SCALE if frame.itemsize == 1 else np.float32(1)
        for at in range(len(frame) if frame.itemsize == 1 else 0):
            total = np.uint32(total + frame[at])  # The limit on a model keeps this below 2**32.
        mean = np.float32(total / len(frame))
        for at in range(len(frame)):
            target[at] = (np.float32(frame[at]) - mean) * scale
    return int(len(pieces) * len(frame) // patches.shape[1])


@kernel
def _forward(cutter: _Cutter, weight: Array, bias: Array, outputs: Array, lines: Array) -> None:
    for row in range(0, len(outputs), len(cutter.patches)):
        patches = cutter.patches[: _cut(cutter, row)]
        multiply(patches, weight, outputs[row : row + len(patches)])
    add_bias_and_relu(lines, bias)


@kernel
def _backward(cutter: _Cutter, gradient: Array, spare: Array, of_weight: Array) -> None:
    for row in range(0, len(gradient), len(cutter.patches)):
        patches = cutter.patches[: _cut(cutter, row)]
        add_product(patches.T, gradient[row : row + len(patches)], False, spare, of_weight)
