"""A group's folder, which holds a run for each seed, and a list of the seeds that belong to it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec

from jb_agents.runs.run import HISTORY_FILE, RUN_FILE
from jb_env.util import documents
from jb_env.util.errors import UserError

GROUP_FILE, VERSION = "group.json", 1


class _Group(msgspec.Struct):
    seeds: list[Annotated[int, msgspec.Meta(ge=0, lt=2**32)]]


def seed_folder(group: Path, seed: int) -> Path:
    return group / f"seed-{seed}"


def seeds_of(group: Path) -> list[int]:
    """All the seeds that belong to a group. One from before 0.4.0 has only its folders."""
    names = (path.name.removeprefix("seed-") for path in group.glob("seed-*") if path.is_dir())
    seeds = {int(name) for name in names if name.isdecimal() and name == str(int(name))}
    if (group / GROUP_FILE).exists():
        with documents.reading(group / GROUP_FILE, "group", VERSION) as document:
            seeds.update(documents.convert(document, _Group).seeds)
    return sorted(seeds)


def seeds_in(group: Path) -> list[int]:
    """Those of its seeds whose runs are there."""
    return [seed for seed in seeds_of(group) if (seed_folder(group, seed) / RUN_FILE).exists()]


def add_seeds(group: Path, seeds: Iterable[int]) -> None:
    """This comes before their folders are made, so that a stop in between loses none."""
    document = {"seeds": sorted({*seeds_of(group), *seeds})}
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
    for seed in sorted({*seeds_of(folder)} - {*seeds_in(folder)}):
        refuse_lost_run(seed_folder(folder, seed))
        raise UserError(
            f"{seed_folder(folder, seed)} is missing or has no {RUN_FILE}, and a result without "
            f"that seed could mislead; resume {folder} to train it, or name the runs that you mean"
        )
    return sorted(path.parent for path in folder.glob(f"*/{RUN_FILE}"))
