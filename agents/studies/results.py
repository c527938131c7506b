"""What a study found, as rows for pandas and as plots."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from PIL import Image

from jb_agents.studies import pictures, plots
from jb_agents.studies.episodes import StudyEpisode, failures_of
from jb_agents.studies.hardness import Hardness
from jb_agents.studies.people import People
from jb_agents.studies.players import PANEL
from jb_agents.studies.prepared_level import PreparedLevel, prepare
from jb_agents.studies.review import places_of
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import Entry
from jb_env.gamekit.tools.analysis import Marks
from jb_env.gamekit.tools.places import Failure, Place
from jb_env.util.errors import UserError
from jb_env.util.options import int_range, refuse_unknown

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Studied(NamedTuple):
    level: BaseLevel
    row: dict[str, Any]
    hardness: Hardness
    played: dict[str, list[StudyEpisode]]  # by each agent


class Study:
    """The results of `jb_agents.study`. Each list of dicts can be given to `pandas.DataFrame`.

    Attributes:
        levels: A dict for each level, with its hardness, its features and each agent's win rate.
            "failure_rate" is None at the hardness 1, "difficulty" is the generator's or None, and
            "blind_policy" names the agent "blind".
        agents: The names of the agents, including "blind".
        features: The names of the features in `levels`. JumpyBall's "mean_width" is that of each
            row's widest piece.
        conditions: The study's arguments, the name of its "panel", the unit of "failure_rate",
            under "agents" the env that each played in, and under "success" what a win allows.
        people: The `People` whose games were given as `replays`, or None.

    Example:
        >>> result = jb_agents.study("JB-Ice-v0", ["random"], episodes=4, effort=0.1)
        >>> result.plot_failures(0, "random").save("failures.png")
    """

    def __init__(
        self,
        studied: Sequence[Studied],
        entry: Entry | None,
        options: Mapping[str, Any],
        agents: Sequence[str],
        features: Sequence[str],
        conditions: dict[str, Any],
        people: People | None = None,
    ) -> None:
        self.conditions, self.people = conditions, people
        self.levels = [each.row for each in studied]
        self.agents, self.features = list(agents), list(features)
        self._studied, self._entry, self._options = studied, entry, options

    def _prepared(self, index: int) -> PreparedLevel:
        return prepare(self._studied[index].level, self._options, self._entry)

    def _labels(self, index: int, **more: Any) -> dict[str, Any]:
        return {"level": self.levels[index]["name"], "level_index": index, **more}

    @cached_property
    def _places(self) -> list[tuple[int, Place]]:
        found = [(at, p) for at, each in enumerate(self._studied) for p in each.hardness.places]
        return sorted(found, key=lambda pair: -pair[1].hazard)

    @cached_property
    def places(self) -> list[dict[str, Any]]:
        """A dict for each level's hardest places, the worst first, with its extent and cause.

        The columns are None if it spans them all, and the rows too if it has no position.
        """
        return [self._labels(index) | place.to_json() for index, place in self._places]

    @cached_property
    def episodes(self) -> list[dict[str, Any]]:
        """A dict for each agent's episode, with its level, agent, seed, success and return."""
        return [
            self._labels(index, agent=agent, seed=each.seed, success=each.success)
            | {"return": each.total_reward, "steps": each.steps, "failures": len(each.failures)}
            for index, studied in enumerate(self._studied)
            for agent in self.agents
            for each in studied.played[agent]
        ]

    def _each_failure(self) -> Iterator[tuple[int, str, int | None, Failure]]:
        for index, studied in enumerate(self._studied):
            for agent in self.agents:
                for episode in studied.played[agent]:
                    yield from ((index, agent, episode.seed, each) for each in episode.failures)
            yield from ((index, PANEL, None, each) for each in studied.hardness.failures)

    @cached_property
    def failures(self) -> list[dict[str, Any]]:
        """A dict for each life lost or time limit reached, with its step, cause and position.

        JumpyBall adds the kind of "obstacle". Mario Bros. adds the "enemy", and how "mario" moved.
        Megamania adds "enemy", "ship_x" and "enemies_left". Minesweeper adds the probability of a
        mine, given what was visible: "risk" for that cell, and "least_risk" for the safest.
        """
        return [
            self._labels(index, agent=agent, seed=seed, cause=cause, row=row, column=column)
            | dict(details)
            for index, agent, seed, (cause, row, column, details, *_) in self._each_failure()
        ]

    def level(self, level: int | str) -> BaseLevel:
        """Get one of the levels that were studied, to study it further or to play it.

        Args:
            level: The level's index in the study, or its name.

        Returns:
            The level, as its game's `load_level` would give it.
        """
        return self._studied[self._index_of(level)].level

    def frame(self, failure: int) -> Image.Image | str:
        """Show the moment of a failure.

        Args:
            failure: Its index in `failures`.

        Returns:
            A Pillow image, or text in a game that has no draw kernel.
        """
        number = int_range(0, len(self.failures) - 1).check("failure", failure)
        index, _, _, found = next(itertools.islice(self._each_failure(), number, None))
        drawn = pictures.frame(self._prepared(index), found)
        return drawn if isinstance(drawn, str) else Image.fromarray(drawn)

    def plot_failures(self, level: int | str = 0, agent: str = PANEL) -> Image.Image:
        """Draw the failures on a level, and its hardest places.

        Args:
            level: The level's index in the study, or its name.
            agent: One of `agents`, or "panel".

        Returns:
            A Pillow image.
        """
        index = self._index_of(level)
        refuse_unknown([agent], [*self.agents, PANEL], "agent")
        prepared, (_, _, hardness, played) = self._prepared(index), self._studied[index]
        marks = Marks(hardness.failures, hardness.places)
        if agent != PANEL:
            marks = Marks(failures_of(played[agent]), places_of(prepared, played[agent]))
        return Image.fromarray(pictures.picture(prepared, marks))

    def plot_people(self, level: int | str = 0, agent: str = PANEL) -> Image.Image:
        """Draw where people failed on a level, beside where an agent did.

        Args:
            level: The level's index in the study, or its name.
            agent: One of `agents`, or "panel".

        Returns:
            A Pillow image.
        """
        if self.people is None:
            raise UserError("this study has no people's games; give their folder as replays")
        return self.people.map(self._index_of(level), agent, self.plot_failures(level, agent))

    def _index_of(self, level: int | str) -> int:
        names = [each["name"] for each in self.levels]
        if isinstance(level, str):
            refuse_unknown([level], names, "level")
            return names.index(level)
        return int(int_range(0, len(names) - 1).check("level", level))

    def plot_hardness(self) -> "Figure":
        """Plot every level's hardness and interval beside its name, the hardest first.

        Returns:
            A Matplotlib figure. It needs the `plots` extra.
        """
        return plots.ranking(self.levels)

    def plot_places(self, count: int = 6) -> "Figure":
        """Show the first of `places` as pictures.

        Args:
            count: The most places to show.

        Returns:
            A Matplotlib figure. It needs the `plots` extra.
        """
        chosen = self._places[: int_range(1, 100).check("count", count)]
        views = [
            pictures.close_up(self._prepared(index), place, self._studied[index].hardness.failures)
            for index, place in chosen
        ]
        return plots.places(self.places[: len(chosen)], views)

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
