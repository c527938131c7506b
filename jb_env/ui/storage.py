"""The player's settings, rankings and saves, in their data folder."""

import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import platformdirs

from jb_env.core import files
from jb_env.core.errors import FormatError
from jb_env.core.replay import SUFFIX, Replay

VERSIONS = {"settings": 1, "ranking": 1, "save": 1}
PLACES = 5
NAME_LENGTH = 20
_T = TypeVar("_T")


class Ranked(NamedTuple):
    name: str
    value: float


class Settings(NamedTuple):
    """One game's. Keys and switches that are not listed have their defaults."""

    keys: dict[str, list[str]]
    switches: dict[str, bool]
    finished: list[str]  # titles of the courses that were won


class Storage:
    """One game's files. Each is read again before it is changed, as another arcade may be open."""

    def __init__(self, game: str, root: Path | None, tell: Callable[[str], None]) -> None:
        self.folder = (root or platformdirs.user_data_path("jb_env", appauthor=False)) / game
        self._tell = tell

    def has(self, kind: str) -> bool:
        return (self.folder / f"{kind}.json").exists()

    def read(self, kind: str, parse: Callable[[dict[str, Any]], _T]) -> _T | None:
        """A stored document, parsed. A damaged one is reported and set aside."""
        path = self.folder / f"{kind}.json"
        if not self.has(kind):
            return None
        try:
            with files.reading(path, kind, VERSIONS[kind]) as document:
                return parse(document)
        except FormatError as error:
            names = (path.with_name(f"{kind}.set-aside-{n}.json") for n in itertools.count(1))
            aside = path.rename(next(name for name in names if not name.exists()))
            cause = str(error).removeprefix(f"{path}: ")
            self._tell(f"Your {kind} file could not be read: {cause}. It is kept as {aside}")
            return None

    def write(self, kind: str, content: dict[str, Any]) -> None:
        files.write_json(self.folder / f"{kind}.json", files.header(kind, VERSIONS[kind]) | content)

    def settings(self) -> Settings:
        return self.read("settings", _parse_settings) or Settings({}, {}, [])

    def store_settings(self, settings: Settings) -> None:
        self.write("settings", settings._asdict())

    def rankings(self) -> dict[str, list[Ranked]]:
        """Each course's top five, best first."""
        return self.read("ranking", _parse_rankings) or {}

    def place_for(self, course: str, value: float, *, lowest_wins: bool) -> int | None:
        """Where a result would go, from 0: above equal ones, but it must beat the last place."""
        sign = -1 if lowest_wins else 1
        values = [sign * each.value for each in self.rankings().get(course, [])]
        if len(values) >= PLACES and sign * value <= values[PLACES - 1]:
            return None
        return sum(other > sign * value for other in values)

    def rank(self, course: str, result: Ranked, *, lowest_wins: bool) -> int | None:
        place = self.place_for(course, result.value, lowest_wins=lowest_wins)
        if place is not None:
            rankings = self.rankings()
            rankings.setdefault(course, []).insert(place, result)
            courses = {
                title: [each._asdict() for each in ranking[:PLACES]]
                for title, ranking in rankings.items()
            }
            self.write("ranking", {"courses": courses})
        return place

    def keep_replay(self, replay: Replay) -> Path:
        stem = f"{replay.env_id}-{time.strftime('%Y%m%d-%H%M%S')}"
        names = (f"{stem}{f'-{n}' if n else ''}{SUFFIX}" for n in itertools.count())
        path = next(path for name in names if not (path := self.folder / "replays" / name).exists())
        replay.save(path)
        return path


def finite(document: object, key: str) -> float:
    value: float = files.entry(document, key, int | float)
    if not -1e15 < value < 1e15:
        raise FormatError(f"the entry {key!r} is damaged")
    return value


def _parse_settings(document: dict[str, Any]) -> Settings:
    keys, switches = files.entry(document, "keys", dict), files.entry(document, "switches", dict)
    finished = files.entry(document, "finished", list)
    names = [name for control in keys for name in files.entry(keys, control, list)]
    if not all(isinstance(name, str) for name in names + finished):
        raise FormatError("keys and courses must be named by text")
    return Settings(keys, {name: files.entry(switches, name, bool) for name in switches}, finished)


def _parse_rankings(document: dict[str, Any]) -> dict[str, list[Ranked]]:
    courses = files.entry(document, "courses", dict)
    return {
        title: [
            Ranked(files.entry(each, "name", str), finite(each, "value"))
            for each in files.entry(courses, title, list)
        ]
        for title in courses
    }
