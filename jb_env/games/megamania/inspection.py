"""Megamania in the viewer."""

from jb_env.gamekit.tools.inspection import Inspector, Labels
from jb_env.kernels.types import State


class MegamaniaInspector(Inspector):
    labels = {
        "enemies": Labels("1 is an enemy", player=(5, 8)),
        "aim": Labels("1 is where a target will be", player=(0, 10)),
        "danger": Labels("1 is a bomb's path", player=(0, 6), nearest_first=True),
        "status": Labels(
            entries=(
                "ship's x", "steering", "shot in flight", "shot's height", "nearest target",
                "enemies' speed", "towards their turn", "their sway", "their sinking",
                "wait for a bomb", "enemies left", "energy", "lives",
            )
        ),
    }  # fmt: skip
    failure = "death"

    def failed(self, before: State, after: State) -> bool:
        return bool(after["lives"] < before["lives"])
