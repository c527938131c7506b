"""Numbers for TensorBoard, written without torch, and only if TensorBoard is installed."""

import importlib.util
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jb_agents.runs.side_jobs import SideJobs


class ScalarLog:
    """Each write opens the file anew, so there is no thread or buffer that could fail later."""

    def __init__(self, folder: Path, jobs: SideJobs) -> None:
        self._folder, self._jobs = folder, jobs
        self._path: Path | None = None

    def begin(self, step: int) -> None:
        """Start a file. TensorBoard then drops what earlier ones hold from this step on."""
        with self._jobs.attempt("write the log for TensorBoard"):
            # A mere folder of that name counts as a package, but as one without an origin.
            if (spec := importlib.util.find_spec("tensorboard")) and spec.origin:
                self._folder.mkdir(exist_ok=True)
                seconds, rest = divmod(time.time_ns(), 10**9)  # It reads files in name order.
                self._path = self._folder / f"events.out.tfevents.{seconds}.{rest:09}"
                self._append(file_version="brain.Event:2")
                self._append(step=step, session_log={"status": "START"})

    def write(self, step: int, numbers: Mapping[str, float]) -> None:
        if self._path:
            with self._jobs.attempt("write the log for TensorBoard"):
                values = [{"tag": tag, "simple_value": number} for tag, number in numbers.items()]
                self._append(step=step, summary={"value": values})

    def _append(self, **fields: Any) -> None:
        path, self._path = self._path, None  # It stays so if TensorBoard is broken.
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        assert path is not None
        self._path = path
        with path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
