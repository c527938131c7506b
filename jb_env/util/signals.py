"""Holding back Ctrl-C and its kin over work that must not be cut short."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator

# Ctrl-C, a scheduler's or `docker stop`'s SIGTERM, a closed terminal, and Ctrl-Break on Windows.
_NAMES = "SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"
STOP_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]


@contextlib.contextmanager
def defer_signals(patience: float = math.inf) -> Iterator[list[int]]:
    """Stop signals are collected in the list, and the first is delivered at the end.

    One that comes more than `patience` seconds after the first raises KeyboardInterrupt at once.
    """
    received: list[int] = []
    deadline = math.inf

    def collect(number: int, _: object) -> None:
        nonlocal deadline
        received.append(number)
        deadline = min(deadline, time.monotonic() + patience)
        if time.monotonic() > deadline:
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    handled = [n for n in STOP_SIGNALS if signal.getsignal(n) not in (signal.SIG_IGN, None)]
    before = {number: signal.signal(number, collect) for number in handled if is_main}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
