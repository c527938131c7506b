"""Trained networks as plain arrays: their file format, and inference in NumPy."""

import io
import itertools
import json
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from jb_env.gamekit.game import Game
from jb_env.kernels.jit import Array
from jb_env.util import documents, files
from jb_env.util.errors import FormatError

VERSION = 1
MAX_BYTES = 256_000_000


class _Header(msgspec.Struct):
    kind: str
    game: str


class Network(NamedTuple):
    """A "mlp" (ReLU layers weight_0, bias_0, ...) or a convolutional "board" network."""

    kind: str
    game: str
    arrays: Mapping[str, Array]

    @classmethod
    def from_layers(cls, layers: Sequence[Any], game: str) -> "Network":
        """A "mlp" from torch's Linear layers."""
        arrays = {
            f"{name}_{depth}": getattr(layer, name).detach().cpu().numpy()
            for depth, layer in enumerate(layers)
            for name in ("weight", "bias")
        }
        return cls("mlp", game, arrays)

    def logits(self, observations: Array, game: Game) -> Array:
        """A score per action for each row of flat grid observations."""
        if self.kind == "board":
            from jb_agents.networks.board import board_logits

            return board_logits(self.arrays, observations, game.parts, len(game.action_names))
        values = observations
        for depth, (weight, bias) in enumerate(_layers(self.arrays)):
            values = (np.maximum(values, 0) if depth else values) @ weight.T + bias
        return values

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
        content = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **self.arrays}
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **content)
        files.write_bytes(path, buffer.getvalue())


def load_network(path: files.PathLike) -> Network:
    with documents.naming(path):
        arrays = _read_arrays(files.read_bytes(path, MAX_BYTES))
        header = documents.parse(arrays.pop("header", np.zeros(0)).tobytes() or "{}")
        documents.check_header(header, "policy", VERSION)
        if not all(a.dtype == np.float32 and np.isfinite(a).all() for a in arrays.values()):
            raise FormatError("the policy is damaged: its weights must be finite float32")
        kind, game = msgspec.structs.astuple(documents.convert(header, _Header))
        if kind == "board":
            from jb_agents.networks.board import check_arrays

            check_arrays(arrays)
        elif kind != "mlp" or not _is_mlp(arrays):
            raise FormatError("the policy is damaged: its layers do not fit together")
        return Network(kind, game, arrays)


def _read_arrays(data: bytes) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError("too large when unpacked")
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                for name in archive.namelist()
            }
    except Exception:  # zipfile, zlib and NumPy's header parser raise a dozen kinds.
        raise FormatError("this is not a policy's .npz file, or it is damaged") from None


def _layers(arrays: Mapping[str, Array]) -> list[tuple[Array, Array]]:
    return [(arrays[f"weight_{n}"], arrays[f"bias_{n}"]) for n in range(len(arrays) // 2)]


def _is_mlp(arrays: Mapping[str, Array]) -> bool:
    names = {f"{part}_{n}" for part in ("weight", "bias") for n in range(len(arrays) // 2)}
    if not arrays or arrays.keys() != names:
        return False
    layers = _layers(arrays)
    return all(w.ndim == 2 and w.size and b.shape == w.shape[:1] for w, b in layers) and all(
        later.shape[1] == len(bias) for (_, bias), (later, _) in itertools.pairwise(layers)
    )
