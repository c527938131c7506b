"""A sweep's comparison: what each setting does, and which combination wins.

The best of many scores is partly luck. So the winner is chosen on one set of episodes, and then
plays another for the figure that is reported.
"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from jb_agents.comparison import sweep_figure, tables
from jb_agents.comparison.conditions import Conditions
from jb_agents.comparison.methods import Methods, read_methods, runs_of
from jb_agents.comparison.result import CANNOT_TELL, Comparison
from jb_agents.gauntlet.tracks import TRACKS
from jb_agents.runs.group import Combination, Sweep, seeds_in, seeds_of
from jb_agents.runs.naming import shown
from jb_agents.runs.run import Run
from jb_env.core.settings import recorded
from jb_env.gamekit.registry import ENTRIES
from jb_env.util.errors import UserError, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BETTER_LOW = ("falls", "time", "steps")


def finished_methods(folder: Path, sweep: Sweep, metric: str | None) -> Methods:
    """The combinations whose runs have all reached their end."""
    if metric in _BETTER_LOW:
        raise UserError(
            f"a sweep's winner has the highest value; choose another metric than {metric}"
        )
    found: Methods = {}
    for each in sweep.combinations():
        if set(seeds_of(folder)) <= set(seeds_in(folder / each.folder)):
            (seeds,) = read_methods(folder / each.folder, "").values()
            found |= {} if any(x.stopped_early for x in seeds) else {each.name: seeds}
    if not found:
        raise UserError(f"no combination of {folder} is finished; continue it with train --resume")
    return found


def track_of(run: Run, metric: str | None) -> str | None:
    """The Gauntlet's track that a run trained for, if that has this metric."""
    tracks = (
        name for name, x in TRACKS.items() if x.env_id == run.name and metric in (None, *x.parts)
    )
    return next(tracks, None)


def unswept(run: Run, sweep: Sweep) -> Run:
    """With its id's own value of each swept option. Its levels stay, as no others fit it."""
    names = sweep.values.keys() - {"level"}
    usual = recorded(ENTRIES[run.name].defaults) if run.name in ENTRIES else {}
    options = {name: value for name, value in run.options.items() if name not in names}
    return dataclasses.replace(run, options=options | {k: usual[k] for k in names & usual.keys()})


def ranked(methods: Methods, metric: str) -> Methods:
    """The best first. Among equals, such as those that always win, the return decides."""

    def means(name: str) -> list[float]:
        scores = [[x.scores.get(key, 0) for key in (metric, "return")] for x in methods[name]]
        return list(np.mean(scores, axis=0))

    return {name: methods[name] for name in sorted(methods, key=means, reverse=True)}


class SweepComparison(Comparison):
    """`methods` are ranked, and `again` is the winner alone, on the other episodes."""

    def __init__(
        self,
        sweep: Sweep,
        methods: Methods,
        conditions: Conditions,
        again: Comparison,
        warnings: list[str],
    ) -> None:
        super().__init__(methods, again.metric, conditions, warnings)
        self._sweep, self._again = sweep, again
        self._combinations = {x.name: x for x in sweep.combinations() if x.name in methods}
        for row in self.rows:
            row["combination"] = self._combinations[row["method"]].values
        self.settings = {
            key: values
            for key, values in self.settings.items()
            if not {key, key.removeprefix("option ")} & sweep.values.keys()
        }
        folder = runs_of(methods[self._first])[0].folder.parent
        self.winner = {key: again.rows[0][key] for key in ("values", "mean", "low", "high")}
        self.winner |= {"combination": self.rows[0]["combination"], "folder": str(folder)}
        self.effects = [
            self._effect(name, place, alike)
            for name, values in sweep.values.items()
            for place in range(len(values))
            if (alike := [x for x in self._combinations.values() if x.places[name] == place])
        ]

    def _effect(self, name: str, place: int, alike: Sequence[Combination]) -> dict[str, Any]:
        # Runs with one seed begin alike, so only the seeds count as independent.
        values = np.array([self._values(each.name) for each in alike])
        mean = self._scale.mean(values.mean(axis=0))._asdict()
        return {
            "setting": name,
            "value": self._sweep.values[name][place],
            **{key: None if np.isnan(number) else number for key, number in mean.items()},
            "best": float(values.mean(axis=1).max()),
        }

    def plot(
        self, show: str | None = None, *, x: str = "steps", smooth: int = 1, ax: Any = None
    ) -> "Figure":
        if show or ax or x != "steps" or smooth != 1:
            return super().plot(show, x=x, smooth=smooth, ax=ax)
        scores = [(self._combinations[row["method"]], row["mean"]) for row in self.rows]
        title = self._conditions.title if self._conditions else ""
        return sweep_figure.draw(self._sweep, scores, self.effects, self.metric, self._scale, title)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"effects": self.effects, "winner": self.winner}

    def _verdict(self, name: str) -> str:
        return "cannot tell" if super()._verdict(name) == CANNOT_TELL else "lower"

    def _further_cells(self) -> list[list[str]]:
        if len(self._sweep.values) == 1:  # The rows have said it all.
            return []
        return [["Setting", "Value", "Mean over the other settings", "At their best"]] + [
            [
                printable(each["setting"]),
                printable(shown(each["value"])),
                tables.with_interval(self._scale, each["mean"], each["low"], each["high"]),
                self._scale.write(each["best"]),
            ]
            for each in self.effects
        ]

    def _notes(self) -> list[str]:
        notes, row = [], self._again.rows[0]
        if missing := [x.name for x in self._sweep.combinations() if x.name not in self._methods]:
            notes.append(
                f"These are left out, also of the means, as they have failed or unfinished runs: "
                f"{'; '.join(missing)}."
            )
        if len(row["seeds"]) < 3:
            notes.append("Train three seeds or more with --seeds, or the winner may be mere luck.")
        score = tables.with_interval(self._scale, row["mean"], row["low"], row["high"])
        assert self._again._conditions
        return [
            *notes,
            f"The winner is {self._first}, in {printable(self.winner['folder'])}. It was chosen by "
            f"the scores above, so report this one: {score} in {self._again._conditions.summary}.",
        ]
