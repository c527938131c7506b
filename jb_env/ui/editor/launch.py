"""Opening the editor. Importing this loads no pygame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from jb_env.core.make import make
from jb_env.gamekit.game import Game
from jb_env.gamekit.tools import hand_play_of

if TYPE_CHECKING:
    from jb_agents.policies.loading import AgentLike


def check_agent(agent: "AgentLike", games: Sequence[type[Game]]) -> None:
    """Refuse now an agent that would be refused once it is asked to play."""
    from jb_agents.policies.loading import load, read_agent

    env = make(hand_play_of(games[0]).courses[0].env_id)
    (read_agent if games[1:] else load)(agent, env)
