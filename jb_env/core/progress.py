"""The progress bar. It goes to stderr, which leaves stdout to the results."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Protocol

from rich import progress
from rich.console import Console


class Report(Protocol):
    def __call__(self, done: int, note: str = "", /) -> None: ...


@contextlib.contextmanager
def progress_bar(title: str, total: int, *, shown: bool = True) -> Iterator[Report]:
    console = Console(stderr=True)
    if shown and not (console.is_terminal or console.is_jupyter):
        yield _in_lines(title, total)
        return
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=console,
        disable=not shown,
        refresh_per_second=4,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(title, total=total, note="")

        def report(done: int, note: str = "", /) -> None:
            bar.update(task, completed=min(done, total), note=note)

        yield report


def _in_lines(title: str, total: int) -> Report:
    """For a log file: a line at each tenth."""
    told: set[int] = set()

    def report(done: int, note: str = "", /) -> None:
        if (tenth := 10 * min(done, total) // total) not in told:
            told.add(tenth)
            print(f"{title}: {10 * tenth}% {note}".rstrip(), file=sys.stderr, flush=True)

    return report
