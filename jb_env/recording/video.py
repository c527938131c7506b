"""A replay as a GIF or an MP4, at the speed of real play."""

import contextlib
import itertools
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np

from jb_env.core.view import EnvView
from jb_env.graphics.pixels import to_rgb
from jb_env.kernels.jit import Array, Record
from jb_env.util.errors import UserError, require
from jb_env.util.files import replacing
from jb_env.util.options import real

# Plays an episode from its start: a view of its env, and the state at each tick.
Playback: TypeAlias = Callable[[], tuple[EnvView, Iterator[Record]]]

_GIF_RATE, _MP4_RATE = 25, 30  # A GIF counts in hundredths of a second.
_H264 = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -c:v libx264 -pix_fmt yuv420p -crf 23 -f mp4"
_LINGER_SECONDS = 1
_PALETTE_SAMPLES = 12


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".gif", ".mp4", ".replay"):
        raise UserError(f"{path}: end the name in .gif, .mp4 or .replay")


def write_video(play: Playback, path: Path, seconds: float | None) -> None:
    check_suffix(path)
    if seconds is not None:
        real(0.1, 1e6).check("seconds", seconds)
    with replacing(path) as scratch:
        if path.suffix.lower() == ".gif":
            _write_gif(play, scratch, seconds)
        else:
            _write_mp4(play, scratch, seconds)


def _frames(
    play: Playback, rate: float, seconds: float | None, *, enlarged: bool = False
) -> Iterator[Array]:
    def whole() -> Iterator[Array]:
        view, states = play()
        pace, scale, shown = view.ticks_per_second, view.window_scale if enlarged else 1, 0
        for tick, state in enumerate(states):
            if repeats := int(np.ceil((tick + 1) * rate / pace)) - shown:
                yield from [to_rgb(view.paint(0, state, scale))] * repeats
                shown += repeats
        yield from [to_rgb(view.paint(scale=scale))] * int(rate * _LINGER_SECONDS)

    return itertools.islice(whole(), None if seconds is None else int(seconds * rate))


def _write_gif(play: Playback, path: Path, seconds: float | None) -> None:
    from PIL import Image

    # One palette for all frames keeps colours from flickering, and the file small.
    samples = list(_frames(play, 1, seconds and max(seconds, 1)))
    sheet = np.vstack(samples[:: max(len(samples) // _PALETTE_SAMPLES, 1)])
    palette = Image.fromarray(sheet).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    pictures = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in _frames(play, _GIF_RATE, seconds)
    )
    next(pictures).save(
        path, "GIF", save_all=True, append_images=pictures, duration=1000 // _GIF_RATE, loop=0
    )


def _write_mp4(play: Playback, path: Path, seconds: float | None) -> None:
    """ffmpeg is run here, as imageio-ffmpeg's own writer never looks at its exit status."""
    program = require("imageio_ffmpeg", "video").get_ffmpeg_exe()
    frames = _frames(play, _MP4_RATE, seconds, enlarged=True)
    first = next(frames)
    source = f"-f rawvideo -pix_fmt rgb24 -s {first.shape[1]}x{first.shape[0]} -r {_MP4_RATE} -i -"
    command = [program, *f"-y -v error -xerror {source} {_H264}".split(), str(path)]
    with tempfile.TemporaryFile() as log:
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        assert ffmpeg.stdin is not None
        try:
            with contextlib.suppress(BrokenPipeError), ffmpeg.stdin as pipe:
                for frame in itertools.chain([first], frames):
                    pipe.write(frame.tobytes())
        finally:
            status = ffmpeg.wait()
        if status:
            log.seek(0)
            said = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            cause = signal.strsignal(-status) if status < 0 else said or f"exit status {status}"
            raise OSError(f"ffmpeg failed: {cause}")
