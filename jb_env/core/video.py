"""A replay as a GIF or an MP4, at the speed of real play."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from jb_env.core.art import to_rgb
from jb_env.core.errors import UserError, require
from jb_env.core.files import replacing
from jb_env.core.jit import Array
from jb_env.core.options import real
from jb_env.core.render import paint, window_scale
from jb_env.core.replay import Replay, every_tick

SUFFIXES = (".gif", ".mp4")
_GIF_RATE, _MP4_RATE = 25, 30  # A GIF counts in hundredths of a second.
_LINGER_SECONDS = 1
_PALETTE_SAMPLES = 12


def write_video(replay: Replay, path: Path, seconds: float | None) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"{path}: end the name in .gif, .mp4 or .replay")
    if seconds is not None:
        real(0.1, 1e6).check("seconds", seconds)
    with replacing(path) as scratch:
        if path.suffix.lower() == ".gif":
            _write_gif(replay, scratch, seconds)
        else:
            _write_mp4(replay, scratch, seconds)


def _frames(
    replay: Replay, rate: float, seconds: float | None, *, enlarged: bool = False
) -> Iterator[Array]:
    def whole() -> Iterator[Array]:
        batch, states = every_tick(replay)
        pace, scale, shown = batch.ticks_per_second, window_scale(batch) if enlarged else 1, 0
        for tick, state in enumerate(states):
            if repeats := int(np.ceil((tick + 1) * rate / pace)) - shown:
                yield from [to_rgb(paint(batch, 0, state, scale))] * repeats
                shown += repeats
        yield from [to_rgb(paint(batch, scale=scale))] * int(rate * _LINGER_SECONDS)

    return itertools.islice(whole(), None if seconds is None else int(seconds * rate))


def _write_gif(replay: Replay, path: Path, seconds: float | None) -> None:
    # One palette for all frames keeps colours from flickering, and the file small.
    samples = list(_frames(replay, 1, seconds and max(seconds, 1)))
    sheet = np.vstack(samples[:: max(len(samples) // _PALETTE_SAMPLES, 1)])
    palette = Image.fromarray(sheet).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    pictures = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in _frames(replay, _GIF_RATE, seconds)
    )
    next(pictures).save(
        path, "GIF", save_all=True, append_images=pictures, duration=1000 // _GIF_RATE, loop=0
    )


def _write_mp4(replay: Replay, path: Path, seconds: float | None) -> None:
    ffmpeg = require("imageio_ffmpeg", "video")
    frames = _frames(replay, _MP4_RATE, seconds, enlarged=True)
    first = next(frames)
    writer = ffmpeg.write_frames(str(path), first.shape[1::-1], fps=_MP4_RATE, macro_block_size=2)
    writer.send(None)
    try:
        for frame in itertools.chain([first], frames):
            writer.send(frame)
    finally:
        writer.close()
