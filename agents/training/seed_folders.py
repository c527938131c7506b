"""A group's folder, which holds a run for each seed. It needs no file of its own."""

from pathlib import Path

from jb_agents.training.run import RUN_FILE


def seed_folder(group: Path, seed: int) -> Path:
    return group / f"seed-{seed}"


def runs_in(folder: Path) -> list[Path]:
    """The runs that lie directly in a folder."""
    return sorted(path.parent for path in folder.glob(f"*/{RUN_FILE}"))
