"""The files of games that people have sent back, with each game counted once."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

from jb_env.core.settings import check_settings
from jb_env.gamekit.registry import find, names_id
from jb_env.recording.games_file import SUFFIX, Attempt, Visit, files_in, read_games
from jb_env.util.errors import FormatError, UserError
from jb_env.util.files import PathLike


@dataclasses.dataclass
class Inbox:
    visits: dict[Path, Visit]
    left_out: list[dict[str, str]]

    def leave_out(self, path: Path, reason: object) -> None:
        self.left_out.append({"file": str(path), "reason": str(reason).removeprefix(f"{path}: ")})

    def levels_for(self, given: Sequence[object]) -> list[object]:
        """A study's levels, with those that were played in place of a generator's."""
        levels: list[object] = []
        for item in given:
            own = (
                check_settings(find(item), {}) if isinstance(item, str) and names_id(item) else None
            )
            if not (own and own.generated):
                levels.append(item)
                continue
            attempts = (each for visit in self.visits.values() for each in visit.attempts)
            games = (
                check_settings(each.replay.env_id, each.replay.options).game for each in attempts
            )
            played = {game.levels[0] for game in games if type(game) is type(own.game)}
            levels += sorted(played, key=lambda level: (len(level.name), level.name)) or [item]
        return levels

    def by_person(self) -> Iterator[tuple[Path, str, list[Attempt]]]:
        """Each file with its player's name, and the games that no earlier file has.

        A page saves all the games that its browser has kept, so the earlier of two files is the
        smaller. That also gives each game to its player where a class shares a computer.
        """
        first_in: dict[str, Path] = {}
        names: dict[Path, str] = {}
        for path, visit in sorted(self.visits.items(), key=lambda pair: len(pair[1].attempts)):
            earlier = [first_in[each.id] for each in visit.attempts if each.id in first_in]
            new = {each.id: each for each in visit.attempts if each.id not in first_in}
            if not new:
                self.leave_out(path, f"it is a duplicate: its games are already in {earlier[-1]}")
                continue
            first_in |= dict.fromkeys(new, path)
            # Two people may have one name. Their files have no game in common.
            hers = (
                each for each in earlier if self.visits[each].name.lower() == visit.name.lower()
            )
            others = (f"{visit.name} ({number})" for number in range(2, len(names) + 2))
            free = (name for name in (visit.name, *others) if name not in names.values())
            names[path] = next((names[each] for each in hers), None) or next(free)
            yield path, names[path], list(new.values())


def read_inbox(given: PathLike | Sequence[PathLike]) -> Inbox:
    inbox, paths = Inbox({}, []), files_in(given)
    if not paths:
        raise UserError(f"{given}: there is no file here; put the {SUFFIX} files of a page in it")
    # Of a file and its copy, such as "Ada (1)", the shorter name is the original.
    for path in sorted(paths, key=lambda path: (len(path.name), path)):
        try:
            inbox.visits[path] = read_games(path)
        except FormatError as error:
            inbox.leave_out(path, error)
    return inbox
