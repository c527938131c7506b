"""A metric's mean over seeds, and how numbers and settings are written."""

import hashlib
import json
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jb_agents.gauntlet.tracks import TRACKS
from jb_env.kernels.types import Array
from jb_env.util.stats import Estimate, over_seeds

_LONGEST_VALUE = 40
_PARTS = {name for track in TRACKS.values() for name in track.parts}


def is_rate(metric: str, values: Sequence[float] | Array) -> bool:
    """A user's own success may be in percent already, and is then a number like any other."""
    return (metric == "success" or metric in _PARTS) and all(0 <= value <= 1 for value in values)


def metric_words(metric: str) -> str:
    return f"success ({metric})" if metric in _PARTS else metric


def mean_of(values: Sequence[float] | Array, metric: str) -> Estimate:
    """The interval of a rate ends at 0 and at 1."""
    mean = over_seeds(values)
    return Estimate(*np.clip(mean, 0, 1).tolist()) if is_rate(metric, values) else mean


def number_writer(metric: str, values: Sequence[float]) -> Callable[..., str]:
    """A function that writes numbers with enough digits to tell these values apart."""
    factor, unit = (100, "%") if is_rate(metric, values) else (1, "")
    spread = factor * (max(values) - min(values) or max(map(abs, values))) or 1
    digits = min(max(2 - math.floor(math.log10(spread * 5)), 1), 8)

    def write(number: float, sign: str = "") -> str:
        return f"{factor * number:{sign}z,.{digits}f}{unit}"

    return write


def shown(value: Any) -> str:
    """A setting's value in a few words."""
    if isinstance(value, dict) and value.keys() == {"start", "stop", "step"}:
        return repr(range(value["start"], value["stop"], value["step"]))
    if type(value) is int:
        return f"{value:,}"
    text = value if isinstance(value, str) else repr(value)
    if len(text) <= _LONGEST_VALUE:
        return text
    # Long values, such as levels, may differ only in a part that is left out.
    digest = hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:6]
    levels = value if isinstance(value, list) else [value]
    if all(isinstance(each, dict) and "name" in each for each in levels):
        text = levels[0]["name"] if len(levels) == 1 else f"{len(levels):,} levels"
    return f"{text[: _LONGEST_VALUE - 12]} (#{digest})"
