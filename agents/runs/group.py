"""A group's folder, which holds a run for each seed, and a list of the seeds that belong to it.

A sweep's folder has such a list too, with its values, and holds a group for each combination.
"""

import itertools
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from jb_agents.runs.naming import shown
from jb_agents.runs.run import GROUP_FILE, HISTORY_FILE, RUN_FILE
from jb_env.util import documents
from jb_env.util.errors import UserError, printable

VERSION, MOST_RUNS = 1, 1000
_LONGEST_NAME = 60


class _Group(msgspec.Struct):
    seeds: list[Annotated[int, msgspec.Meta(ge=0, lt=2**32)]]
    sweep: dict[str, Annotated[list[Any], msgspec.Meta(min_length=1)]] = {}

    def __post_init__(self) -> None:
        if self.sweep and not 0 < len(self.seeds) * Sweep(self.sweep).size <= MOST_RUNS:
            raise ValueError(f"a sweep has from 1 to {MOST_RUNS:,} runs")


class Combination(NamedTuple):
    name: str
    folder: str  # within the sweep's
    values: dict[str, Any]
    places: dict[str, int]  # of those values in the sweep's lists


class Sweep(NamedTuple):
    values: dict[str, list[Any]]

    @property
    def size(self) -> int:
        return math.prod(map(len, self.values.values()))

    def combinations(self) -> list[Combination]:
        found = []
        every = itertools.product(*(range(len(each)) for each in self.values.values()))
        for number, chosen in enumerate(every, 1):
            places = dict(zip(self.values, chosen, strict=True))
            values = {name: self.values[name][place] for name, place in places.items()}
            name = printable(", ".join(f"{key}={shown(value)}" for key, value in values.items()))
            # Stored sweeps are found by these names, so this rule can never change.
            words = (
                re.sub(r"[^\w.=-]+", "_", f"{k}={v}", flags=re.ASCII) for k, v in values.items()
            )
            folder = f"{number}-{'-'.join(words)}"[:_LONGEST_NAME].rstrip("._")
            found.append(Combination(name, folder, values, places))
        return found

    def __str__(self) -> str:
        lists = (f"{name}={', '.join(map(shown, each))}" for name, each in self.values.items())
        return printable("; ".join(lists))


def _read(group: Path) -> _Group:
    if not (group / GROUP_FILE).exists():
        return _Group([])
    with documents.reading(group / GROUP_FILE, "group", VERSION) as document:
        return documents.convert(document, _Group)


def sweep_of(folder: Path) -> Sweep | None:
    return Sweep(values) if (values := _read(folder).sweep) else None


def seed_folder(group: Path, seed: int) -> Path:
    return group / f"seed-{seed}"


def seeds_of(group: Path) -> list[int]:
    """All the seeds that belong to a group. One from before 0.4.0 has only its folders."""
    names = (path.name.removeprefix("seed-") for path in group.glob("seed-*") if path.is_dir())
    seeds = {int(name) for name in names if name.isdecimal() and name == str(int(name))}
    return sorted({*seeds, *_read(group).seeds})


def seeds_in(group: Path) -> list[int]:
    """Those of its seeds whose runs are there."""
    return [seed for seed in seeds_of(group) if (seed_folder(group, seed) / RUN_FILE).exists()]


def add_seeds(group: Path, seeds: Iterable[int], sweep: Sweep | None = None) -> None:
    """This comes before their folders are made, so that a stop in between loses none."""
    document: dict[str, Any] = {"seeds": sorted({*seeds_of(group), *seeds})}
    if sweep := sweep or sweep_of(group):
        document["sweep"] = sweep.values
    documents.write(group / GROUP_FILE, documents.header("group", VERSION) | document)


def refuse_lost_run(folder: Path) -> None:
    """A seed that has lost its run.json is not trained anew over what is left of it."""
    if (folder / HISTORY_FILE).exists() and not (folder / RUN_FILE).exists():
        raise UserError(
            f"{folder} has lost its {RUN_FILE}; copy {folder / HISTORY_FILE} to "
            f"{folder / RUN_FILE}, and then resume the training"
        )


def runs_in(folder: Path) -> list[Path]:
    """The runs that lie directly in a folder, whatever their names. A missing seed is refused."""
    if sweep_of(folder):
        raise UserError(f"{folder} is a sweep; compare it alone, or give one of the folders in it")
    for seed in sorted({*seeds_of(folder)} - {*seeds_in(folder)}):
        refuse_lost_run(seed_folder(folder, seed))
        raise UserError(
            f"{seed_folder(folder, seed)} is missing or has no {RUN_FILE}, and a result without "
            f"that seed could mislead; resume {folder} to train it, or name the runs that you mean"
        )
    return sorted(path.parent for path in folder.glob(f"*/{RUN_FILE}"))
