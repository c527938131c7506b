"""Mario Bros. in the viewer."""

from jb_env.gamekit.tools.inspection import Inspector, Labels
from jb_env.kernels.types import State


class MarioBrosInspector(Inspector):
    labels = {
        "terrain": Labels("1 is a surface close by", rows=("above", "below"), player=(0.5, 6)),
        "radar": Labels(
            "1 is a body; a row for each tier",
            planes=("heading left", "heading right", "flipped, coins"),
            player=(1, 5),
        ),
        "nearest": Labels(
            rows=("walker 1", "walker 2", "walker 3", "flipped 1", "flipped 2", "coin", "POW"),
            entries=("there", "far dx", "near dx", "dy", "vx", "vy", "kind"),
        ),
        "mario": Labels(
            entries=(
                "x", "from the middle", "height", "downward speed", "on the ground",
                "under a platform", "immune", "direction held", "jump held", "lives", "POW uses",
                "enemies alive", "enemies to come", "next one is near",
            )
        ),
    }  # fmt: skip
    failure = "hit"

    def failed(self, before: State, after: State) -> bool:
        return bool(after["lives"] < before["lives"])
