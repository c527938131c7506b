"""Sound effects, synthesised from a few notes each. Only the arcade plays them."""

import contextlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from jb_env.gamekit.tools.hand_play import Sound
from jb_env.kernels.types import Array
from jb_env.ui.toolkit.sdl import pygame

RATE = 44_100
_VOLUME = 0.16
_FADE_IN = 0.003  # seconds; a sudden start would click

# Each effect's voice, and its notes as (first pitch, last pitch, seconds). Pitches are in hertz.
_EFFECTS: dict[Sound, tuple[str, list[tuple[float, float, float]]]] = {
    "count": ("bell", [(440, 440, 0.14)]),
    "go": ("bell", [(880, 880, 0.35)]),
    "jump": ("reed", [(230, 540, 0.13)]),
    "land": ("bell", [(150, 70, 0.08)]),
    "fall": ("bell", [(760, 110, 0.7)]),
    "shot": ("reed", [(1300, 320, 0.11)]),
    "bump": ("reed", [(190, 110, 0.09)]),
    "hit": ("noise", [(2600, 700, 0.16)]),
    "blast": ("noise", [(1100, 130, 0.6)]),
    "coin": ("bell", [(1175, 1175, 0.05), (1480, 1480, 0.05), (1760, 1760, 0.16)]),
    "click": ("bell", [(720, 560, 0.05)]),
    "stage": ("reed", [(392, 392, 0.09), (587, 587, 0.09), (784, 784, 0.22)]),
    "win": ("reed", [*((pitch, pitch, 0.1) for pitch in (440, 587, 554, 740)), (880, 880, 0.45)]),
    "lose": ("reed", [(330, 330, 0.18), (277, 277, 0.18), (220, 196, 0.5)]),
}


def synthesise(sound: Sound) -> Array:
    """An effect's samples: one channel of int16."""
    voice, notes = _EFFECTS[sound]
    wave = np.concatenate([_note(voice, *note) for note in notes])
    return np.asarray(wave * _VOLUME * np.iinfo(np.int16).max, np.int16)


def _note(voice: str, first: float, last: float, seconds: float) -> Array:
    times = np.arange(int(seconds * RATE)) / RATE
    turns = np.cumsum(np.geomspace(first, last, len(times))) / RATE
    if voice == "noise":  # A new random level at each turn, so the pitch sets how harsh it is.
        wave = np.random.default_rng(0).uniform(-1, 1, int(turns[-1]) + 1)[turns.astype(int)]
    else:
        overtones = (1, 3, 5) if voice == "reed" else (1, 2)
        wave = sum(np.sin(2 * np.pi * n * turns) / n for n in overtones) / 1.3
    return np.asarray(wave * np.minimum(times / _FADE_IN, 1) * (1 - times / seconds) ** 1.5)


class Speaker:
    """Opens the audio device with its first sound, and stays silent if there is none."""

    def __init__(self, *, muted: bool) -> None:
        self.muted = muted
        self._sounds: dict[Sound, Any] | None = None

    def play(self, sounds: Iterable[Sound]) -> None:
        for sound in () if self.muted else sounds:
            if loaded := self._load().get(sound):
                loaded.play()

    def _load(self) -> dict[Sound, Any]:
        if self._sounds is None:
            self._sounds = {}
            with contextlib.suppress(pygame.error):
                pygame.mixer.init(RATE, -16, 1, 512, allowedchanges=0)
                self._sounds = {s: pygame.mixer.Sound(buffer=synthesise(s).data) for s in _EFFECTS}
        return self._sounds

    def close(self) -> None:
        if self._sounds:
            pygame.mixer.quit()
        self._sounds = None
