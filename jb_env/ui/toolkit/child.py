"""Work in a process of its own, where it cannot hold up the window or a training."""

import contextlib
import multiprocessing
import pickle
import signal
import sys
import types
from collections.abc import Callable
from typing import Any

import cloudpickle


class Child:
    """Runs `work(connection, *arguments)`, which ends once its parent's end of the pipe closes."""

    def __init__(self, work: Callable[..., None], *arguments: Any) -> None:
        context = multiprocessing.get_context("spawn")  # A fork would share the window.
        self.connection, theirs = context.Pipe()
        # The child would run the user's script again, unless that is hidden from it. So a game
        # that the script defines has to travel by value.
        job, main = cloudpickle.dumps((work, arguments)), sys.modules["__main__"]
        self._process = context.Process(target=_run, args=(theirs, job), daemon=True)
        sys.modules["__main__"] = types.ModuleType("__main__")
        try:
            self._process.start()
        finally:
            sys.modules["__main__"] = main
        theirs.close()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def close(self, patience: float | None = 0) -> None:
        """End the process, after waiting up to `patience` seconds for it to end by itself."""
        try:
            self._process.join(patience)
        finally:
            self._process.terminate()
            self._process.join()
            self.connection.close()


def _run(connection: Any, job: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    work, arguments = pickle.loads(job)
    with contextlib.suppress(EOFError, ConnectionError):
        work(connection, *arguments)
