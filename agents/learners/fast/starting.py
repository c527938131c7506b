"""Starting from a trained network: the settings that its shape implies, and its weights."""

from typing import Any

import numpy as np

from jb_agents.learners.fast.mirror import Mirror
from jb_agents.networks.layers.convolution import Convolution
from jb_agents.networks.layers.dense import Dense
from jb_agents.networks.layers.min_gru import MinGRU
from jb_agents.networks.layers.patches import Patches
from jb_agents.networks.model import Model
from jb_agents.networks.network import Network
from jb_env.core.view import EnvView
from jb_env.util.errors import UserError

_OTHER_KIND = "the fast learner has no network of its kind; continue it with its own learner"


def settings_of(network: Network, view: EnvView) -> dict[str, Any]:
    if network.kind == "board":
        raise UserError(_OTHER_KIND)
    model = network.model_for(view)
    widths = [len(each.bias) for each in model.layers if type(each) in (Dense, Convolution)]
    memory = sum(each.units for each in model.layers if isinstance(each, MinGRU))
    found: dict[str, Any] = {"net_arch": widths, "memory": memory}
    if patches := [[x.patch[0], len(x.bias)] for x in model.layers if isinstance(x, Patches)]:
        found["patches"] = patches
    # Mirroring would replace each weight by the mean of itself and an unrelated one.
    return found if _is_symmetric(model, view) else found | {"mirror": False}


def _is_symmetric(model: Model, view: EnvView) -> bool:
    if len(model.layers[0].inputs) == 4 or not (symmetry := view.symmetry()):
        return False
    weights, biases = ([each.copy() for each in x] for x in (model.weights, model.biases))
    Mirror(symmetry, model).tie(weights, biases)
    # Rounding lets the two halves of a mirrored network drift a little apart.
    return all(
        np.linalg.norm(tied - own) <= 0.01 * np.linalg.norm(own)
        for tied, own in zip(weights + biases, model.weights + model.biases, strict=True)
    )


def copy_weights(network: Network, view: EnvView, model: Model) -> None:
    """Into a model that was built with the network's settings."""
    source = network.model_for(view)
    shapes = [[(each.kind, each.weight.shape) for each in x.layers] for x in (source, model)]
    if shapes[0] != shapes[1]:
        raise UserError(_OTHER_KIND)
    model.copy_from(source)
