"""The options with which a tool makes an agent's env: the user's, and those that it needs."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from jb_agents.learners.stored import needs_of
from jb_agents.networks.needs import Needs, interface_names
from jb_agents.policies.loading import AgentLike, read_file, run_of
from jb_agents.policies.policy import Policy
from jb_env.core.settings import recorded, unused_options
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.registry import Entry, lookup


def options_for(
    agent: AgentLike, env_id: str, options: Mapping[str, Any], inherited: Collection[str] = ()
) -> dict[str, Any]:
    """A trained agent gets the options that it needs, unless `options` or the id set others.

    `inherited` names those of the options that come from some run, and not from the user.
    """
    entry, needs = lookup(env_id), _needs_of(agent)
    names = interface_names(entry.game) if needs.game or agent == "ppo" else ()
    given = {k: v for k, v in options.items() if k not in inherited}
    kept = {k: v for k, v in options.items() if k in inherited and k not in names}
    if needs.game != entry.game.name:
        return beside(entry, kept, given)
    # What an id sets is part of its task, as the darkness of JB-GauntletMemory-v0 is.
    fixed = {k: v for k, v in entry.defaults.items() if k not in inherited}
    usual = recorded({each.name: each.default for each in entry.options})
    wanted = {k: v for k, v in needs.options.items() if k in names}
    if {**fixed, **given}.get("obs_type") not in (None, wanted.get("obs_type")):
        wanted = {k: v for k, v in wanted.items() if k not in OBSERVATION_NAMES}
    own = {k: v for k, v in wanted.items() if k not in fixed and usual.get(k, v) != v}
    return beside(entry, kept | own, given)


def beside(entry: Entry, stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The user's options, and those of a run or a policy that still have an effect beside them."""
    defaults = {each.name: each.default for each in entry.options}
    unused = unused_options(entry, {**defaults, **stored, **given})
    return {k: v for k, v in stored.items() if k not in unused} | dict(given)


def trained_options(agent: AgentLike, names: Collection[str]) -> dict[str, Any]:
    """Those of these env options that an agent is known to need."""
    return {name: value for name, value in _needs_of(agent).options.items() if name in names}


def _needs_of(agent: AgentLike) -> Needs:
    if isinstance(agent, Policy):
        return agent.needs
    if run := run_of(agent):
        return needs_of(run)
    is_file = isinstance(agent, str | os.PathLike)
    return found.needs if is_file and (found := read_file(Path(str(agent)))) else Needs()
