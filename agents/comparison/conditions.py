"""How the runs of a comparison are scored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from jb_agents.comparison.metrics import shown
from jb_agents.evaluation import sweep_evaluation
from jb_agents.runs.run import Run
from jb_env.core.make import portable
from jb_env.core.settings import unused_options
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.registry import find, lookup, lookup_stored
from jb_env.util import documents
from jb_env.util.options import int_range

EPISODES = 100


@dataclass(frozen=True)
class Conditions:
    """The episodes that all runs of a comparison play.

    Another way of scoring is a subclass with its own `play` and `summary`.
    """

    id: str
    options: dict[str, Any]
    episodes: int

    @property
    def summary(self) -> str:
        """These words follow "Mean return in"."""
        options = ", ".join(f"{name}={shown(value)}" for name, value in self.options.items())
        return f"{self.episodes:,} episodes of {self.id}" + f" with {options}" * bool(options)

    @property
    def title(self) -> str:
        return self.id

    def cautions(self, run: Run) -> list[str]:
        """What a reader must know about this run's scores."""
        return []

    def play(self, run: Run) -> dict[str, float]:
        """The mean of each metric under the evaluation protocol, as `jb-env evaluate` gives it."""
        result = sweep_evaluation(self.id, self.options_for(run), str(run.folder), self.episodes)
        return {name: each.mean for name, each in result.metrics.items()}

    @property
    def own_options(self) -> set[str]:
        """The options that each run keeps as it trained with them."""
        return _interface_of(self.id) - self.options.keys()

    def options_for(self, run: Run) -> dict[str, Any]:
        return {k: v for k, v in run.options.items() if k in self.own_options} | self.options


def conditions_for(
    first: Run, env_id: str | None, options: Mapping[str, Any], episodes: int | None
) -> Conditions:
    """The user's id, or else the first run's id and options, under the user's options."""
    count = int_range(1, 10**8).check("episodes", EPISODES if episodes is None else episodes)
    with documents.naming(first.folder):
        entry = lookup_stored(first.env_id) if env_id is None else find(env_id)
    inherited = {} if env_id else first.options
    unused = unused_options(entry, inherited | dict(options))
    kept = {name: value for name, value in inherited.items() if name not in unused}
    base, plain = portable(entry.env_id, kept | dict(options))
    own = _interface_of(base) & inherited.keys() - options.keys()
    return Conditions(base, {k: v for k, v in plain.items() if k not in own}, int(count))


def _interface_of(env_id: str) -> set[str]:
    """An agent can only play with the observations, actions and pace that it learned with."""
    return {*OBSERVATION_NAMES, "frame_skip", *lookup(env_id).game.interface_options}
