"""Who plays in the viewer: some agents, each on the same seeds."""

import copy
import inspect
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium

from jb_agents.networks.network import load_network
from jb_agents.policies.loading import AgentLike, load, name_of
from jb_env.core.make import make
from jb_env.core.view import single_view_of
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.registry import lookup, lookup_stored
from jb_env.ui.viewer.captions import place_of, run_of, value_note
from jb_env.ui.viewer.episode import Episode
from jb_env.util.errors import UserError

MOST_AT_ONCE = 64


class Lineup:
    def __init__(
        self,
        env: str | gymnasium.Env[Any, Any],
        options: Mapping[str, Any],
        agents: Sequence[AgentLike],
        *,
        seed: int = 0,
        envs: int = 1,
        start: Mapping[str, Any] | None = None,
    ) -> None:
        """Each agent plays `envs` seeds at once. A mistake in any argument is raised here.

        `env` is an id, to be made with `options`, or an env, of which each game gets a copy.
        """
        if len(agents) * envs > MOST_AT_ONCE:
            raise UserError(f"at most {MOST_AT_ONCE} games fit on screen; use fewer envs or agents")
        self._seed, self._envs, self._start = seed, envs, start
        self._seats = []
        names = _names_of(agents)
        for offset, (name, agent) in itertools.product(
            range(envs), zip(names, agents, strict=True)
        ):
            if offset and hasattr(agent, "start_episodes") and not inspect.isclass(agent):
                raise UserError(
                    f"the agent {name} has one memory, and cannot play {envs} games at once; "
                    f"pass its class, or use one env"
                )
            if isinstance(env, str):
                own: gymnasium.Env[Any, Any] = make(env, **options_for(agent, env, options))
            else:
                own = copy.deepcopy(env)
            self.view = single_view_of(own)
            self.view.game.require_pictures()
            own.unwrapped.render_mode = None  # The viewer draws it.
            own.reset(seed=seed, options=dict(start or {}))
            self._seats.append((name, offset, own, load(agent, own, seed + offset)))
        self._notes = {n: value_note(a, self.view) for n, a in zip(names, agents, strict=True)}
        self.players = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
        self.title = f"{self.players} on {place_of(self.view)}"

    def rounds(self, episodes: int | None = None) -> Iterator[list[Episode]]:
        """Episodes to be shown together, until each agent has played so many.

        A round ends the one before it, whose envs it takes.
        """
        for done in range(0, episodes, self._envs) if episodes else itertools.count(0, self._envs):
            first = self._seed + done
            yield [
                Episode(name, env, policy, first + offset, self._start, self._notes[name])
                for name, offset, env, policy in self._seats
                if not episodes or done + offset < episodes
            ]


def options_for(agent: AgentLike, env_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """A run or a policy's file observes as it did in training, unless `options` say otherwise."""
    game, trained = lookup(env_id).game, dict[str, Any]()
    if run := run_of(agent):
        trained = run.options if lookup_stored(run.env_id).game is game else {}
    elif isinstance(agent, str | os.PathLike) and Path(agent).suffix.lower() == ".npz":
        trained = dict(load_network(Path(agent)).options)
    names = (*OBSERVATION_NAMES, *game.interface_options)
    if options.get("obs_type") not in (None, trained.get("obs_type", "grid")):
        names = game.interface_options
    return {name: value for name, value in trained.items() if name in names} | dict(options)


def _names_of(agents: Sequence[AgentLike]) -> list[str]:
    """Short names where they tell the agents apart, else whole paths, else numbers."""
    short = list(map(name_of, agents))
    whole = [
        name if callable(each) else str(each) for name, each in zip(short, agents, strict=True)
    ]
    numbered = [f"{name} {number}" for number, name in enumerate(short, 1)]
    return next(names for names in (short, whole, numbered) if len(set(names)) == len(agents))
