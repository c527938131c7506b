"""Asking work in other threads to stop, as Ctrl-C reaches only the main thread."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

_T = TypeVar("_T")
_request: ContextVar[threading.Event | None] = ContextVar("request", default=None)


class CancelledError(Exception):
    """Nobody waits for this work any more."""


def until(request: threading.Event, work: Callable[[], _T]) -> _T:
    """Do some work, whose calls of `stop_if_cancelled` raise once the request is set."""
    token = _request.set(request)
    try:
        stop_if_cancelled()
        return work()
    finally:
        _request.reset(token)


def stop_if_cancelled() -> None:
    if (request := _request.get()) and request.is_set():
        raise CancelledError
