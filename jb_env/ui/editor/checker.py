"""Warnings, the route and the hardness, found in another process while the person paints."""

import os
import queue
import threading
from collections.abc import Sequence
from typing import Any

from jb_agents.studies.prepared_level import prepare
from jb_agents.studies.review import review
from jb_env.gamekit.level import BaseLevel, Note
from jb_env.gamekit.tools.analysis import Review
from jb_env.ui.toolkit.child import Child


class Checker:
    def __init__(self) -> None:
        self._child: Child | None = None  # It is started when there is a level to check.
        self._known: Sequence[Note] = ()
        self._found: list[Note] = []
        self.review: Review | None = None  # the latest, which may be of an earlier draft
        self.is_current = False  # whether it is of the level that was asked about last
        self.problem: Note | None = None  # what keeps the draft from being a level
        self.failure = ""  # why there will be no review
        self._asked, self._is_waiting = 0, False
        self._level: BaseLevel | None = None  # the one that was asked about last
        self._is_sent = False

    @property
    def notes(self) -> list[Note]:
        return [*self._known, *self._found]

    def ask(self, level: BaseLevel | Note, known: Sequence[Note] = ()) -> None:
        """`known` are warnings that need no check."""
        self._known = known
        self._asked, self.is_current, self.failure = self._asked + 1, False, ""
        if isinstance(level, Note):
            self.problem, self._found, self.review, self._level = level, [level], None, None
        else:
            self._found = [] if self.problem else self._found
            self.problem, self._level, self._is_sent = None, level, False

    @property
    def is_busy(self) -> bool:
        return not (self.is_current or self.problem or self.failure)

    def poll(self) -> bool:
        """Whether there is news. It never waits: a level is sent once the last has been taken."""
        if not (self._child or self.is_busy):
            return False
        self._child = self._child or Child(_serve)
        connection, has_news = self._child.connection, False
        try:
            while connection.poll():
                self._take(*connection.recv())
                has_news = True
            if self._level and not (self._is_sent or self._is_waiting):
                connection.send((self._asked, self._level))
                self._is_sent = self._is_waiting = True
        except (EOFError, OSError):
            self.close()
            self.failure = "The check has stopped. It starts again with your next change."
            return True
        return has_news

    def _take(self, number: int, answer: list[Note] | Review | str) -> None:
        is_current = number == self._asked
        if isinstance(answer, list):
            self._is_waiting = False
            self._found = answer if is_current else self._found
        elif isinstance(answer, str):
            self.failure = answer if is_current else self.failure
        elif not self.problem:
            self.review, self.is_current, self.failure = answer, is_current, ""
            self._found = answer.notes if is_current else self._found

    def close(self) -> None:
        """End the process. Polling starts another, if there is still something to check."""
        if self._child:
            self._child.close()
        self._child, self._is_sent, self._is_waiting = None, False, False


def _serve(connection: Any) -> None:
    """Warnings are quick and go back at once. Reviews are slow, so only the latest is made."""
    if hasattr(os, "nice"):
        os.nice(10)
    waiting: queue.SimpleQueue[tuple[int, BaseLevel]] = queue.SimpleQueue()
    sending = threading.Lock()

    def answer(number: int, result: object) -> None:
        with sending:
            connection.send((number, result))

    def keep_reviewing() -> None:
        while True:
            number, level = waiting.get()
            if waiting.empty():
                answer(number, _review(level))

    threading.Thread(target=keep_reviewing, daemon=True).start()
    while True:
        number, level = connection.recv()
        answer(number, prepare(level).analyst.notes(level))
        waiting.put((number, level))


def _review(level: BaseLevel) -> Review | str:
    try:
        return review(level, draw=False)
    except Exception as error:  # It is shown, and the next draft gets a new try.
        return f"The check failed: {error}"
