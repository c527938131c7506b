"""`Comparison`: methods' means and differences, with intervals over their training seeds."""

import dataclasses
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from jb_agents.comparison import figures, tables
from jb_agents.comparison.conditions import Conditions
from jb_agents.comparison.differences import differing_settings, origins_of
from jb_agents.comparison.methods import Methods, game_of, runs_of
from jb_agents.comparison.metrics import Scale, may_part_by_chance, metric_words
from jb_agents.evaluation import success_note
from jb_env.util import files
from jb_env.util.errors import UserError, printable
from jb_env.util.options import refuse_unknown
from jb_env.util.stats import CONFIDENCE, FEWEST_SEEDS, Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_SUFFIXES, TABLE_SUFFIXES = (".png", ".pdf", ".svg"), (".md", ".csv", ".json")
CANNOT_TELL = "cannot tell with these seeds"
_MOST_NAMED = 4


class Comparison:
    """Methods compared over their training seeds. `jb_agents.compare` makes one.

    Attributes:
        metric: The name of what is compared.
        rows: A dict for each method: its "method", "seeds" and their "values"; their "mean" with
            the 95% interval from "low" to "high"; the "difference" from the first method with
            "difference_low" and "difference_high"; the "verdict"; a run's mean "steps", with
            any that it inherited, and its "cpu_seconds"; the "unfinished" seeds; and on a track,
            whether it is an "entry". What cannot be known, such as one seed's interval, is None.
        settings: For each setting that differs between the methods, every method's value.
        warnings: A sentence for each thing that makes the comparison less than fair.
        effects: For a sweep, a dict for each "value" of each "setting": the "mean" over the other
            settings with its "low" and "high", and the "best" mean among them.
        winner: For a sweep, the best "combination" and its "folder", with its seeds' "values",
            "mean", "low" and "high" on other episodes than those that chose it.

    Example:
        >>> result = jb_agents.compare({"base": [77, 86, 79], "mine": [83, 50, 46]})
        >>> result.rows[1]["verdict"]
        'cannot tell with these seeds'
    """

    def __init__(
        self, methods: Methods, metric: str, conditions: Conditions | None, warnings: list[str]
    ) -> None:
        self._methods, self._conditions = methods, conditions
        self.metric, self.warnings = metric, warnings
        for name, seeds in methods.items():
            for each in seeds:
                refuse_unknown([metric], list(each.scores), f"metric of {name}")
        values = [value for name in methods for value in self._values(name)]
        self._scale = Scale.of(metric, values, game_of(methods))
        self.rows = [self._row(name) for name in methods]
        self.settings = differing_settings(methods)
        self.effects: list[dict[str, Any]] = []
        self.winner: dict[str, Any] = {}

    def difference(self, method: str, baseline: str | None = None) -> Estimate:
        """One method's mean minus another's, with Welch's 95% interval over training seeds.

        Args:
            method: A method's name.
            baseline: Another's; by default the first.

        Returns:
            `mean`, `low` and `high`. The bounds are NaN if either method has only one seed, or if
            the seeds of both have no spread.

        Example:
            >>> result = jb_agents.compare({"base": [77, 86, 79], "mine": [83, 50, 46]})
            >>> is_higher = result.difference("mine", "base").low > 0
        """
        baseline = self._first if baseline is None else baseline
        refuse_unknown([method, baseline], list(self._methods), "method")
        return self._scale.difference(self._values(method), self._values(baseline))

    def plot(
        self, show: str | None = None, *, x: str = "steps", smooth: int = 1, ax: Any = None
    ) -> "Figure":
        """Draw the learning curves with their bands, beside the final scores with seeds as dots.

        For a single run, it draws the run's curve and its learner's diagnostics instead.
        For a sweep, it draws the score at each value of each setting.

        Args:
            show: "curves", "scores" or "diagnostics", to draw only that.
            x: What curves are drawn against: "steps" or "cpu_seconds".
            smooth: Over how many neighbouring points each seed's curve is averaged.
            ax: Matplotlib axes of your own, to draw "curves" or "scores" in.

        Returns:
            The Matplotlib figure.

        Example:
            >>> result = jb_agents.compare({"base": [77, 86, 79], "mine": [83, 50, 46]})
            >>> result.plot("scores").savefig("scores.pdf")
        """
        conditions, remarks = self._conditions, []
        if conditions and conditions.is_chosen and show != "scores":
            remarks.append("Curves are of the env that each run trained in.")
        if (tuned := origins_of(self._methods)) and show != "scores":
            remarks.append(f"Curves leave out the steps that were inherited: {', '.join(tuned)}.")
        if others := [row["method"] for row in self.rows if row["entry"] is False]:
            remarks.append(f"Not an entry: {', '.join(others)}.")
        caption = figures.Caption(conditions.title if conditions else "", remarks)
        return figures.draw(self._methods, self.metric, caption, show, x, smooth, ax)

    def save(self, path: files.PathLike, **plot_options: Any) -> None:
        """Write the figure as a .png, .pdf or .svg, or the table as a .md, .csv or .json.

        Args:
            path: The file, whose suffix chooses the format.
            **plot_options: For a figure, the arguments of `plot`.

        Example:
            >>> result = jb_agents.compare({"base": [77, 86, 79], "mine": [83, 50, 46]})
            >>> result.save("table.md")
        """
        suffix = check_suffix(Path(path))
        if suffix in FIGURE_SUFFIXES:
            figures.save(self.plot(**plot_options), path)
            return
        if plot_options:
            raise UserError(f"{path} is a table; leave out {' and '.join(plot_options)}")
        if suffix == ".json":
            text = json.dumps(self.to_json(), indent=2) + "\n"
        else:
            text = self.to_markdown() + "\n" if suffix == ".md" else tables.as_csv(self.rows)
        files.write_bytes(path, text.encode(errors="backslashreplace"))

    def to_json(self) -> dict[str, Any]:
        """The metric, the conditions, the rows, the differing settings and the warnings."""
        return {
            "metric": self.metric,
            "conditions": self._conditions and dataclasses.asdict(self._conditions),
            "rows": self.rows,
            "settings": self.settings,
            "warnings": self.warnings,
        }

    def to_markdown(self) -> str:
        """The table and its notes, as Markdown."""
        cautions = [f"Warning: {each}." for each in self.warnings]
        notes = [*self._notes(), *cautions]
        return tables.as_markdown(
            self._heading(), self.rows, self._scale, self.settings, notes, self._further_cells()
        )

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def __repr__(self) -> str:
        return tables.as_text(
            self._heading(),
            self.rows,
            self._scale,
            self.settings,
            self._notes(),
            self._further_cells(),
        )

    @property
    def _first(self) -> str:
        return next(iter(self._methods))

    def _values(self, method: str) -> list[float]:
        return [each.scores[self.metric] for each in self._methods[method]]

    def _row(self, name: str) -> dict[str, Any]:
        seeds, values, is_first = self._methods[name], self._values(name), name == self._first
        difference = Estimate(*[math.nan] * 3) if is_first else self.difference(name)
        numbers = self._scale.mean(values)._asdict() | dict(
            zip(("difference", "difference_low", "difference_high"), difference, strict=True)
        )
        steps, seconds = np.array([(x.steps, x.cpu_seconds) for x in seeds], float).mean(axis=0)
        runs, conditions = runs_of(seeds), self._conditions
        return {
            "method": name,
            "metric": self.metric,
            "seeds": [each.seed for each in seeds],
            "values": values,
            **{key: None if math.isnan(value) else value for key, value in numbers.items()},
            "verdict": None if is_first else self._verdict(name),
            "steps": None if math.isnan(steps) else round(steps),
            "cpu_seconds": None if math.isnan(seconds) else round(float(seconds), 2),
            "unfinished": self._unfinished(name),
            "entry": conditions.is_entry(runs) if conditions and runs else None,
        }

    def _unfinished(self, method: str) -> list[int]:
        return [each.seed for each in self._methods[method] if each.run and each.stopped_early]

    def _can_judge(self, name: str) -> bool:
        return all(
            len(self._methods[each]) >= FEWEST_SEEDS and not self._unfinished(each)
            for each in (name, self._first)
        )

    def _verdict(self, name: str) -> str:
        values, baseline = self._values(name), self._values(self._first)
        # Bonferroni's correction: among many equal methods, one would often win by chance.
        confidence = 1 - (1 - CONFIDENCE) / (len(self._methods) - 1)
        mean, low, high = self._scale.difference(values, baseline, confidence)
        is_clear = low > 0 or high < 0
        if math.isnan(low):  # Without any spread, only the permutation test is left.
            is_clear = mean != 0 and not may_part_by_chance(len(values), len(baseline), confidence)
        if is_clear and self._can_judge(name):
            return f"{'higher' if mean > 0 else 'lower'} than {self._first}"
        return CANNOT_TELL

    def _further_cells(self) -> list[list[str]]:
        """A second table, with its header first."""
        return []

    def _heading(self) -> str:
        played = f" in {self._conditions.summary}" if self._conditions else ""
        return f"Mean {metric_words(self.metric)}{played}. Intervals are 95%, over training seeds."

    def _notes(self) -> list[str]:
        notes = []
        if self._conditions and self.metric == "success":
            notes.append(success_note(self._conditions.id, self._conditions.options))
        for name, origin in origins_of(self._methods).items():
            notes.append(printable(f"{name} started from {origin}."))
        if earlier := [
            f"{name} seed {run.seed}"
            for name, seeds in self._methods.items()
            for run in runs_of(seeds)
            if run.agent_steps < run.progress["steps"]
        ]:
            which = ", ".join(earlier) if len(earlier) <= _MOST_NAMED else f"{len(earlier)} runs"
            notes.append(f"A run is scored by its best agent, which is not its last in {which}.")
        if single := [row["method"] for row in self.rows if len(row["seeds"]) == 1]:
            notes.append(
                f"One seed gives no interval and supports no claim ({', '.join(single)}). Train "
                f"five or more with --seeds."
            )
        if len(self.rows) > 1 and (two := [x["method"] for x in self.rows if len(x["seeds"]) == 2]):
            notes.append(f"Two seeds are too few for a verdict ({', '.join(two)}).")
        if flat := [x["method"] for x in self.rows if x["low"] is None and len(x["seeds"]) > 1]:
            notes.append(
                f"Seeds that all have the same value give no interval ({', '.join(flat)}), as "
                f"another seed may still differ."
            )
        if close := [
            row["method"]
            for row in self.rows
            if row["verdict"] == CANNOT_TELL
            and self._can_judge(row["method"])
            and (row["difference_low"] or 0) * (row["difference_high"] or 0) > 0
        ]:
            notes.append(
                f"The interval of the difference leaves out 0 for {', '.join(close)}, but only so "
                f"narrowly that it may be chance among {len(self.rows) - 1} comparisons."
            )
        return list(filter(None, notes))


def with_metric(comparison: Comparison, metric: str) -> Comparison:
    """The same runs by another metric, without playing them again."""
    return Comparison(comparison._methods, metric, comparison._conditions, comparison.warnings)


def check_suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in FIGURE_SUFFIXES + TABLE_SUFFIXES:
        raise UserError(
            f"{path}: end a figure's name in .png, .pdf or .svg, and a table's in .md, .csv or "
            f".json"
        )
    return suffix
