"""Following a level file while its author edits it."""

import contextlib
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.util.errors import LevelWarning, UserError

_LOOK_EVERY = 0.25
_UNTIL_FIXED = 10**6


@contextlib.contextmanager
def telling_warnings(tell: Callable[[str], None]) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LevelWarning)
        yield
    if messages := [str(each.message) for each in caught if each.category is LevelWarning]:
        tell("Warning: " + " ".join(dict.fromkeys(messages)))


class Reloader:
    def __init__(
        self, path: Path, start: Callable[[], Playthrough], tell: Callable[..., None]
    ) -> None:
        self._path, self._start, self._tell = path, start, tell
        self._stamp, self._looked = self._read_stamp(), 0.0
        self._problem = ""

    def _read_stamp(self) -> object:
        try:
            paths = sorted(self._path.iterdir()) if self._path.is_dir() else [self._path]
            return [(path, (status := path.stat()).st_mtime_ns, status.st_size) for path in paths]
        except OSError:
            return None

    def poll(self) -> Playthrough | None:
        """A new game if the file was saved since the last look. A bad file only gives a message."""
        if time.monotonic() - self._looked < _LOOK_EVERY:
            return None
        self._looked, stamp = time.monotonic(), self._read_stamp()
        if stamp == self._stamp:
            return None
        self._stamp, self._problem = stamp, ""
        self._tell(f"Reloaded {self._path.name}")
        try:
            with telling_warnings(self._tell):
                return self._start()
        except UserError as error:
            self._problem = f"{error} (the last good version plays on)"
            self.remind()
            return None

    def remind(self) -> None:
        """Show what is wrong with the file, if anything is, until it is fixed."""
        if self._problem:
            self._tell(self._problem, _UNTIL_FIXED)
