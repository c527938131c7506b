"""Which game a level file was meant for."""

from pathlib import Path

from jb_env.gamekit.level_folder import level_files
from jb_env.gamekit.registry import Entry, one_entry_per_game
from jb_env.util.errors import LevelError


def entry_for_level(path: Path) -> Entry:
    """The first id of the game that a level file, or a folder of them, was meant for."""
    if not path.exists():
        raise LevelError(f"{path}: no such file or env id; see `jb-env list` for the ids")
    entries = one_entry_per_game()
    suffixes = tuple(dict.fromkeys(s for entry in entries for s in entry.game.level_type.suffixes))
    for file in level_files(path, suffixes) if path.is_dir() else [path]:
        for entry in entries:
            if entry.game.level_type.resembles(file):
                return entry
    raise LevelError(
        f"{path}: this looks like no game's level; to have it read as one, "
        f"give the id and --level {path}"
    )
