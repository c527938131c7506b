"""Trained networks as plain arrays, and their file format."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from jb_agents.networks.arrays import read_arrays, write_arrays
from jb_agents.networks.inputs import board_shape, flat_or_pixel_shape
from jb_agents.networks.layers.cells import MinesweeperCells
from jb_agents.networks.layers.dense import Dense, Output
from jb_agents.networks.layers.layer import Layer, MisfitError, Shape, require_fit
from jb_agents.networks.model import Model, assemble
from jb_agents.networks.needs import Needs
from jb_env.core.view import EnvView
from jb_env.kernels.types import Array
from jb_env.util import documents, files
from jb_env.util.errors import FormatError

VERSION = 4  # 2 added the value head, 3 the kind "layers", and 4 its steps and all its needs.
MISFIT = (
    "this policy has other observations or actions than this env; make the env with the options "
    "that it trained with"
)


class Architecture(msgspec.Struct, frozen=True):
    layers: list[str]  # the kind of each
    inputs: tuple[Annotated[int, msgspec.Meta(ge=0, lt=2**31)], ...]  # the first layer's shape


class _Header(msgspec.Struct):
    kind: str
    game: str
    architecture: Architecture | None = None
    options: dict[str, Any] = {}
    steps: Annotated[int, msgspec.Meta(ge=0, lt=2**53)] | None = None


class Network(NamedTuple):
    """A network's arrays, in one of three kinds.

    "layers" is the fast learner's. Its `architecture` lists the layers, which have the arrays
    weight_0, bias_0 and so on. Each weight is (inputs, outputs), and the last output is the value.

    "mlp" has ReLU layers with the same names, but each weight is (outputs, inputs), as in torch.
    It may have a value head, value_weight and value_bias, beside the last layer.

    "board" is the network of `BoardPolicy`, which `board.py` runs.
    """

    kind: str
    game: str
    arrays: Mapping[str, Array]
    architecture: Architecture | None = None
    needs: Needs = Needs()
    steps: int | None = None  # of all its training, if that is known

    @classmethod
    def from_layers(cls, layers: Sequence[Any], view: EnvView) -> "Network":
        """A "mlp" for this env, from torch's Linear layers."""
        arrays = {
            f"{name}_{depth}": getattr(layer, name).detach().cpu().numpy().copy()
            for depth, layer in enumerate(layers)
            for name in ("weight", "bias")
        }
        return cls("mlp", view.game.name, arrays).trained_in(view)

    @classmethod
    def from_model(cls, model: Model, view: EnvView, value_scale: float = 1) -> "Network":
        """A copy of a model for this env, with its values multiplied by `value_scale`."""
        arrays = {}
        for depth, layer in enumerate(model.layers):
            for name, array in (("weight", layer.weight.copy()), ("bias", layer.bias.copy())):
                if layer is model.layers[-1]:
                    array[..., -1] *= value_scale
                arrays[f"{name}_{depth}"] = array
        kinds, inputs = [layer.kind for layer in model.layers], model.layers[0].inputs
        return cls("layers", view.game.name, arrays, Architecture(kinds, inputs)).trained_in(view)

    def trained_in(self, view: EnvView) -> "Network":
        return self.needing(Needs.of(view.entry, view.options))

    def needing(self, needs: Needs) -> "Network":
        """With these needs, where it has none of its own."""
        options = {**needs.joined().options, **self.options}
        if self.scores_cells:
            options.pop("flags", None)  # It sets none, and so plays the same with them.
        return self._replace(needs=Needs(self.game, options))

    @property
    def scores_cells(self) -> bool:
        """Whether it scores Minesweeper's cells, and sees for itself which actions are allowed."""
        first = self.architecture.layers[:1] if self.architecture else []
        return self.kind == "board" or first == [MinesweeperCells.kind]

    @property
    def has_values(self) -> bool:
        return self.kind == "layers" or "value_weight" in self.arrays

    @property
    def options(self) -> Mapping[str, Any]:
        """The env options that it needs. A file from before version 4 knows only some."""
        return self.needs.options

    def model_for(self, view: EnvView) -> Model:
        """The layers of a "mlp" or of "layers". Those for a board fit one of any size."""
        is_board = self.architecture and len(self.architecture.inputs) == 4
        try:
            return self._model((is_board and board_shape(view)) or flat_or_pixel_shape(view))
        except MisfitError:
            raise FormatError(MISFIT) from None

    def _model(self, inputs: Shape) -> Model:
        pairs = _pairs(self.arrays)
        if self.architecture:
            require_fit(len(self.arrays) == 2 * len(pairs))
            return assemble(self.architecture.layers, pairs, inputs)
        *hidden, (weight, bias) = pairs
        head = [self.arrays[name] for name in ("value_weight", "value_bias") if name in self.arrays]
        require_fit(len(self.arrays) == 2 * len(pairs) + len(head))
        require_fit([each.shape for each in head] in ([], [weight.shape[1:], (1,)]))
        value_weight, value_bias = head or (np.zeros_like(weight[0]), np.zeros(1, np.float32))
        last = np.vstack([weight, value_weight]), np.append(bias, value_bias)
        kinds: list[type[Layer]] = [*(Dense for _ in hidden), Output]
        turned = [(weight.T, bias) for weight, bias in [*hidden, last]]
        return assemble([each.kind for each in kinds], turned, inputs)

    def check(self) -> None:
        """Raise FormatError unless the arrays fit together."""
        require_fit(self.kind in ("layers", "mlp", "board"))
        require_fit((self.kind == "layers") == (self.architecture is not None))
        if self.kind == "board":
            from jb_agents.networks.board import check_arrays

            check_arrays(self.arrays)
        elif self.architecture:
            self._model(self.architecture.inputs)
        else:
            self._model(_pairs(self.arrays)[0][0].shape[1:])

    def save(self, path: files.PathLike) -> None:
        stored = _Header(self.kind, self.game, self.architecture, dict(self.options), self.steps)
        header = msgspec.to_builtins(stored)
        write_arrays(path, documents.header("policy", VERSION) | header, self.arrays)


def load_network(path: files.PathLike) -> Network:
    with documents.naming(path):
        found, arrays = read_arrays(path, "policy", VERSION)
        if found["version"] == 3 and isinstance(found.get("architecture"), dict):
            found["options"] = found["architecture"].get("options")
        header = documents.convert(found, _Header)
        network = Network(header.kind, header.game, arrays, header.architecture, steps=header.steps)
        network.check()
        implied = {"obs_type": "grid"} | ({} if header.kind == "mlp" else {"frame_stack": 1})
        return network.needing(Needs(options=implied | header.options))


def _pairs(arrays: Mapping[str, Array]) -> list[tuple[Array, Array]]:
    """Each layer's matrix and vector."""
    names = ((f"weight_{depth}", f"bias_{depth}") for depth in itertools.count())
    found = itertools.takewhile(lambda pair: all(name in arrays for name in pair), names)
    pairs = [(arrays[weight], arrays[bias]) for weight, bias in found]
    require_fit(pairs and all(w.ndim == 2 and w.size and b.ndim == 1 for w, b in pairs))
    return pairs
