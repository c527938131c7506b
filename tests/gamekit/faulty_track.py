"""A game with a choice of faults, each of which waits at the end of a track.

Any step back loses, so random play gets there once in a billion episodes.
"""

import math
from enum import IntEnum

import numba

import jb_env
from jb_env.gamekit import Field, Game, Kernels, Layout, Option, Outcome, Part, int_range, kernel

END, SIZE = 30, 20
Fault = IntEnum(
    "Fault",
    "NONE WRITE WRITE_BEFORE HELPER NAN_REWARD NO_REWARD OUTCOME DIVIDE LOOP SLOW_LOOP "
    "LONG_OBS SHORT_OBS INFINITE_OBS MASK BOUNDS DRAW BEGIN",
    start=0,
)


@numba.njit
def mark(marks, at):
    marks[at] = 1


@kernel
def dawdle(s):
    for _ in range(20_000):
        s["noise"] = math.cos(s["noise"])
    return s["noise"] < 2


@kernel
def begin(s, level, config):
    if config["fault"] == Fault.BEGIN:
        s["outcome"] = Outcome.LOST


@kernel
def act(s, level, config, action):
    if action == 0:
        s["outcome"] = Outcome.LOST
        return 0.0
    s["marks"][s["at"] - END] = 1  # A negative index counts from the end, as in Python.
    s["at"] += 1
    fault = config["fault"] * (s["at"] == END)
    if s["at"] == END and fault != Fault.MASK:
        s["outcome"] = 7 if fault == Fault.OUTCOME else Outcome.CLEARED.value
    if fault == Fault.WRITE:
        s["marks"][s["at"]] = 1
    if fault == Fault.WRITE_BEFORE:
        s["marks"][-1 - s["at"]] = 1
    if fault == Fault.HELPER:
        mark(s["marks"], s["at"])
    s["marks"][0] += fault == Fault.BOUNDS
    if fault == Fault.DIVIDE:
        return float(s["at"] // (END - s["at"]))
    while fault == Fault.LOOP or (fault == Fault.SLOW_LOOP and dawdle(s)):
        s["marks"][0] = 0
    if fault != Fault.NO_REWARD:
        return math.nan if fault == Fault.NAN_REWARD else 1.0
    return None


@kernel
def observe(s, level, config, out):
    fault = config["fault"] * (s["at"] == END)
    for at in range(SIZE + (fault == Fault.LONG_OBS) - (fault == Fault.SHORT_OBS)):
        out[at] = s["at"] / END
    if fault == Fault.INFINITE_OBS:
        out[3] = 1.0 / (END - s["at"])


@kernel
def mask(s, level, config, out):
    out[:] = s["at"] < END


@kernel
def draw(s, level, config, art, canvas):
    canvas[config["fault"] == Fault.DRAW :] = 0
    canvas[0, s["at"]] = 255


class Track(Game):
    name = "track"
    layout = Layout(
        Field("at", "i8", 0, END),
        Field("noise", "f8", -1, 1),
        Field("marks", "i8", 0, 1, shape=(END,)),
    )
    parts = (Part("way", (SIZE,), 0, 1),)
    action_names = ("back", "on")
    kernels = Kernels(begin, act, observe, draw=draw, mask=mask)
    frame_size = (40, 40)
    options = (Option("fault", 0, int_range(0, max(Fault)), "What goes wrong."),)
    config_fields = (("fault", "i8"),)


jb_env.register("Track-v0", game=Track, max_episode_steps=100)
