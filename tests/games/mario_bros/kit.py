"""Stages and games set up for a test, in pixels."""

from hypothesis import strategies as st

import jb_env
from jb_env.games.mario_bros import Level
from jb_env.games.mario_bros.bodies import COIN_SPEED, WALK_SPEED
from jb_env.games.mario_bros.state import FIRST_COIN, PX, Status

ID = "JB-MarioBros-v0"
PIPES = ((4, 20, "c"), (4, 99, "c"))
FLOOR = 624


def stage_text(*marks, counts="2 2 600", pipes=PIPES):
    """A stage file with each (row, column, text) written into an empty map."""
    rows = [["-"] * 120 for _ in range(28)]
    for row, column, text in (*pipes, *marks):
        rows[row][column : column + len(text)] = text
    return "\n".join([*("".join(row[:120]) for row in rows), counts])


def stage(*marks, **rest):
    return Level(stage_text(*marks, **rest))


@st.composite
def stages(draw):
    """Any valid stage, however cramped."""
    row, column = st.integers(0, 27), st.sampled_from([0, 119]) | st.integers(0, 119)
    platform = st.integers(1, 120).map(lambda length: "p" * length)
    marks = draw(st.lists(st.tuples(row, column, platform), max_size=20))
    marks += draw(st.lists(st.tuples(row, column, st.sampled_from("12c9")), max_size=8))
    for mark in draw(st.sampled_from(["c", "mc", "bc", "bmc"])):
        marks.append((draw(row), draw(column), mark))
    counts = f"{draw(st.integers(1, 16))} {draw(st.integers(0, 16))} {draw(st.integers(0, 2))}"
    return stage(*marks, counts=counts, pipes=())


class Sitting:
    """A game that runs a tick a step, with its live state as `s`."""

    def __init__(self, *levels, **options):
        options = {"frame_skip": 1, "sticky_actions": 0, **options}
        self.env = jb_env.make(ID, level=list(levels), **options).unwrapped
        self.obs, self.info = self.env.reset(seed=0)
        self.s = self.env._engine.states[0]

    def run(self, ticks=1, action=0):
        """The reward of some ticks with one action."""
        total = 0
        for _ in range(ticks):
            self.obs, reward, self.terminated, self.truncated, self.info = self.env.step(action)
            total += reward
        return total

    def stand(self, x, feet=FLOOR):
        self.s["x"], self.s["y"] = x * PX, (feet - 84) * PX
        self.s["vy"], self.s["on_ground"] = 30, True
        return self

    def put(self, slot, x, feet, heading=1, status=Status.WALKING):
        """Release a body there. Any earlier slot that is still to come counts as dead."""
        s, is_coin = self.s, slot >= FIRST_COIN
        if is_coin:
            s["coins_released"] = max(s["coins_released"], slot - FIRST_COIN + 1)
        else:
            s["released"] = max(s["released"], slot + 1)
        turtles = self.env._engine.level(0)["turtles"]
        height = 40 if is_coin else 48 if slot < turtles else 43
        s["status"][slot], s["body_vy"][slot] = status, 0
        s["killed"] = sum(
            each in (Status.ABSENT, Status.DEAD) for each in s["status"][: s["released"]]
        )
        s["body_x"][slot], s["body_y"][slot] = round(x * PX), (feet - height) * PX
        s["body_vx"][slot] = heading * (COIN_SPEED if is_coin else WALK_SPEED)
        return self

    @property
    def place(self):
        return self.s["x"] / PX, self.s["y"] / PX

    def body(self, slot):
        """x, y and vx."""
        return tuple(self.s[name][slot] / PX for name in ("body_x", "body_y", "body_vx"))

    def status(self, slot):
        return self.s["status"][slot]
