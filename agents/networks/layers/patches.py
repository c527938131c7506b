"""A layer for images: a convolution whose patches do not overlap, and so one matrix product."""

import functools
import math
from typing import Any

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
from jb_env.kernels.types import Array

_PIXEL_SCALE = np.float32(1 / 64)  # It gives a typical frame a standard deviation near 1.
# Images are cut up a few at a time, so that their patches never leave the processor's cache.
_BLOCK_NUMBERS = 100_000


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
        return -(-height // self.side), -(-width // self.side), len(self.bias)

    def rows(self, inputs: Array) -> Array:
        """A row for each patch. Frames of bytes are centred on their own mean, and scaled."""
        images, (height, width, _) = inputs.reshape(-1, *self.inputs), self.inputs
        if height % self.side or width % self.side:
            margins = [(0, 0), (0, -height % self.side), (0, -width % self.side), (0, 0)]
            images = np.pad(images, margins)
        # The line of a patch moves four bytes at a time, if it can.
        unit = np.uint8 if self.side * images.shape[3] * images.itemsize % 4 else np.uint32
        source = np.ascontiguousarray(images).reshape(len(images), -1).view(unit)
        moved = np.empty_like(source)
        _gather(source, _patch_order(source.shape[1], *self.outputs[:2], self.side), moved)
        patches = moved.view(images.dtype)
        if images.dtype == np.uint8:
            _centre(moved.view(np.uint8), patches := np.empty(patches.shape, np.float32))
        return patches.reshape(-1, len(self.weight))

    def forward(self, inputs: Array, memory: Memory | None) -> tuple[Array, Any]:
        images = inputs.reshape(-1, *self.inputs)
        outputs = np.empty((len(images), *self.outputs), np.float32)
        for block in self._blocks(len(images)):
            part = outputs[block].reshape(-1, len(self.bias))
            np.matmul(self.rows(images[block]), self.weight, out=part)
        # A whole line of patches at once makes a longer loop, which is faster.
        lines = outputs.reshape(-1, self.outputs[1] * len(self.bias))
        add_bias_and_relu(lines, np.tile(self.bias, self.outputs[1]))
        return outputs, (images, lines)

    def backward(self, saved: Any, gradient: Array) -> tuple[Array, Array, Any]:
        images, lines = saved
        gradient, of_line = gradient.reshape(lines.shape), np.zeros_like(lines[0])
        back_through_relu(gradient, lines, of_line)
        gradient, of_weight = gradient.reshape(len(images), -1), np.zeros_like(self.weight)
        for block in self._blocks(len(images)):
            of_weight += self.rows(images[block]).T @ gradient[block].reshape(-1, len(self.bias))
        of_bias = of_line.reshape(-1, len(self.bias)).sum(axis=0)
        return of_weight, of_bias, gradient.reshape(-1, len(self.bias))

    def input_gradient(self, passed: Any) -> Array:
        (height, width, channels), (down, across, _) = self.inputs, self.outputs
        patches = (passed @ self.weight.T).reshape(-1, down, across, *self.patch)
        images = patches.swapaxes(2, 3).reshape(-1, down * self.side, across * self.side, channels)
        return np.ascontiguousarray(images[:, :height, :width])

    def _blocks(self, count: int) -> list[slice]:
        size = max(_BLOCK_NUMBERS // math.prod(self.inputs), 1)
        return [slice(start, start + size) for start in range(0, count, size)]


@functools.lru_cache(16)
def _patch_order(size: int, down: int, across: int, side: int) -> Array:
    """The places of an image's `size` pieces, patch by patch."""
    return np.arange(size, dtype=np.uint32).reshape(down, side, across, -1).swapaxes(1, 2).ravel()


@kernel
def _gather(sources: Array, order: Array, targets: Array) -> None:
    for image in range(len(sources)):
        source, target = sources[image], targets[image]
        for at in range(len(order)):
            target[at] = source[order[at]]


@kernel
def _centre(frames: Array, targets: Array) -> None:
    for image in range(len(frames)):
        frame, target, total = frames[image], targets[image], np.uint32(0)
        for at in range(len(frame)):
            total = np.uint32(total + frame[at])  # The limit on a model keeps this below 2**32.
        mean = np.float32(total / len(frame))
        for at in range(len(frame)):
            target[at] = (np.float32(frame[at]) - mean) * _PIXEL_SCALE
