"""Left-right symmetry: whatever a network learns for one side then holds for the other.

Hidden units come in pairs, the first with the last and so on, and each does for the mirrored
observation what the other does for the true one. Weights that start so stay so, if their
gradients are made so too. The result is an ordinary network.
"""

import numpy as np

from jb_agents.networks.layers.layer import Layer, Shape
from jb_agents.networks.layers.min_gru import MinGRU
from jb_agents.networks.layers.patches import Patches
from jb_agents.networks.model import Model
from jb_env.gamekit.game import Symmetry
from jb_env.kernels.jit import inline_kernel, kernel
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError


class Mirror:
    def __init__(self, symmetry: Symmetry, net: Model) -> None:
        first = net.layers[0]
        _require_pairs("actions", symmetry.actions, net.actions)
        if isinstance(first, Patches):  # A mirror leaves a pixel's colours as they are.
            entries = np.arange(len(first.weight)).reshape(first.patch)[:, ::-1].ravel()
            self._signs = np.ones(len(first.weight), np.float32)
        else:
            entries, self._signs = symmetry.entries, symmetry.signs.astype(np.float32)
            _require_pairs("entries", entries, len(first.weight))
            signs = self._signs
            if signs.shape != entries.shape or (signs * signs[entries] != 1).any():
                raise UserError("the game's symmetry must give two partners one sign, 1 or -1")
        # For each layer, the partners of its weight's rows and of its columns.
        self._rows = [entries, *map(_row_partners, net.layers[1:], net.layers)]
        self._columns = [*map(_column_partners, net.layers[:-1])]
        self._columns.append(np.append(symmetry.actions, net.actions))  # and the value
        # A policy file may join its layers in other ways, and the kernel checks no bounds.
        sizes = zip(map(len, self._rows), map(len, self._columns), strict=True)
        if list(sizes) != [weight.shape for weight in net.weights]:
            raise UserError("the fast learner has no network with these layers; use another policy")

    def image(self, rows: Array, depth: int = 0) -> Array:
        """The mirror image of the rows that a layer weighs."""
        return np.asarray(rows[:, self._rows[depth]] * (1 if depth else self._signs))

    def tie(self, weights: list[Array], biases: list[Array]) -> None:
        """Make each array the mean of itself and its mirror image."""
        for depth, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            _tie(weight, bias, self._rows[depth], self._columns[depth], self._signs, depth == 0)


def _require_pairs(name: str, partners: Array, count: int) -> None:
    places = np.arange(count)
    is_order = partners.dtype.kind in "iu" and np.array_equal(np.sort(partners), places)
    if not (is_order and np.array_equal(partners[partners], places)):
        raise UserError(
            f"the {name} of the game's symmetry must pair up the numbers from 0 to {count - 1}, "
            f"so that mirroring twice changes nothing"
        )


@kernel
def _tie(
    weight: Array, bias: Array, rows: Array, columns: Array, signs: Array, has_signs: bool
) -> None:
    for row in range(len(weight)):
        if rows[row] >= row:
            _average(weight[row], weight[rows[row]], columns, signs[row] if has_signs else 1)
    _average(bias, bias, columns, 1)


@inline_kernel
def _average(line: Array, partner: Array, columns: Array, sign: float) -> None:
    for at in range(len(line)):
        opposite = np.uint64(columns[at])
        mean = (line[at] + np.float32(sign) * partner[opposite]) * np.float32(0.5)
        line[at], partner[opposite] = mean, np.float32(sign) * mean


def _row_partners(layer: Layer, earlier: Layer) -> Array:
    if isinstance(earlier, MinGRU):
        return _each_backwards(len(earlier.weight), earlier.units)
    return _backwards(layer.patch if isinstance(layer, Patches) else layer.inputs)


def _column_partners(layer: Layer) -> Array:
    if isinstance(layer, MinGRU):
        return _each_backwards(layer.units, layer.units)
    return _backwards(layer.bias.shape)


def _backwards(shape: Shape) -> Array:
    """The partners in a vector, or in an image, whose rows stay in their order."""
    lines = np.arange(np.prod(shape)).reshape(shape[0] if len(shape) == 3 else 1, -1)
    return lines[:, ::-1].ravel()


def _each_backwards(first: int, second: int) -> Array:
    """The partners in two groups of units that lie side by side."""
    return np.concatenate([_backwards((first,)), first + _backwards((second,))])
