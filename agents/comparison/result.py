"""`Comparison`: methods' means and differences, with intervals over their training seeds."""

import dataclasses
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from jb_agents.comparison import figures, tables
from jb_agents.comparison.conditions import Conditions
from jb_agents.comparison.differences import differing_settings
from jb_agents.comparison.methods import Methods
from jb_agents.comparison.metrics import mean_of, metric_words
from jb_env.util import files
from jb_env.util.errors import UserError
from jb_env.util.options import refuse_unknown
from jb_env.util.stats import CONFIDENCE, Estimate, welch

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_SUFFIXES, TABLE_SUFFIXES = (".png", ".pdf", ".svg"), (".md", ".csv", ".json")
CANNOT_TELL = "cannot tell with these seeds"


class Comparison:
    """Methods compared over their training seeds. `jb_agents.compare` makes one.

    Attributes:
        metric: The name of what is compared.
        rows: A dict for each method: its "method", "seeds" and their "values"; their "mean" with
            the 95% interval from "low" to "high"; the "difference" from the first method with
            "difference_low" and "difference_high"; the "verdict"; and a run's mean "steps" and
            "cpu_seconds". What cannot be known, such as the interval of one seed, is None.
        settings: For each setting that differs between the methods, every method's value.
        warnings: A sentence for each thing that makes the comparison less than fair.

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
        self.rows = [self._row(name) for name in methods]
        self.settings = differing_settings(methods)

    def difference(self, method: str, baseline: str | None = None) -> Estimate:
        """One method's mean minus another's, with Welch's 95% interval over training seeds.

        Args:
            method: A method's name.
            baseline: Another's; by default the first.

        Returns:
            `mean`, `low` and `high`. The bounds are NaN if either method has only one seed.

        Example:
            >>> result = jb_agents.compare({"base": [77, 86, 79], "mine": [83, 50, 46]})
            >>> is_higher = result.difference("mine", "base").low > 0
        """
        baseline = self._first if baseline is None else baseline
        refuse_unknown([method, baseline], list(self._methods), "method")
        return welch(self._values(method), self._values(baseline))

    def plot(
        self, show: str | None = None, *, x: str = "steps", smooth: int = 1, ax: Any = None
    ) -> "Figure":
        """Draw the learning curves with their bands, beside the final scores with seeds as dots.

        For a single run, it draws the run's curve and its learner's diagnostics instead.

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
        title = self._conditions.title if self._conditions else ""
        return figures.draw(self._methods, self.metric, title, show, x, smooth, ax)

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
        return tables.as_markdown(self._heading(), self.rows, self.settings, notes)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def __repr__(self) -> str:
        return tables.as_text(self._heading(), self.rows, self.settings, self._notes())

    @property
    def _first(self) -> str:
        return next(iter(self._methods))

    def _values(self, method: str) -> list[float]:
        return [each.scores[self.metric] for each in self._methods[method]]

    def _row(self, name: str) -> dict[str, Any]:
        seeds, values, is_first = self._methods[name], self._values(name), name == self._first
        difference = Estimate(*[math.nan] * 3) if is_first else self.difference(name)
        numbers = mean_of(values, self.metric)._asdict() | dict(
            zip(("difference", "difference_low", "difference_high"), difference, strict=True)
        )
        steps, seconds = np.array([(x.steps, x.cpu_seconds) for x in seeds], float).mean(axis=0)
        return {
            "method": name,
            "metric": self.metric,
            "seeds": [each.seed for each in seeds],
            "values": values,
            **{key: None if math.isnan(value) else value for key, value in numbers.items()},
            "verdict": None if is_first else self._verdict(name),
            "steps": None if math.isnan(steps) else round(steps),
            "cpu_seconds": None if math.isnan(seconds) else round(float(seconds), 2),
        }

    def _verdict(self, name: str) -> str:
        # Bonferroni's correction: among many equal methods, one would often win by chance.
        confidence = 1 - (1 - CONFIDENCE) / (len(self._methods) - 1)
        _, low, high = welch(self._values(name), self._values(self._first), confidence)
        if low > 0 or high < 0:
            return f"{'higher' if low > 0 else 'lower'} than {self._first}"
        return CANNOT_TELL

    def _heading(self) -> str:
        played = f" in {self._conditions.summary}" if self._conditions else ""
        return f"Mean {metric_words(self.metric)}{played}. Intervals are 95%, over training seeds."

    def _notes(self) -> list[str]:
        notes = []
        if single := [row["method"] for row in self.rows if len(row["seeds"]) == 1]:
            notes.append(
                f"One seed gives no interval and supports no claim ({', '.join(single)}). Train "
                f"five or more with --seeds."
            )
        if flat := [x["method"] for x in self.rows if x["low"] == x["high"] is not None]:
            notes.append(
                f"Seeds that all have the same value give an interval without width "
                f"({', '.join(flat)}). Another seed may still differ."
            )
        if close := [
            row["method"]
            for row in self.rows
            if row["verdict"] == CANNOT_TELL
            and (row["difference_low"] or 0) * (row["difference_high"] or 0) > 0
        ]:
            notes.append(
                f"The interval of the difference leaves out 0 for {', '.join(close)}, but only so "
                f"narrowly that it may be chance among {len(self.rows) - 1} comparisons."
            )
        return notes


def check_suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in FIGURE_SUFFIXES + TABLE_SUFFIXES:
        raise UserError(
            f"{path}: end a figure's name in .png, .pdf or .svg, and a table's in .md, .csv or "
            f".json"
        )
    return suffix
