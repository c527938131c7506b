"""Following a training from inside its loop, for the live view and for a video."""

import atexit
import contextlib
import functools
import math
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cloudpickle

from jb_env.core.display.notebook import notebook_shell
from jb_env.kernels.types import Array
from jb_env.ui.toolkit.child import Child
from jb_env.ui.toolkit.painter import Painter
from jb_env.ui.toolkit.screen import Program, Screen
from jb_env.ui.toolkit.window_host import run_in_window
from jb_env.ui.viewer.film import video_painter
from jb_env.ui.viewer.learning import (
    Curve,
    Ending,
    LearningScene,
    News,
    Progress,
    Training,
    film_learning,
    show_learning,
)

_MOST_KEPT = 64  # policies, for the replay of a training
_WINDOW_SECONDS, _CELL_SECONDS = 0.25, 1 / 12  # at least, between two pieces of news
_CELL_SHARE = 0.3  # of the time, at most, goes to drawing


class _InWindow:
    """The view runs in another process, for which the training never waits."""

    _staying: list["_InWindow"] = []

    def __init__(self, training: Training) -> None:
        self._child, self._sender = Child(_show_in_window, training), ThreadPoolExecutor(1)
        self._sending: Future[None] | None = None
        self._next_at = -math.inf
        with contextlib.suppress(EOFError):
            self._child.connection.recv()  # A quick training would be over before it opens.

    @property
    def wants_news(self) -> bool:
        return (not self._sending or self._sending.done()) and time.monotonic() > self._next_at

    def show(self, news: News) -> None:
        # The error of a closed window stays in the future, unread.
        send = self._child.connection.send_bytes
        self._sending = self._sender.submit(send, cloudpickle.dumps(news))
        self._next_at = time.monotonic() + _WINDOW_SECONDS

    def end(self, ending: Ending) -> None:
        """The window stays until the person closes it, while the program goes on."""
        if ending.word != "finished":
            self.close()
            return
        self.show(ending)
        self._sender.shutdown(wait=False)  # It still sends what it has been given.
        for other in [each for each in self._staying if not each._child.is_alive]:
            self._staying.remove(other)
            atexit.unregister(other._wait)
            other.close()
        self._staying.append(self)
        atexit.register(self._wait)

    def _wait(self) -> None:
        with contextlib.suppress(KeyboardInterrupt):
            if self._child.is_alive:
                print("Close the training's window to end.", file=sys.stderr)
            self._child.close(None)

    def close(self) -> None:
        self._child.close()
        self._sender.shutdown(wait=False)


def _show_in_window(connection: Any, training: Training) -> None:
    scene = LearningScene(training)

    def start(screen: Screen) -> Program:
        connection.send("ready")
        return show_learning(
            screen, scene, lambda: connection.recv() if connection.poll() else None
        )

    run_in_window(start)


class _InCell:
    """The view is drawn between the training's updates, and takes input after the last."""

    def __init__(self, training: Training) -> None:
        from jb_env.ui.toolkit.notebook.host import WidgetHost

        self._scene = LearningScene(training)
        self._news: News = None
        self._host = WidgetHost(self._start)
        self._next_at = -math.inf

    def _start(self, screen: Screen) -> Program:
        return show_learning(screen, self._scene, lambda: self._news)

    @property
    def wants_news(self) -> bool:
        return time.monotonic() > self._next_at

    def show(self, news: News) -> None:
        self._news, began = news, time.monotonic()
        self._host.push_frame()
        self._next_at = began + max((time.monotonic() - began) / _CELL_SHARE, _CELL_SECONDS)

    def end(self, ending: Ending) -> None:
        self._news = ending
        self._host.run(self._start)  # An interrupt may have ended the view in the midst of a frame.


class LearningWatcher:
    def __init__(self, training: Training, *, live: bool) -> None:
        self._training = training
        self._history = [Progress("random", [])]
        self._updates, self._keep_every = 0, 1
        self._latest: Callable[[], Progress] | None = None
        self._shown = self._history[0]
        self._view = (_InCell if notebook_shell() else _InWindow)(training) if live else None

    def on_update(self, agent: Callable[[], Any], curve: Curve) -> None:
        self._latest = latest = functools.cache(lambda: Progress(agent(), list(curve)))
        if self._updates % self._keep_every == 0:
            self._history.append(latest())
            if len(self._history) > _MOST_KEPT:
                self._history, self._keep_every = self._history[::2], 2 * self._keep_every
        self._updates += 1
        if self._view and self._view.wants_news:
            self._shown = latest()
            self._view.show(self._shown)

    def finish(self) -> None:
        if self._latest:
            self._history.append(self._latest())
        self._end(Ending(self._history))

    def close(self) -> None:
        """Unless it has finished, the training was interrupted or has failed."""
        last = max(self._history[-1], self._shown, key=lambda each: len(each.curve))
        self._end(Ending([*self._history, last], "stopped"))

    def _end(self, ending: Ending) -> None:
        view, self._view = self._view, None
        if view:
            view.end(ending)

    def frames(self, rate: float, enlarged: bool) -> Iterator[Array]:
        return self.film(video_painter(enlarged=enlarged), rate)

    def film(self, painter: Painter, rate: float, size: int = 14) -> Iterator[Array]:
        return film_learning(self._training, self._history, painter, rate, size)
