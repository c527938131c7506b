"""Stable-Baselines3's .zip files."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from jb_agents.networks.needs import Needs
from jb_env.util.errors import FormatError, require
from jb_env.util.files import read_bytes

_MAX_BYTES = 4_000_000_000


class SavedModel(NamedTuple):
    name: str
    algorithm: str
    content: bytes  # of a file that the user named, or that we have just written
    needs: Needs = Needs()

    def load(self, **settings: Any) -> Any:
        """The model. This unpickles the file, and so runs any code in it."""
        library = (
            "sb3_contrib"
            if self.algorithm in ("MaskablePPO", "RecurrentPPO")
            else "stable_baselines3"
        )
        algorithm = getattr(require(library, "train"), self.algorithm)
        try:
            return algorithm.load(io.BytesIO(self.content), **settings)
        except Exception as error:  # A pickle can raise anything.
            raise FormatError(f"{self.name}: Stable-Baselines3 cannot load it: {error}") from error


def read_model(path: Path) -> SavedModel:
    """A model's file, and the algorithm that saved it, found without unpickling."""
    content = read_bytes(path, _MAX_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            data = json.loads(archive.read("data"))
        maker = str(data["policy_class"]["__module__"])
    except Exception:  # zipfile, zlib and json raise a dozen kinds.
        raise FormatError(f"{path}: this is not a Stable-Baselines3 model, or is damaged") from None
    if "recurrent" in maker:
        return SavedModel(str(path), "RecurrentPPO", content)
    if "maskable" in maker or "board_policy" in maker:
        return SavedModel(str(path), "MaskablePPO", content)
    algorithm = "DQN" if ".dqn" in maker else "PPO" if "clip_range" in data else "A2C"
    return SavedModel(str(path), algorithm, content)
