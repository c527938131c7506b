"""What a network sees of an env: a flat grid, a board or pixels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jb_agents.networks.layers.layer import Shape
from jb_env.core.view import EnvView
from jb_env.gamekit.game import Part


def sees_pixels(view: EnvView) -> bool:
    return bool(view.options["obs_type"] == "pixels")


def flat_or_pixel_shape(view: EnvView) -> Shape:
    if view.options["obs_type"] == "grid_dict":
        return (sum(math.prod(part.shape) for part in view.game.parts),)
    return tuple(view.space.shape or ())


def as_array(obs: Any, parts: Sequence[Part], count: int) -> Any:
    """A batch of observations, with the parts of "grid_dict" joined as in "grid"."""
    if not isinstance(obs, dict):
        return obs
    return np.hstack([np.reshape(obs[part.name], (count, -1)) for part in parts])


def board_shape(view: EnvView) -> Shape | None:
    """(planes, rows, columns, further numbers) if the env is a board, or else None.

    A board has action masks, a first part of (planes, rows, columns), and a whole number of
    actions for each cell.
    """
    first = view.game.parts[0].shape
    if sees_pixels(view) or not view.has_masks or len(first) != 3:
        return None
    if len(view.game.action_names) % (first[1] * first[2]):
        return None
    return *first, flat_or_pixel_shape(view)[0] - math.prod(first)
