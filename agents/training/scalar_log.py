"""Numbers for TensorBoard, written without torch, and only if TensorBoard is installed."""

import importlib.util
import time
from collections.abc import Mapping
from pathlib import Path


class ScalarLog:
    def __init__(self, folder: Path) -> None:
        self._writer = None
        if importlib.util.find_spec("tensorboard"):
            from tensorboard.summary.writer.event_file_writer import EventFileWriter

            self._writer = EventFileWriter(str(folder), flush_secs=5)

    def write(self, step: int, numbers: Mapping[str, float]) -> None:
        if self._writer:
            from tensorboard.compat.proto.event_pb2 import Event

            values = [{"tag": tag, "simple_value": number} for tag, number in numbers.items()]
            self._writer.add_event(
                Event(wall_time=time.time(), step=step, summary={"value": values})
            )

    def close(self) -> None:
        if self._writer:
            self._writer.close()
