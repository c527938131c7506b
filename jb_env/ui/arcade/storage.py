"""The player's settings, rankings and saves, in their data folder."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec
import platformdirs

from jb_env.recording.replay import SUFFIX, Replay
from jb_env.util import documents, files
from jb_env.util.errors import FormatError

VERSIONS = {"settings": 1, "ranking": 1, "save": 1}
PLACES = 5
NAME_LENGTH = 20
_T = TypeVar("_T")


Number: TypeAlias = Annotated[float, msgspec.Meta(gt=-1e15, lt=1e15)]


class Ranked(msgspec.Struct):
    name: str
    value: Number


class _Rankings(msgspec.Struct):
    courses: dict[str, list[Ranked]]


class Settings(msgspec.Struct):
    """One game's. Keys and switches that are not listed have their defaults."""

    keys: dict[str, list[str]]
    switches: dict[str, bool]
    finished: list[str]  # titles of the courses that were won
    keys_by_position: bool = False


class Storage:
    """One game's files. Each is read again before it is changed, as another arcade may be open."""

    def __init__(self, game: str, root: Path | None, tell: Callable[[str], None]) -> None:
        self.folder = (root or platformdirs.user_data_path("jb_env", appauthor=False)) / game
        self.levels_folder, self.drafts_folder = self.folder / "levels", self.folder / "drafts"
        self._tell = tell

    def has(self, kind: str) -> bool:
        return (self.folder / f"{kind}.json").exists()

    def read(self, kind: str, parse: Callable[[dict[str, Any]], _T]) -> _T | None:
        """A stored document, parsed. A damaged one is reported and set aside."""
        path = self.folder / f"{kind}.json"
        if not self.has(kind):
            return None
        try:
            with documents.reading(path, kind, VERSIONS[kind]) as document:
                return parse(document)
        except FormatError as error:
            aside = path.rename(files.free_name(path.with_stem(f"{kind}.set-aside"), first=1))
            cause = str(error).removeprefix(f"{path}: ")
            self._tell(f"Your {kind} file could not be read: {cause}. It is kept as {aside}")
            return None

    def write(self, kind: str, content: dict[str, Any]) -> None:
        documents.write(
            self.folder / f"{kind}.json", documents.header(kind, VERSIONS[kind]) | content
        )

    def settings(self) -> Settings:
        return self.read("settings", lambda found: documents.convert(found, Settings)) or Settings(
            {}, {}, []
        )

    def store_settings(self, settings: Settings) -> None:
        self.write("settings", msgspec.structs.asdict(settings))

    def rankings(self) -> dict[str, list[Ranked]]:
        """Each course's top five, best first."""
        return self.read("ranking", lambda found: documents.convert(found, _Rankings).courses) or {}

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
                title: [msgspec.structs.asdict(each) for each in ranking[:PLACES]]
                for title, ranking in rankings.items()
            }
            self.write("ranking", {"courses": courses})
        return place

    def keep_replay(self, replay: Replay) -> Path:
        stem = f"{replay.env_id}-{time.strftime('%Y%m%d-%H%M%S')}"
        path = files.free_name(self.folder / "replays" / f"{stem}{SUFFIX}")
        replay.save(path)
        return path
