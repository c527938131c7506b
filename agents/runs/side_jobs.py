"""Work beside a training, such as a log or a copy, whose failure must not end the training."""

import contextlib
import warnings
from collections.abc import Iterator

from jb_env.util.errors import GameError


def warn(message: str) -> None:
    """A warning, which is shown and not raised even where warnings count as errors."""
    try:
        warnings.warn(message, stacklevel=3)
    except UserWarning as warning:
        warnings.showwarning(warning, UserWarning, __file__, 0)


def cause_of(error: BaseException) -> str:
    """The system's own words, also where one of our errors has taken their place."""
    inner: BaseException | None = error
    while inner and not (isinstance(inner, OSError) and inner.strerror):
        inner = inner.__context__
    return str(inner.strerror) if isinstance(inner, OSError) else str(error) or repr(error)


class SideJobs:
    def __init__(self) -> None:
        self._warned: set[str] = set()

    @contextlib.contextmanager
    def attempt(self, job: str) -> Iterator[None]:
        """Any error in the block becomes a warning, once for each job, such as "write a.csv"."""
        try:
            yield
        except GameError:  # The training plays the same faulty game.
            raise
        except Exception as error:
            if job not in self._warned:
                self._warned.add(job)
                with contextlib.suppress(OSError):  # The terminal may be gone too.
                    warn(f"could not {job} ({cause_of(error)}); the training is not affected")
