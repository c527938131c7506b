"""Which layers an env and the settings call for, and their first weights.

grid:    Dense, [MinGRU], Dense, ..., Output
pixels:  Patches, ..., Dense, [MinGRU], Dense, ..., Output
board:   Cells, [MinGRU], Convolution, ..., CellOutput
"""

import math

import numpy as np

from jb_agents.learners.fast.settings import FastSettings
from jb_agents.networks.arrays import MAX_BYTES
from jb_agents.networks.inputs import board_shape, flat_or_pixel_shape, sees_pixels
from jb_agents.networks.layers.cells import CellOutput, Cells, MinesweeperCells
from jb_agents.networks.layers.convolution import EACH_NEIGHBOUR, NEIGHBOURS_ALIKE, Convolution
from jb_agents.networks.layers.dense import Dense, Output
from jb_agents.networks.layers.layer import Layer, Shape
from jb_agents.networks.layers.min_gru import MinGRU
from jb_agents.networks.layers.patches import Patches
from jb_agents.networks.model import MAX_FOOTPRINT, Model
from jb_env.core.view import EnvView
from jb_env.util.errors import UserError

_OUTPUT_GAIN = 0.01  # The first policy is nearly uniform.
_RESIDUAL_GAIN = 0.3  # A deep stack of convolutions starts close to passing its inputs through.
_MAX_WEIGHTS, _MAX_PATCH = MAX_BYTES // 4, 4096


class _Builder:
    def __init__(self, shape: Shape, rng: np.random.Generator) -> None:
        self.shape, self._rng = shape, rng
        self.layers: list[Layer] = []

    def add(self, kind: type[Layer], rows: int, columns: int, gain: float = 1) -> None:
        _require_at_most(rows * columns, _MAX_WEIGHTS, "weights in one layer")
        if kind is Patches and not self.layers:  # The optimizer keeps a square of this side.
            _require_at_most(rows, _MAX_PATCH, "numbers in each of its first patches")
        weight = self._rng.normal(0, rows**-0.5, (rows, columns)).astype(np.float32)
        weight *= gain
        self.layers.append(kind(weight, np.zeros(columns, np.float32), self.shape))
        self.shape = self.layers[-1].outputs
        footprint = sum(layer.footprint for layer in self.layers)
        _require_at_most(footprint, MAX_FOOTPRINT, "numbers for each observation")


def _require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise UserError(
            f"the network would have {count:,} {what}, above the limit of {limit:,}; use smaller "
            f"observations, or change net_arch, memory or patches"
        )


def build_model(view: EnvView, settings: FastSettings, rng: np.random.Generator) -> Model:
    if settings.patches != FastSettings().patches and not sees_pixels(view):
        raise UserError('patches are for pixels; leave them out, or add obs_type="pixels"')
    if board := board_shape(view):
        return _board_model(view, board, settings, rng)
    net = _Builder(flat_or_pixel_shape(view), rng)
    if sees_pixels(view):
        for side, channels in settings.patches:
            net.add(Patches, side * side * net.shape[2], channels)
    for depth, units in enumerate(settings.net_arch):
        net.add(Dense, math.prod(net.shape), units)
        if settings.memory and depth == 0:
            net.add(MinGRU, units, 2 * settings.memory)
    net.add(Output, net.shape[0], len(view.game.action_names) + 1, _OUTPUT_GAIN)
    return Model(net.layers)


def _board_model(
    view: EnvView, board: Shape, settings: FastSettings, rng: np.random.Generator
) -> Model:
    if view.options["frame_stack"] > 1:
        raise UserError(
            "the fast learner reads one board at a time; leave out frame_stack, and give it "
            "memory (--set memory=8) if it needs the past"
        )
    if settings.mirror:
        raise UserError("the fast learner cannot mirror a board; leave out mirror")
    first, matrices = Cells, EACH_NEIGHBOUR
    actions_per_cell = len(view.game.action_names) // (board[1] * board[2])
    if view.game.name == "minesweeper":
        # Its rules treat all neighbours alike, and a win needs no flags.
        first, matrices, actions_per_cell = MinesweeperCells, NEIGHBOURS_ALIKE, 1
    net = _Builder(board, rng)
    net.add(first, first.features(board), settings.net_arch[0])
    if settings.memory:
        net.add(MinGRU, net.shape[2], 2 * settings.memory)
    for channels in settings.net_arch:
        net.add(Convolution, matrices * net.shape[2], channels, _RESIDUAL_GAIN)
    net.add(CellOutput, net.shape[2], actions_per_cell + 1, _OUTPUT_GAIN)
    return Model(net.layers)
