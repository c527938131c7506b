"""From an env and a run's settings to an SB3 model, and from a model to plain arrays."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import flatten
from stable_baselines3 import DQN
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from jb_agents.learners.limits import check_buffer
from jb_agents.networks.layers.layer import Layer
from jb_agents.networks.network import Network
from jb_env.core.view import EnvView
from jb_env.util.errors import UserError
from jb_env.util.options import FLAG, TABLE, as_count, int_range, real

_SHARES = ("gamma", "gae_lambda")
_COUNTS = ("n_steps", "n_epochs", "batch_size", "train_freq")
_BOARD_KEYS, _WIDEST = ("rounds", "width"), 8192
_SMALLEST_CNN_SIDE = 36


def build_model(
    algorithm: type, venv: VecEnv, view: EnvView, given: Mapping[str, Any], seed: int
) -> Any:
    arguments = {name: value for name, value in given.items() if name not in ("steps", "n_envs")}
    anneals = FLAG.check("anneal", arguments.pop("anneal"))
    rate = real(0, 1).check("learning_rate", arguments.pop("learning_rate"))
    policy, shape = _policy_for(view, TABLE.check("policy", arguments.pop("policy")))
    arguments = _checked(algorithm, arguments, venv)
    try:
        return algorithm(
            policy,
            venv,
            learning_rate=LinearSchedule(rate, 0.0, 1.0) if anneals else rate,
            policy_kwargs=shape,
            seed=seed,
            # Small networks run faster on the CPU than they travel to a GPU.
            device="auto" if policy == "CnnPolicy" else "cpu",
            **arguments,
        )
    except (TypeError, AssertionError, ValueError) as error:
        raise UserError(f"Stable-Baselines3 refuses these settings: {error}") from None


def _policy_for(view: EnvView, table: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The policy's class or name, and its arguments."""
    obs_type = view.options["obs_type"]
    _check_widths(table)
    if obs_type == "pixels" and np.min(view.options["screen_size"]) < _SMALLEST_CNN_SIDE:
        raise UserError(f"SB3's CnnPolicy needs a screen_size of {_SMALLEST_CNN_SIDE} or more")
    name = {"grid": "MlpPolicy", "grid_dict": "MultiInputPolicy", "pixels": "CnnPolicy"}[obs_type]
    if view.game.name != "minesweeper":
        return name, {"activation_fn": torch.nn.ReLU, **table}
    if obs_type != "grid":  # The shipped recipe's [policy] table describes the board network.
        return name, {key: value for key, value in table.items() if key not in _BOARD_KEYS}
    from jb_agents.board_policy import BoardPolicy

    return BoardPolicy, {"board_shape": view.game.parts[0].shape[-2:], **table}


def _checked(algorithm: type, given: dict[str, Any], venv: VecEnv) -> dict[str, Any]:
    """SB3 itself would only stumble over a wrong number, or run out of memory, once it trains."""
    settings, parameters = dict(given), inspect.signature(algorithm).parameters
    for name in filter(settings.get, ("verbose", "tensorboard_log")):
        raise UserError(f"{name} has no effect, as a run keeps its own logs; remove it")
    for name, parameter in parameters.items():
        if name in settings and type(parameter.default) is float:
            real(0, 1 if name in _SHARES else 1e9).check(name, settings[name])
        elif name in settings and type(parameter.default) is int:
            allowed = int_range(1 if name in _COUNTS else -1, 10**12)
            settings[name] = allowed.check(name, as_count(settings[name]))
    size = np.asarray(flatten(venv.observation_space, venv.observation_space.sample())).nbytes
    if algorithm is DQN:
        check_buffer(
            "buffer_size", 2 * settings.get("buffer_size", parameters["buffer_size"].default), size
        )
        check_buffer("batch_size", settings.get("batch_size", 1), size)
    else:
        steps = settings.get("n_steps", parameters["n_steps"].default)
        check_buffer("a rollout of n_envs x n_steps", venv.num_envs * steps, size)
    return settings


def _check_widths(value: Any) -> None:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _check_widths(each)
    elif type(value) is int:
        int_range(-_WIDEST, _WIDEST).check("a size in the policy table", value)


def dense_layers(network: Network, view: EnvView) -> list[Layer]:
    """Of a policy that SB3's MlpPolicy can take over."""
    is_flat = network.kind != "board" and view.options["obs_type"] == "grid"
    layers = network.model_for(view).layers if is_flat else []
    if {each.kind for each in layers[:-1]} != {"dense"}:
        raise UserError(
            "Stable-Baselines3 can take over only a network of dense layers on the flat grid; "
            "start from one of its own runs, or use the fast learner"
        )
    return layers


def copy_into(model: Any, network: Network, view: EnvView) -> None:
    """SB3's policy and value have separate hidden layers, and each gets a copy of the network's."""
    *hidden, last = dense_layers(network, view)
    policy, arrays = model.policy, [(each.weight, each.bias) for each in hidden]
    towers = (
        (policy.mlp_extractor.policy_net, policy.action_net, slice(-1)),
        (policy.mlp_extractor.value_net, policy.value_net, slice(-1, None)),
    )
    for body, head, outputs in towers:
        given = [*arrays, (last.weight[:, outputs], last.bias[outputs])]
        for module, (weight, bias) in zip([*body[::2], head], given, strict=True):
            module.load_state_dict({"weight": torch.tensor(weight.T), "bias": torch.tensor(bias)})


def export(model: Any, view: EnvView) -> Network | None:
    """The model's greedy part as plain arrays, if NumPy can run it."""
    policy = model.policy
    if hasattr(policy, "export_arrays"):
        return Network("board", view.game.name, policy.export_arrays()).trained_in(view)
    if len(model.observation_space.shape or ()) != 1:
        return None
    if isinstance(model, DQN):
        modules = list(policy.q_net.q_net)
    else:
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
    return Network.from_layers(modules[::2], view)
