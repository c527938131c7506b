"""Scoring the runs of a comparison on a track of the Gauntlet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jb_agents.comparison.conditions import Conditions
from jb_agents.gauntlet.conditions import cautions, conditions_on, observation_names
from jb_agents.gauntlet.protocol import play_track
from jb_agents.gauntlet.tracks import TRACKS, check_track
from jb_agents.runs.run import Run
from jb_env.core.settings import recorded
from jb_env.util.errors import UserError
from jb_env.util.options import refuse_unknown
from jb_env.util.stats import FEWEST_SEEDS


@dataclass(frozen=True)
class TrackConditions(Conditions):
    """The id, the options and the episodes are those of the part "unseen"."""

    track: str
    split: str
    observing: dict[str, Any]  # options that the user gave, in place of each run's own
    only: str | None = None  # the one part to play
    is_fresh: bool = False  # whether other levels and episodes of the split's kind are played

    @classmethod
    def of(cls, track: str, split: str, options: Mapping[str, Any]) -> "TrackConditions":
        part = check_track(track, split).parts["unseen"]
        episodes, given = part.levels * part.episodes_per_level, recorded(options)
        return cls(part.env_id, {**part.options, **given}, episodes, True, track, split, given)

    @property
    def summary(self) -> str:
        fresh = "fresh episodes of " * self.is_fresh
        return f"{fresh}the Gauntlet's {self.track} track, {self.split} split"

    @property
    def title(self) -> str:
        return f"The Gauntlet's {self.track} track"

    @property
    def own_options(self) -> set[str]:
        return set(observation_names(TRACKS[self.track])) - self.observing.keys()

    def play(self, run: Run) -> dict[str, float]:
        """The success rate in each part."""
        result = play_track(
            run.folder, self._of(run), progress=False, only=self.only, is_fresh=self.is_fresh
        )
        return {name: part.success_rate for name, part in result.items()}

    def for_sweep(self, metric: str) -> tuple[Conditions, Conditions]:
        if self.split == "test":
            raise UserError(
                "a sweep never plays the test split; leave out split, and then compare the "
                "winner's folder on this track"
            )
        refuse_unknown([metric], list(TRACKS[self.track].parts), "metric")
        return replace(self, only=metric, is_for_choosing=True), replace(
            self, only=metric, is_fresh=True
        )

    def cautions(self, runs: Sequence[Run]) -> list[str]:
        found = dict.fromkeys(each for run in runs for each in cautions(self._of(run)))
        too_few = f"this is not an entry, as that needs at least {FEWEST_SEEDS} seeds"
        return [*found, *[too_few] * (len(runs) < FEWEST_SEEDS)]

    def is_entry(self, runs: Sequence[Run]) -> bool:
        return len(runs) >= FEWEST_SEEDS and all(self._of(run)["entry"] for run in runs)

    def _of(self, run: Run) -> dict[str, Any]:
        return conditions_on(self.track, self.split, run.folder, self.observing)
