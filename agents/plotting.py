"""What all our Matplotlib figures share."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from jb_env.util.errors import printable, require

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


def add_legend(owner: Any, handles: Sequence[Any], labels: Sequence[str], **options: Any) -> None:
    """A legend of users' names. Matplotlib would hide `_old`, and read `$x$` as a formula."""
    legend = owner.legend(handles, ["label"] * len(handles), frameon=False, **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=drawable(label), parse_math=False)


def drawable(name: str) -> str:
    """A user's name, for a text that has `parse_math=False`."""
    return printable(name).encode(errors="backslashreplace").decode()


def in_words(name: str) -> str:
    """A name such as `value_loss` gets spaces. Any other stays as it is."""
    return name.replace("_", " ") if re.fullmatch("[a-z]+(_[a-z]+)*", name) else drawable(name)
