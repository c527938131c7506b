"""A replay as a GIF or an MP4, at the speed of real play."""

import itertools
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
    ffmpeg = require("imageio_ffmpeg", "video")
    frames = _frames(play, _MP4_RATE, seconds, enlarged=True)
    first = next(frames)
    writer = ffmpeg.write_frames(str(path), first.shape[1::-1], fps=_MP4_RATE, macro_block_size=2)
    writer.send(None)
    try:
        for frame in itertools.chain([first], frames):
            writer.send(frame)
    finally:
        writer.close()
