"""A group's folder, which holds a run for each seed. It needs no file of its own."""

from pathlib import Path

from jb_agents.runs.run import RUN_FILE, SEED_RUNS


def seed_folder(group: Path, seed: int) -> Path:
    return group / f"seed-{seed}"


def seeds_in(group: Path) -> list[int]:
    """The seeds for which `train` has made a run in this folder."""
    names = (path.parent.name.removeprefix("seed-") for path in group.glob(SEED_RUNS))
    return sorted(int(name) for name in names if name.isdecimal() and name == str(int(name)))


def runs_in(folder: Path) -> list[Path]:
    """The runs that lie directly in a folder, whatever their names."""
    return sorted(path.parent for path in folder.glob(f"*/{RUN_FILE}"))
