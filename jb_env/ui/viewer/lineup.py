"""Who plays in the viewer: some agents, each on the same seeds."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jb_agents.policies.loading import AgentLike, load, name_of
from jb_env.core.make import make
from jb_env.ui.viewer.episode import Episode
from jb_env.util.errors import UserError

MOST_AT_ONCE = 64


class Lineup:
    def __init__(
        self,
        env_id: str,
        options: Mapping[str, Any],
        agents: Sequence[AgentLike],
        *,
        seed: int = 0,
        envs: int = 1,
        start: Mapping[str, Any] | None = None,
    ) -> None:
        """Each agent plays `envs` seeds at once. A mistake in any argument is raised here."""
        if len(agents) * envs > MOST_AT_ONCE:
            raise UserError(f"at most {MOST_AT_ONCE} games fit on screen; use fewer envs or agents")
        names = list(map(name_of, agents))
        names = names if len(set(names)) == len(set(agents)) else list(map(str, agents))
        self._seed, self._envs, self._start = seed, envs, start
        self._seats = []
        for offset, (name, agent) in itertools.product(
            range(envs), zip(names, agents, strict=True)
        ):
            env = make(env_id, **options)
            env.reset(seed=seed, options=dict(start or {}))
            self._seats.append((name, offset, env, load(agent, env, seed + offset)))
        self.title = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

    def rounds(self) -> Iterator[list[Episode]]:
        """Episodes to be shown together. A round ends the one before it, whose envs it takes."""
        for first in itertools.count(self._seed, self._envs):
            yield [
                Episode(name, env, policy, first + offset, self._start)
                for name, offset, env, policy in self._seats
            ]
