"""A network's layers as an ONNX graph, whose tensors have the batch first and the channels last."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from jb_agents.networks.layers.cells import CellOutput, Cells, MinesweeperCells
from jb_agents.networks.layers.convolution import EACH_NEIGHBOUR, Convolution
from jb_agents.networks.layers.dense import Dense, Output
from jb_agents.networks.layers.layer import Layer, Shape
from jb_agents.networks.layers.min_gru import MinGRU
from jb_agents.networks.layers.patches import Patches
from jb_agents.networks.model import Model
from jb_env.games.minesweeper.observe import CLOSED_PLANE, FIRST_COUNT_PLANE, FLAGGED_PLANE
from jb_env.kernels.types import Array

_OPSET, _IR_VERSION = 17, 8  # of 2022, so that old runtimes read it too
_FLOAT, _BYTE, _BOOL = onnx.TensorProto.FLOAT, onnx.TensorProto.UINT8, onnx.TensorProto.BOOL


class _Graph:
    """A tensor is its name."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __call__(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Add a node. Among its inputs, a list holds integers, and other constants floats."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        name = name or f"{kind.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        array = np.array(value, np.int64 if isinstance(value, list) else np.float32)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)

    def shaped(self, x: str, *shape: int) -> str:
        return self("Reshape", x, [-1, *shape])

    def cut(self, x: str, start: int, stop: int, axis: int = -1) -> str:
        return self("Slice", x, [start], [stop], [axis])

    def affine(self, x: str, layer: Layer) -> str:
        return self("Add", self("MatMul", x, layer.weight), layer.bias)

    def convolve(self, x: str, window: Array, **attributes: Any) -> str:
        """`window` is (rows, columns, channels in, channels out)."""
        planes = self("Transpose", x, perm=[0, 3, 1, 2])
        sums = self("Conv", planes, window.transpose(3, 2, 0, 1), **attributes)
        return self("Transpose", sums, perm=[0, 2, 3, 1])


def to_onnx(
    model: Model, shape: Shape, actions: int, *, needs_mask: bool, metadata: Mapping[str, str]
) -> bytes:
    """For observations of this shape, which are pixels if it has three axes."""
    g, x = _Graph(), "observation"
    inputs = [(x, _BYTE if len(shape) == 3 else _FLOAT, shape)]
    outputs = [("logits", _FLOAT, (actions,)), ("value", _FLOAT, ())]
    if len(shape) == 3:
        x = g("Cast", x, to=_FLOAT)
    if model.state_size:
        inputs.append(("memory", _FLOAT, (model.state_size,)))
        outputs.append(("next_memory", _FLOAT, (model.state_size,)))
    for layer in model.layers:
        x = _layer(g, layer, x, is_first=layer is model.layers[0])
    logits = g.cut(x, 0, -1)
    if isinstance(model.layers[0], MinesweeperCells):
        logits = _minesweeper_logits(g, logits, model.layers[0].inputs, actions)
    elif needs_mask:
        inputs.append(("action_mask", _BOOL, (actions,)))
        logits = g("Where", "action_mask", logits, -np.inf)
    g("Identity", logits, name="logits")
    g("Reshape", g.cut(x, model.actions, model.actions + 1), [-1], name="value")
    ins, outs = (
        [helper.make_tensor_value_info(name, kind, ["batch", *size]) for name, kind, size in each]
        for each in (inputs, outputs)
    )
    result = helper.make_model(
        helper.make_graph(g.nodes, "policy", ins, outs, g.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="jb_env",
    )
    helper.set_model_props(result, dict(metadata))
    onnx.checker.check_model(result, full_check=True)
    return bytes(result.SerializeToString())


def _layer(g: _Graph, layer: Layer, x: str, *, is_first: bool) -> str:
    if isinstance(layer, MinGRU):
        sums, units = g.affine(x, layer), layer.units
        state = g.shaped("memory", *layer.inputs[:-1], units)
        change = g("Sub", g.cut(sums, units, 2 * units), state)
        state = g("Add", state, g("Mul", g("Sigmoid", g.cut(sums, 0, units)), change))
        g("Flatten", state, name="next_memory")
        return g("Concat", x, state, axis=-1)
    if isinstance(layer, CellOutput):
        scores = g("Transpose", g.affine(x, layer), perm=[0, 3, 1, 2])
        values = g("Flatten", g.cut(scores, -1, len(layer.bias), 1))
        logits = g("Flatten", g.cut(scores, 0, -1, 1))
        return g("Concat", logits, g("ReduceMean", values, axes=[1]), axis=1)
    if isinstance(layer, Output):
        return g.affine(g("Flatten", x), layer)
    if isinstance(layer, Patches):
        (height, width, _), side = layer.inputs, layer.side
        x = g("Pad", x, [0, 0, 0, 0, 0, -height % side, -width % side, 0])
        if is_first:
            x = g("Div", g("Sub", x, g("ReduceMean", x, axes=[1, 2, 3])), 64)
        sums = g.convolve(x, layer.weight.reshape(*layer.patch, -1), strides=[side, side])
        return g("Relu", g("Add", sums, layer.bias))
    if isinstance(layer, Convolution):
        stack = layer.stack()
        if layer.matrices != EACH_NEIGHBOUR:
            own, stack = stack[0], np.repeat(stack[1:] / 4, 9, axis=0)
            stack[4] += own
        sums = g.convolve(x, stack.reshape(3, 3, *stack.shape[1:]), pads=[1] * 4)
        return g("Relu", g("Add", sums, layer.bias))
    assert isinstance(layer, Dense), layer.kind
    x = _cells(g, layer, x) if isinstance(layer, Cells) else g("Flatten", x)
    return g("Relu", g.affine(x, layer))


def _cells(g: _Graph, layer: Cells, x: str) -> str:
    planes, rows, columns, numbers = layer.inputs
    size = planes * rows * columns
    board = g("Transpose", g.shaped(g.cut(x, 0, size), planes, rows, columns), perm=[0, 2, 3, 1])
    if not numbers:
        return board
    others, everywhere = (
        g.shaped(g.cut(x, size, size + numbers), 1, 1, numbers),
        [1, rows, columns, 1],
    )
    if not isinstance(layer, MinesweeperCells):
        return g("Concat", board, g("Tile", others, everywhere), axis=-1)
    # As in `board.clues`.
    closed = g.cut(board, CLOSED_PLANE, CLOSED_PLANE + 1)
    count = g("MatMul", board, np.maximum(np.arange(planes) - FIRST_COUNT_PLANE, 0)[:, None])
    near = g.convolve(closed, np.ones((3, 3, 1, 1)), pads=[1] * 4)
    density = g(
        "Div", g("Mul", others, rows * columns), g("Max", g("ReduceSum", closed, [1, 2]), 1)
    )
    clues = [g("Div", count, 2), g("Div", near, 4), g("Div", count, g("Max", near, 1))]
    return g("Concat", board, *clues, g("Tile", density, everywhere), axis=-1)


def _minesweeper_logits(g: _Graph, scores: str, board: Shape, actions: int) -> str:
    """As in `board.action_logits`."""
    cells = board[1] * board[2]
    closed, flagged = (
        g.cut("observation", plane * cells, (plane + 1) * cells)
        for plane in (CLOSED_PLANE, FLAGGED_PLANE)
    )
    may_open = g("Sub", closed, flagged)
    may_unflag = g("Sub", flagged, g("ReduceMax", may_open, axes=[1]))
    allowed = g("Greater", g("Concat", may_open, may_unflag, axis=1), 0)
    return g.cut(g("Where", allowed, g("Tile", scores, [1, 2]), -np.inf), 0, actions)
