"""JumpyBall in the viewer."""

import numpy as np

from jb_env.gamekit.tools.inspection import Inspector, Labels
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.rules import CONTACT_AHEAD
from jb_env.games.jumpyball.state import COLUMNS, RUN_OUT
from jb_env.graphics.pixels import pack
from jb_env.kernels.types import Array, PackedLevel, State

_STRIP_COLOURS = pack(np.array([(20, 25, 46), (88, 102, 146), (255, 255, 255)]))  # by Tile


class JumpyBallInspector(Inspector):
    labels = {
        "tiles": Labels("1 is track", player=(0, 7)),
        "landing": Labels("-1 hole, 0 unseen", player=(3, 2)),
        "ball": Labels(
            entries=(
                "along its tile", "across its tile", "along the landing", "across the landing",
                "seconds to land", "x", "height", "sideways speed", "upward speed",
                "forward speed", "on the ground", "falling", "jump queued", "coasting left",
                "coasting right", "left key", "right key", "forward key", "brake key", "progress",
                "behind the furthest",
            )
        ),
    }  # fmt: skip
    failure = "fall"

    def failed(self, before: State, after: State) -> bool:
        return bool(after["falls"] > before["falls"])

    def furthest_row(self, state: State) -> int:
        return int(state["furthest"] + CONTACT_AHEAD)

    def strip(self, level: PackedLevel) -> Array:
        tiles = np.pad(Level.from_packed(level).tiles, ((0, RUN_OUT + 1), (0, 0)))
        return np.asarray(_STRIP_COLOURS[tiles.T])

    def place(self, state: State) -> tuple[float, float]:
        return float(state["row"]) + CONTACT_AHEAD, COLUMNS / 2 - float(state["x"])
