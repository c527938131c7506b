"""Trained networks as plain arrays: their file format, and inference in NumPy."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from jb_agents.networks.arrays import read_arrays, write_arrays
from jb_env.gamekit.game import Game
from jb_env.kernels.types import Array
from jb_env.util import documents, files
from jb_env.util.errors import FormatError

VERSION = 2  # It added the value head.


class _Header(msgspec.Struct):
    kind: str
    game: str


class Network(NamedTuple):
    """A "mlp" or a convolutional "board" network.

    A "mlp" has the ReLU layers weight_0, bias_0 and so on, and may have a value head,
    value_weight and value_bias, beside the last of them.
    """

    kind: str
    game: str
    arrays: Mapping[str, Array]

    @classmethod
    def from_layers(cls, layers: Sequence[Any], game: str) -> "Network":
        """A "mlp" from torch's Linear layers."""
        arrays = {
            f"{name}_{depth}": getattr(layer, name).detach().cpu().numpy().copy()
            for depth, layer in enumerate(layers)
            for name in ("weight", "bias")
        }
        return cls("mlp", game, arrays)

    def logits(self, observations: Array, game: Game) -> Array:
        """A score per action for each row of flat grid observations."""
        if self.kind == "board":
            from jb_agents.networks.board import board_logits

            return board_logits(self.arrays, observations, game.parts, len(game.action_names))
        weight, bias = _layers(self.arrays)[-1]
        return np.asarray(self._features(observations) @ weight.T + bias)

    def values(self, observations: Array) -> Array | None:
        """The return that the network expects from each row, if it has a value head."""
        if "value_weight" not in self.arrays:
            return None
        head = self.arrays["value_weight"], self.arrays["value_bias"]
        return np.asarray(self._features(observations) @ head[0] + head[1])

    def _features(self, observations: Array) -> Array:
        for weight, bias in _layers(self.arrays)[:-1]:
            observations = np.maximum(observations @ weight.T + bias, 0)
        return observations

    def check_fits(self, game: Game) -> None:
        if self.game != game.name:
            raise FormatError(f"this policy plays {self.game}, not {game.name}; choose another")
        size = sum(int(np.prod(part.shape)) for part in game.parts)
        try:
            fits = self.logits(np.zeros((1, size), np.float32), game).shape[1]
        except ValueError:
            fits = 0
        if fits != len(game.action_names):
            raise FormatError("this policy has other observations or actions than this env")

    def save(self, path: files.PathLike) -> None:
        header = documents.header("policy", VERSION) | {"kind": self.kind, "game": self.game}
        write_arrays(path, header, self.arrays)


def load_network(path: files.PathLike) -> Network:
    with documents.naming(path):
        header, arrays = read_arrays(path, "policy", VERSION)
        kind, game = msgspec.structs.astuple(documents.convert(header, _Header))
        if kind == "board":
            from jb_agents.networks.board import check_arrays

            check_arrays(arrays)
        elif kind != "mlp" or not _is_mlp(arrays):
            raise FormatError("the policy is damaged: its layers do not fit together")
        return Network(kind, game, arrays)


def _layers(arrays: Mapping[str, Array]) -> list[tuple[Array, Array]]:
    count = sum(name.startswith("weight_") for name in arrays)
    return [(arrays[f"weight_{n}"], arrays[f"bias_{n}"]) for n in range(count)]


def _is_mlp(arrays: Mapping[str, Array]) -> bool:
    head = {name: arrays[name].shape for name in arrays if name.startswith("value_")}
    count = (len(arrays) - len(head)) // 2
    names = {f"{part}_{n}" for part in ("weight", "bias") for n in range(count)}
    if not count or arrays.keys() - head.keys() != names:
        return False
    layers = _layers(arrays)
    return (
        all(w.ndim == 2 and w.size and b.shape == w.shape[:1] for w, b in layers)
        and all(later.shape[1] == len(b) for (_, b), (later, _) in itertools.pairwise(layers))
        and head in ({}, {"value_weight": layers[-1][0].shape[1:], "value_bias": (1,)})
    )
