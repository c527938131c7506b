"""What a study found, as rows for pandas and as plots."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from PIL import Image

from jb_agents.studies import plots
from jb_agents.studies.episodes import StudyEpisode
from jb_agents.studies.people import People
from jb_agents.studies.players import NOISY_EXPERT
from jb_agents.studies.prepared_level import prepare
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import Entry
from jb_env.util.errors import UserError
from jb_env.util.options import int_range, refuse_unknown

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Study:
    """The results of `jb_agents.study`. Each list of dicts can be given to `pandas.DataFrame`.

    Attributes:
        levels: A dict for each level, with its hardness, its features and each agent's win rate.
        agents: The names of the agents, including "blind".
        features: The names of the features in `levels`.
        conditions: The study's arguments, under "agents" the env that each agent played in, and
            under "success" whether a win allows falls.
        people: The `People` whose games were given as `replays`, or None.

    Example:
        >>> result = jb_agents.study("JB-Ice-v0", ["random"], episodes=4, effort=0.1)
        >>> result.plot_failures(0, "random").save("failures.png")
    """

    def __init__(
        self,
        levels: Sequence[BaseLevel],
        entry: Entry | None,
        agents: Sequence[str],
        features: Sequence[str],
        rows: list[dict[str, Any]],
        played: Sequence[Mapping[str, Sequence[StudyEpisode]]],
        conditions: dict[str, Any],
        people: People | None = None,
    ) -> None:
        self.conditions, self.people = conditions, people
        self.levels, self.agents, self.features = rows, list(agents), list(features)
        self._levels, self._entry, self._played = levels, entry, played

    def _each_episode(self) -> Iterator[tuple[dict[str, Any], StudyEpisode]]:
        for index, (level, played) in enumerate(zip(self._levels, self._played, strict=True)):
            for agent in (*self.agents, NOISY_EXPERT):
                for episode in played[agent]:
                    labels = {"level": level.name, "level_index": index, "agent": agent}
                    yield labels | {"seed": episode.seed, "noise": episode.noise}, episode

    @cached_property
    def episodes(self) -> list[dict[str, Any]]:
        """A dict for each episode played, with its level, agent, seed, success and return."""
        return [
            labels
            | {"success": each.success, "return": each.total_reward, "steps": each.steps}
            | {"failures": len(each.failures)}
            for labels, each in self._each_episode()
        ]

    @cached_property
    def failures(self) -> list[dict[str, Any]]:
        """A dict for each life lost or time limit reached, with its step, cause and place."""
        return [
            labels | {"cause": cause, "row": row, "column": column, **details}
            for labels, episode in self._each_episode()
            for cause, row, column, details in episode.failures
        ]

    def plot_failures(self, level: int | str = 0, agent: str = NOISY_EXPERT) -> Image.Image:
        """Draw one agent's failures on a level.

        Args:
            level: The level's index in the study, or its name.
            agent: One of `agents`, or "noisy expert".

        Returns:
            A Pillow image.
        """
        index = self._index_of(level)
        refuse_unknown([agent], [*self.agents, NOISY_EXPERT], "agent")
        failures = [each for episode in self._played[index][agent] for each in episode.failures]
        prepared = prepare(self._levels[index], None, self._entry)
        return Image.fromarray(
            prepared.analyst.picture(prepared.level, prepared.config, [], failures, [])
        )

    def plot_people(self, level: int | str = 0, agent: str = NOISY_EXPERT) -> Image.Image:
        """Draw where people failed on a level, beside where an agent did.

        Args:
            level: The level's index in the study, or its name.
            agent: One of `agents`, or "noisy expert".

        Returns:
            A Pillow image.
        """
        if self.people is None:
            raise UserError("this study has no people's games; give their folder as replays")
        return self.people.map(self._index_of(level), agent, self.plot_failures(level, agent))

    def _index_of(self, level: int | str) -> int:
        names = [each.name for each in self._levels]
        if isinstance(level, str):
            refuse_unknown([level], names, "level")
            return names.index(level)
        return int(int_range(0, len(names) - 1).check("level", level))

    def plot_agents(self) -> "Figure":
        """Plot the agents' win rates, level by level or against hardness.

        Returns:
            A Matplotlib figure. It needs the `plots` extra.
        """
        return plots.agents(self.levels, self.agents, self.conditions["success"])

    def plot_features(self) -> "Figure":
        """Plot hardness against each feature that varies among the levels.

        Returns:
            A Matplotlib figure. It needs the `plots` extra.
        """
        varied = [name for name in self.features if len({row[name] for row in self.levels}) > 1]
        if not varied:
            raise UserError("no feature varies among these levels; study more of them")
        return plots.features(self.levels, varied)

    def plot_range(self) -> "Figure":
        """Plot the hardness of generated levels against the generator's difficulty.

        Returns:
            A Matplotlib figure. It needs the `plots` extra.
        """
        generated = [row for row in self.levels if row["difficulty"] is not None]
        if not generated:
            raise UserError(
                "none of these levels is generated, or they come from files, which do not store "
                "the generator's difficulty; study levels from generate_level"
            )
        return plots.generator_range(generated)

    def __repr__(self) -> str:
        values = [row["hardness"] for row in self.levels]
        note = self.conditions["success"]
        return (
            f"<Study of {len(values)} level{'s' * (len(values) > 1)}: hardness {min(values):.2f} "
            f"to {max(values):.2f}; agents {', '.join(self.agents)}{note and f'. {note}'}>"
        )
