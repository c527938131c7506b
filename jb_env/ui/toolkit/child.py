"""Work in a process of its own, where it cannot hold up the window or a training."""

import contextlib
import multiprocessing
import signal
from collections.abc import Callable
from typing import Any


class Child:
    """Runs `work(connection, *arguments)`, which ends once its parent's end of the pipe closes."""

    def __init__(self, work: Callable[..., None], *arguments: Any) -> None:
        context = multiprocessing.get_context("spawn")  # A fork would share the window.
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=_run, args=(work, theirs, *arguments), daemon=True)
        self._process.start()
        theirs.close()

    def close(self, patience: float = 0) -> None:
        """End the process, after waiting up to `patience` seconds for it to end by itself."""
        self._process.join(patience)
        self._process.terminate()
        self._process.join()
        self.connection.close()


def _run(work: Callable[..., None], *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    with contextlib.suppress(EOFError, ConnectionError):
        work(*arguments)
