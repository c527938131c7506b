"""A small Minesweeper network as one kernel, which makes a study over twice as fast.

NumPy would spend most of its time between the layers. This draws the same actions as
`NetworkPolicy`, up to rounding, and a test holds the two together.
"""

import math
from collections.abc import Callable

import numpy as np

from jb_agents.networks.layers.cells import CellOutput
from jb_agents.networks.layers.convolution import NEIGHBOURS_ALIKE, SUM_SCALE, Convolution
from jb_agents.networks.network import Network
from jb_env.core.view import EnvView
from jb_env.games.minesweeper.observe import CLOSED_PLANE, FIRST_COUNT_PLANE, PLANES
from jb_env.games.minesweeper.state import MAX_CELLS, MAX_SIDE
from jb_env.kernels.jit import Compiled, kernel, subroutine
from jb_env.kernels.types import Array, Record

# With fixed sizes the compiler can use vector instructions. A line has a number for each cell,
# from `_AT` on, and zeros around them.
_UNITS, _INPUTS, _AT = 8, 16, MAX_SIDE + 16
_LINE = MAX_CELLS + 2 * _AT
_WORK = np.dtype(
    [
        ("sides", "f4", (2, _INPUTS, _LINE)),  # Each layer reads one, and writes the other.
        *((name, "f4", (_LINE,)) for name in ("tall", "has_left", "has_right")),
    ]
)


def board_sampler(
    network: Network, view: EnvView, seed: int
) -> Callable[[Array, Array], Array] | None:
    """From some envs' numbers and all observations to their actions.

    It is None unless the network has layers like those of the shipped panel.
    """
    if not (network.scores_cells and network.architecture):
        return None
    *hidden, last = network.model_for(view).layers
    rows, columns = hidden[0].outputs[:2]
    cells, shapes = rows * columns, {(each.kind, *each.weight.shape) for each in hidden[1:]}
    if not (
        shapes == {(Convolution.kind, NEIGHBOURS_ALIKE * _UNITS, _UNITS)}
        and isinstance(last, CellOutput)
        and view.space.shape == (PLANES * cells + 1,)
        and len(view.game.action_names) == cells  # There are no flags.
        and isinstance(_choose, Compiled)
    ):
        return None
    weights = np.zeros((len(hidden), _INPUTS + 1, _UNITS), np.float32)
    for own, layer in zip(weights, hidden, strict=True):
        own[: len(layer.weight)], own[-1] = layer.weight, layer.bias
    weights[1:, :_UNITS] += np.eye(_UNITS)
    weights[1:, _UNITS:-1] *= SUM_SCALE
    work, column = np.zeros(1, _WORK)[0], np.arange(cells) % columns
    work["has_left"][_AT : _AT + cells] = column > 0
    work["has_right"][_AT : _AT + cells] = column < columns - 1
    rng, output = np.random.default_rng(seed), last.weight[:, 0].copy()

    def choose(envs: Array, obs: Array) -> Array:
        rolls, actions = rng.random((len(envs), cells)), np.zeros(len(envs), np.int64)
        _choose(work, weights, output, cells, columns, obs, envs, rolls, actions)
        return actions

    return choose


@subroutine
def _places(cells: int) -> range:
    """Of the cells in a line. As indices, unsigned numbers need no test for wrapping round."""
    return range(np.uint64(_AT), np.uint64(_AT + cells))


@subroutine
def _sum_windows(work: Record, line: Array, sums: Array, cells: int, columns: int) -> None:
    tall, row, one = work["tall"], np.uint64(columns), np.uint64(1)
    for at in _places(cells):
        tall[at] = line[at - row] + line[at] + line[at + row]
    for at in _places(cells):
        beside = work["has_left"][at] * tall[at - one] + work["has_right"][at] * tall[at + one]
        sums[at] = tall[at] + beside


@subroutine
def _read(work: Record, obs: Array, cells: int, columns: int) -> None:
    """The inputs of `MinesweeperCells`."""
    lines, closed = work["sides"][0], 0
    for plane in range(PLANES):
        source = obs[plane * cells :]
        for at in range(cells):
            lines[plane, _AT + at] = source[at]
    _sum_windows(work, lines[CLOSED_PLANE], lines[PLANES + 1], cells, columns)
    for at in _places(cells):
        closed += lines[CLOSED_PLANE, at] > 0
    density = np.float32(obs[-1] * cells / max(closed, 1))
    for at in _places(cells):
        count, near = np.float32(0), lines[PLANES + 1, at]
        for plane in range(FIRST_COUNT_PLANE, PLANES):
            count += np.float32(plane - FIRST_COUNT_PLANE) * lines[plane, at]
        lines[PLANES, at], lines[PLANES + 1, at] = count / 2, near / 4
        lines[PLANES + 2, at], lines[PLANES + 3, at] = count / max(near, np.float32(1)), density


@kernel
def _choose(
    work: Record,
    weights: Array,
    output: Array,
    cells: int,
    columns: int,
    obs: Array,
    envs: Array,
    rolls: Array,
    actions: Array,
) -> None:
    for place, env in enumerate(envs):
        _read(work, obs[env], cells, columns)
        for layer, weight in enumerate(weights):
            inputs, outputs = work["sides"][layer % 2], work["sides"][1 - layer % 2]
            for unit in range(_UNITS if layer else 0):
                _sum_windows(work, inputs[unit], inputs[_UNITS + unit], cells, columns)
            for unit in range(_UNITS):
                for at in _places(cells):
                    total = weight[_INPUTS, unit]
                    for line in range(_INPUTS):
                        total += weight[line, unit] * inputs[line, at]
                    outputs[unit, at] = max(total, np.float32(0))
        best, outputs = -math.inf, work["sides"][len(weights) % 2]
        for cell in range(cells):
            if obs[env, CLOSED_PLANE * cells + cell]:
                logit = -math.log(-math.log(1 - rolls[place, cell]))  # Gumbel noise
                for unit in range(_UNITS):
                    logit += output[unit] * outputs[unit, _AT + cell]
                if logit > best:
                    best, actions[place] = logit, cell
