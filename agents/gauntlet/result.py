"""One agent's result on a track: as evaluations, a table, JSON and a picture."""

import functools
import json
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from jb_agents.evaluation import Evaluation
from jb_agents.gauntlet.conditions import as_words, cautions
from jb_agents.gauntlet.picture import draw_families
from jb_agents.gauntlet.tracks import TRACKS, designed_levels
from jb_env.util.errors import UserError
from jb_env.util.stats import Estimate, estimate, over_levels

EXPERT_FILE = Path(__file__).with_name("expert.json")  # benchmarks/gauntlet.py measures it.
_LEGEND = (
    '"Success" is the share of episodes that are won with one life, and "finish" is their mean '
    "time. Both intervals are 95%. The first holds for these very levels, and the second for "
    "other levels of their kind. Neither holds for a method: for that, compare several training "
    "seeds. The expert is the reference."
)


@functools.cache
def expert_rates(track: str, split: str) -> dict[str, float]:
    """The expert's success in each part. Playing it anew would take longer than most agents do."""
    rates: dict[str, float] = json.loads(EXPERT_FILE.read_bytes())[track][split]
    return rates


class GauntletResult(Mapping[str, Evaluation]):
    """An `Evaluation` for each part of a track. Every track has "unseen".

    Attributes:
        conditions: The "track", the "split", the track's "id", and the observation "options" that
            the agent played with. "trained_with" has those options of a run that the benchmark did
            not use, and "departures" those that the track fixes otherwise. "entry" is whether it
            is known to have kept to the track's rules, and "reasons" says why not.

    Example:
        >>> result = jb_agents.run_gauntlet("ppo")
        >>> result["transfer"].success_rate, result.reference["transfer"]
    """

    def __init__(self, parts: Mapping[str, Evaluation], conditions: dict[str, Any]) -> None:
        self._parts, self.conditions = dict(parts), conditions

    def __getitem__(self, name: str) -> Evaluation:
        return self._parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    @property
    def reference(self) -> dict[str, float]:
        """The expert's success rate in each part. For "worst", that is on its own worst levels."""
        return dict(expert_rates(self.conditions["track"], self.conditions["split"]))

    @property
    def families(self) -> dict[str, Evaluation]:
        """The transfer episodes by the family of their level, if the track has such a part."""
        episodes: dict[str, list[dict[str, Any]]] = {}
        for episode in self["transfer"].episodes if "transfer" in self else ():
            level = designed_levels(self.conditions["split"])[episode["level"]]
            episodes.setdefault(_family(level), []).append(episode)
        return {family: Evaluation(each) for family, each in episodes.items()}

    def to_json(self) -> dict[str, Any]:
        """Summarize the result, as `jb-env gauntlet --json` does.

        Returns:
            Each part's and family's success and mean seconds to finish, and the conditions. The
            interval of "success" holds for these very levels. A part also has one over the levels,
            and the expert's success.
        """
        parts = {
            name: _summary(each)
            | {"success_over_levels": _over_levels(each)._asdict(), "expert": self.reference[name]}
            for name, each in self.items()
        }
        families = {name: _summary(each) for name, each in self.families.items()}
        return parts | {"families": families, "conditions": self.conditions}

    def picture(self) -> Any:
        """Draw a level of each transfer family beside the success in it.

        Returns:
            A PIL image.
        """
        if not self.families:
            raise UserError(
                f"the {self.conditions['track']} track has no families of levels to draw; "
                f"jb_agents.compare plots any track"
            )
        rates = {name: _success(each) for name, each in self.families.items()}
        samples = designed_levels(self.conditions["split"])[2::5]
        return draw_families(
            rates,
            {_family(level): level.tiles for level in samples},
            is_entry=self.conditions["entry"],
        )

    def __repr__(self) -> str:
        track = TRACKS[self.conditions["track"]]
        columns = (
            f"{'success':>8}  {'on these levels':17}{'over levels':14}{'finish, s':>9}  expert"
        )
        remarks = [textwrap.fill(f"Note that {each}.", 96) for each in cautions(self.conditions)]
        lines = [describe_track(self.conditions), *remarks, f"{'':12}{columns}"]
        for name, part in [*self.items(), *((f"  {k}", v) for k, v in self.families.items())]:
            rate, seconds = _success(part), _summary(part)["finish_seconds"]
            wider = _span(_over_levels(part)) if name in self else ""  # A family has too few.
            time = "-" if seconds is None else f"{seconds:.1f}"
            expert = f"{self.reference[name]:8.1%}" if name in self else ""
            lines.append(f"{name:12}{rate.mean:8.1%}  {_span(rate):17}{wider:14}{time:>9}{expert}")
        lines.append("")
        for name, part in self.items():
            lines.append(f"{name:12}{len(set(_levels(part))):,} {track.parts[name].meaning}")
        notes = [_LEGEND, track.expert_note]
        if options := self.conditions["options"]:
            notes.append(f"The agent played with {as_words(options)}.")
        return "\n".join([*lines, textwrap.fill(" ".join(notes), 96)])


def describe_track(conditions: Mapping[str, Any]) -> str:
    name = conditions["track"]
    return f"The {name} track, {conditions['split']} split. {TRACKS[name].question}"


def _family(level: Any) -> str:
    return str(level.name.partition("-")[0])


def _levels(part: Evaluation) -> list[int]:
    """Each episode's level. A Minesweeper board is played only once."""
    return [episode.get("level", number) for number, episode in enumerate(part.episodes)]


def _success(part: Evaluation) -> Estimate:
    return estimate([episode["success"] for episode in part.episodes])


def _over_levels(part: Evaluation) -> Estimate:
    return over_levels([episode["success"] for episode in part.episodes], _levels(part))


def _span(rate: Estimate) -> str:
    return f"{100 * rate.low:.1f} to {100 * rate.high:.1f}"


def _summary(part: Evaluation) -> dict[str, Any]:
    times = [each["time"] for each in part.episodes if each["success"] and "time" in each]
    return {
        "episodes": len(part.episodes),
        "success": _success(part)._asdict(),
        "finish_seconds": float(np.mean(times)) if times else None,
    }
