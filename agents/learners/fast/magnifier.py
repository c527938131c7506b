"""`magnified`: some numbers of the grid reach the network on a larger scale.

JumpyBall's progress says where on its level the ball is. A network would need very large weights
to tell 0.70 from 0.75, and it must, to brake for a hard place that is not yet in sight.
"""

from collections.abc import Sequence

import numpy as np

from jb_agents.networks.inputs import board_shape, flat_or_pixel_shape, sees_pixels
from jb_env.core.view import EnvView
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError

_GAIN, _MIDDLE = 12, 0.5


class Magnifier:
    def __init__(self, view: EnvView, places: Sequence[int]) -> None:
        frames = view.options["frame_stack"]
        size = flat_or_pixel_shape(view)[0] // frames
        if places and (sees_pixels(view) or board_shape(view) or max(places) >= size):
            raise UserError(
                f"this env has no flat grid with the place {max(places)}; set magnified=[]"
            )
        self._places = [place + frame * size for place in set(places) for frame in range(frames)]

    def apply(self, obs: Array) -> None:
        for place in self._places:
            obs[:, place] = _GAIN * (obs[:, place] - _MIDDLE)

    def fold_into(self, weight: Array, bias: Array) -> None:
        """Make a first layer that learned from magnified numbers read the env's own."""
        weight[self._places] *= _GAIN
        bias -= np.float32(_MIDDLE) * weight[self._places].sum(axis=0)

    def unfold(self, weight: Array, bias: Array) -> None:
        """The reverse of `fold_into`."""
        bias += np.float32(_MIDDLE) * weight[self._places].sum(axis=0)
        weight[self._places] /= _GAIN
