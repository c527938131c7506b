"""What all our Matplotlib figures share."""

from typing import TYPE_CHECKING, Any

from jb_env.util.errors import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#2f6db5", "#e8832a", "#2e9b6b", "#a04fb0", "#c9423f", "#8a6d3b", "#d96aa7", "#35a7b8")


def new_figure(
    down: int, across: int, size: tuple[float, float], **options: Any
) -> tuple["Figure", list[Any]]:
    """A pyplot figure, which a notebook shows, and its axes row by row."""
    pyplot = require("matplotlib.pyplot", "plots")
    figure, grid = pyplot.subplots(
        down, across, figsize=size, layout="constrained", squeeze=False, **options
    )
    for ax in grid.flat:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, list(grid.flat)
