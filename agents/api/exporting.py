"""`export`: a policy as an ONNX file, which runs without Python."""

import json
from pathlib import Path
from typing import Any

from jb_agents.networks.inputs import flat_or_pixel_shape
from jb_agents.networks.needs import Needs
from jb_agents.networks.network import Network
from jb_agents.policies.loading import bind, name_of, read_agent, run_behind
from jb_agents.policies.observing import options_for
from jb_env.core.make import make
from jb_env.core.view import view_of
from jb_env.gamekit.registry import find, lookup_stored
from jb_env.util.errors import UserError, require
from jb_env.util.files import PathLike, write_bytes


def export(agent: PathLike, path: PathLike, env_id: str | None = None, **options: Any) -> None:
    """Write a policy of the fast learner as ONNX. It needs the `onnx` extra.

    The model takes a batch as "observation", and its first output is "logits". The largest logit
    is the policy's action. The metadata has the action names and the env options, as JSON.

    Args:
        agent: A run folder, a policy's .npz file, or "ppo".
        path: A file name that ends in .onnx.
        env_id: The env that it is to play. A run knows its own.
        **options: Env options, such as the size of a board.

    Example:
        >>> jb_agents.export("ppo", "ice.onnx", "JB-Ice-v0")
    """
    if Path(path).suffix.lower() != ".onnx":
        raise UserError(f"{path}: the file's name must end in .onnx")
    require("onnx", "onnx")
    from jb_agents.networks.to_onnx import to_onnx

    if env_id is not None:
        env_id = find(env_id).env_id
    elif run := run_behind(agent):
        env_id, options = lookup_stored(run.env_id).env_id, {**run.options, **options}
    else:
        raise UserError(f'say which env {name_of(agent)} is to play, as in env_id="JB-Ice-v0"')
    env = make(env_id, **options_for(agent, env_id, options))
    network, view = read_agent(agent, env), view_of(env)
    if not isinstance(network, Network) or network.kind == "board":
        raise UserError(
            f"{name_of(agent)} is not a network of the fast learner, so it cannot be exported; "
            f"train one with jb-env train"
        )
    bind(network, env, 0)  # It refuses an env that the policy cannot play.
    game = view.game
    metadata = {
        "env_id": env_id,
        "action_names": json.dumps(list(game.action_names)),
        "options": json.dumps(Needs.of(view.entry, view.options).joined().options),
    }
    model, shape, actions = (
        network.model_for(view),
        flat_or_pixel_shape(view),
        len(game.action_names),
    )
    write_bytes(path, to_onnx(model, shape, actions, needs_mask=view.has_masks, metadata=metadata))
