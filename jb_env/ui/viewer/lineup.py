"""Who plays in the viewer: some agents, each on the same seeds."""

import copy
import inspect
import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import gymnasium

from jb_agents.policies.loading import AgentLike, load, name_of
from jb_agents.policies.observing import options_for
from jb_agents.policies.policy import Policy
from jb_agents.policies.statistics import freeze_statistics
from jb_agents.policies.user_policy import UserAgent, owner_of
from jb_env.core.make import make
from jb_env.core.view import single_view_of
from jb_env.ui.viewer.captions import place_of, value_note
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
        inherited: Collection[str] = (),
    ) -> None:
        """Each agent plays `envs` seeds at once. A mistake in any argument is raised here.

        `env` is an id, to be made with `options`, or an env, of which each game gets a copy.
        `inherited` is as for `options_for`.
        """
        if len(agents) * envs > MOST_AT_ONCE:
            raise UserError(f"at most {MOST_AT_ONCE} games fit on screen; use fewer envs or agents")
        _refuse_shared_memory(agents, envs)
        self._seed, self._envs, self._start = seed, envs, start
        self._seats = []
        names = _names_of(agents)
        for offset, (name, agent) in itertools.product(
            range(envs), zip(names, agents, strict=True)
        ):
            if isinstance(env, str):
                chosen = options_for(agent, env, options, inherited)
                own: gymnasium.Env[Any, Any] = make(env, **chosen)
            else:
                freeze_statistics(own := copy.deepcopy(env))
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


def _refuse_shared_memory(agents: Sequence[AgentLike], envs: int) -> None:
    inner = [each.agent if isinstance(each, Policy) else each for each in agents]
    sources = [owner_of(each.source if isinstance(each, UserAgent) else each) for each in inner]
    for agent, source in zip(agents, sources, strict=True):
        games = envs * sum(each is source for each in sources)
        if games > 1 and hasattr(source, "start_episodes") and not inspect.isclass(source):
            raise UserError(
                f"the agent {name_of(agent)} has one memory, and cannot play {games} games at "
                f"once; pass its class, or show one game"
            )


def _names_of(agents: Sequence[AgentLike]) -> list[str]:
    """Short names where they tell the agents apart, else whole paths, else numbers."""
    short = list(map(name_of, agents))
    whole = [
        name if callable(each) else str(each) for name, each in zip(short, agents, strict=True)
    ]
    numbered = [f"{name} {number}" for number, name in enumerate(short, 1)]
    return next(names for names in (short, whole, numbered) if len(set(names)) == len(agents))
