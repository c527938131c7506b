"""The observation settings that an agent was trained with, for the tools that show it."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from jb_agents.networks.network import load_network
from jb_agents.policies.loading import AgentLike, run_behind
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.registry import lookup, lookup_stored


def options_for(
    agent: AgentLike, env_id: str, options: Mapping[str, Any], inherited: Collection[str] = ()
) -> dict[str, Any]:
    """A trained agent observes as it did in training, unless `options` say otherwise.

    `inherited` names those of the options that come from some run, and not from the user.
    """
    game = lookup(env_id).game
    if run := run_behind(agent):
        trained = run.options if lookup_stored(run.env_id).game is game else {}
    elif isinstance(agent, str | os.PathLike) and Path(agent).suffix.lower() == ".npz":
        trained = dict(load_network(Path(agent)).options)
    elif agent == "ppo":
        trained = {}
    else:
        return dict(options)
    names = (*OBSERVATION_NAMES, *game.interface_options)
    given = {k: v for k, v in options.items() if not (k in inherited and k in names)}
    if given.get("obs_type") not in (None, trained.get("obs_type", "grid")):
        names = game.interface_options
    return {name: value for name, value in trained.items() if name in names} | given
