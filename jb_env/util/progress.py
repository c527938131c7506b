"""The progress bar. It goes to stderr, which leaves stdout to the results."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Protocol

from rich import progress
from rich.console import Console

from jb_env.util.errors import printable


class Report(Protocol):
    def __call__(self, done: int, note: str = "", /) -> None: ...


@contextlib.contextmanager
def progress_bar(
    title: str, total: int, *, shown: bool = True, logged: bool = True
) -> Iterator[Report]:
    """A live bar. If it is `logged`, each tenth also gets a line, which a log file keeps."""
    title = printable(title)
    # A notebook's kernel claims to be a terminal, but cannot erase a line.
    is_terminal = False if "ipykernel.zmqshell" in sys.modules else None
    console = Console(stderr=True, quiet=not shown, force_jupyter=False, force_terminal=is_terminal)
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=console,
        transient=True,
        disable=not (shown and (logged or console.is_terminal)),
        refresh_per_second=4,
        redirect_stdout=False,
    ) as bar:
        task, printed = bar.add_task(title, total=total, note=""), set()

        def report(done: int, note: str = "", /) -> None:
            bar.update(task, completed=min(done, total), note=note)
            if logged and (tenth := 10 * min(done, total) // total) not in printed:
                printed.add(tenth)
                bar.console.out(f"{title}: {10 * tenth}% {note}".rstrip(), highlight=False)

        yield report
