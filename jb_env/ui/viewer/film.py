"""The viewer's pictures as a video. This needs pygame, but no screen."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from jb_env.kernels.types import Array
from jb_env.recording.video import LINGER_SECONDS, check_seconds, write_video
from jb_env.ui.toolkit.painter import SIZE, Painter
from jb_env.ui.viewer.scene import Scene

_SMALL_SIZE = (960, 540)


def video_painter(*, enlarged: bool) -> Painter:
    return Painter.off_screen(SIZE if enlarged else _SMALL_SIZE)


def film_scene(scene: Scene, path: Path, seconds: float | None) -> None:
    seconds = check_seconds(seconds)
    pace = scene.chosen.view.ticks_per_second
    scene.reach(int((seconds or 1e9) * pace))  # The timeline then has its full length at once.

    def frames(rate: float, enlarged: bool) -> Iterator[Array]:
        painter = video_painter(enlarged=enlarged)
        for frame in itertools.count():
            tick = scene.reach(int(frame * pace / rate))
            painter.start(painter.surface)
            scene.draw(painter, painter.area, tick)
            if scene.is_over(tick):
                yield from [painter.rgb()] * max(int(rate * LINGER_SECONDS), 1)
                return
            yield painter.rgb()

    write_video(frames, path, seconds)
