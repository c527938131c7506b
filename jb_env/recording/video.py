"""GIFs and MP4s, at the speed of real play."""

import contextlib
import itertools
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np

from jb_env.core.view import EnvView
from jb_env.graphics.pixels import to_rgb
from jb_env.kernels.types import Array, State
from jb_env.util.errors import UserError, require
from jb_env.util.files import replacing
from jb_env.util.options import real
from jb_env.util.windows_paths import name_problem

# A video's RGB frames from its start: so many a second, and enlarged or at their own size.
Frames: TypeAlias = Callable[[float, bool], Iterator[Array]]

LINGER_SECONDS = 1
_GIF_RATE, _MP4_RATE = 25, 30  # A GIF counts in hundredths of a second.
_H264 = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -c:v libx264 -pix_fmt yuv420p -crf 23 -f mp4"
_PALETTE_FRAMES, _PALETTE_PIXELS = 12, 1_000_000


def check_suffix(path: Path, *others: str) -> None:
    *some, last = suffixes = (".gif", ".mp4", *others)
    if path.suffix.lower() not in suffixes:
        raise UserError(f"{path}: end the name in {', '.join(some)} or {last}")


def check_writable(path: Path) -> None:
    check_suffix(path)
    if path.suffix.lower() == ".mp4":
        require("imageio_ffmpeg", "video")
    if problem := name_problem(path):
        raise UserError(f"{path}: {problem}; choose another name")
    folder = next(each for each in path.resolve().parents if each.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)) or path.is_dir():
        raise UserError(f"{path}: cannot be written; choose another place")


def write_video(frames: Frames, path: Path, seconds: float | None) -> None:
    check_suffix(path)
    with replacing(path) as scratch:
        if path.suffix.lower() == ".gif":
            write_gif(cut(frames, seconds), scratch)
        else:
            _write_mp4(cut(frames, seconds)(_MP4_RATE, True), scratch)


def check_seconds(seconds: float | None) -> float | None:
    return None if seconds is None else float(real(0.1, 1e6).check("seconds", seconds))


def cut(frames: Frames, seconds: float | None) -> Frames:
    if (most := check_seconds(seconds)) is None:
        return frames
    return lambda rate, large: itertools.islice(frames(rate, large), max(int(most * rate), 1))


def game_frames(
    view: EnvView, states: Iterator[State], rate: float, large: bool
) -> Iterator[Array]:
    """The frames of an env that passes through these states, a tick apart."""
    pace, scale, shown = view.ticks_per_second, view.window_scale if large else 1, 0
    for tick, state in enumerate(states):
        if repeats := int(np.ceil((tick + 1) * rate / pace)) - shown:
            yield from [to_rgb(view.paint(0, state, scale))] * repeats
            shown += repeats
    yield from [to_rgb(view.paint(scale=scale))] * int(rate * LINGER_SECONDS)


def write_gif(frames: Frames, file: Path | IO[bytes], rate: float = _GIF_RATE) -> None:
    from PIL import Image

    # One palette for all frames keeps colours from flickering, and the file small.
    samples = list(frames(1, False))
    sheet = np.vstack(samples[:: max(len(samples) // _PALETTE_FRAMES, 1)])
    sheet = sheet[:: max(sheet[..., 0].size // _PALETTE_PIXELS, 1)]
    palette = Image.fromarray(sheet).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    pictures = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames(rate, False)
    )
    next(pictures).save(
        file, "GIF", save_all=True, append_images=pictures, duration=int(1000 / rate), loop=0
    )


def _write_mp4(frames: Iterator[Array], path: Path) -> None:
    """ffmpeg is run here, as imageio-ffmpeg's own writer never looks at its exit status."""
    program = require("imageio_ffmpeg", "video").get_ffmpeg_exe()
    first = next(frames)
    source = f"-f rawvideo -pix_fmt rgb24 -s {first.shape[1]}x{first.shape[0]} -r {_MP4_RATE} -i -"
    command = [program, *f"-y -v error -xerror {source} {_H264}".split(), str(path)]
    with tempfile.TemporaryFile() as log:
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        assert ffmpeg.stdin is not None
        try:
            for frame in itertools.chain([first], frames):
                try:
                    ffmpeg.stdin.write(frame.tobytes())
                except OSError:  # ffmpeg has ended: EPIPE, or EINVAL on Windows.
                    break
        finally:
            with contextlib.suppress(OSError):
                ffmpeg.stdin.close()
            status = ffmpeg.wait()
        if status:
            log.seek(0)
            lines = log.read().decode(errors="replace").strip().splitlines()
            said = "; ".join(dict.fromkeys(lines[:1] + lines[-1:]))  # the cause, and its effect
            cause = signal.strsignal(-status) if status < 0 else said or f"exit status {status}"
            raise OSError(f"ffmpeg failed: {cause}")
