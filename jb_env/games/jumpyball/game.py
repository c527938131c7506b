"""JumpyBall as the engine sees it."""

from collections.abc import Mapping, Sequence
from typing import Any

from jb_env.gamekit.analysis import Analyst
from jb_env.gamekit.game import Expert, Game, Kernels, Symmetry
from jb_env.gamekit.hand_play import HandPlay
from jb_env.gamekit.level import BaseLevel
from jb_env.games.jumpyball.generate import OPTIONS, level_in_style, make_style
from jb_env.games.jumpyball.generator.compose import generate
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.observe import INFO, PARTS, observe, report, symmetry
from jb_env.games.jumpyball.render.art import make_art
from jb_env.games.jumpyball.render.draw import draw
from jb_env.games.jumpyball.render.hud import annotate, as_text
from jb_env.games.jumpyball.rules import (
    TICK_SECONDS,
    Steer,
    Throttle,
    act,
    begin,
    drop_on,
    finish_row,
    tick,
)
from jb_env.games.jumpyball.state import COLUMNS, CONFIG_FIELDS, LAYOUT, MAX_ROWS
from jb_env.kernels.jit import Array, Record
from jb_env.util.errors import FormatError
from jb_env.util.options import FLAG, Option, or_none, real, whole

_ACTION_NAMES = tuple(
    " + ".join([key.name.lower() for key in (steer, throttle) if key] + jump) or "nothing"
    for jump in ([], ["jump"])
    for throttle in Throttle
    for steer in Steer
)


class JumpyBall(Game):
    name = "jumpyball"
    title = "JumpyBall"
    layout = LAYOUT
    level_type = Level
    kernels = Kernels(begin, act, report, observe, draw, tick=tick, generate=generate)
    options = (
        Option("auto_jump", True, FLAG, "a ball that rolls off an edge jumps by itself"),
        Option("lives", None, or_none(whole(1, 10**9)), "falls that end the episode"),
        Option("fall_penalty", 1.0, real(0, 1e6), "reward lost as a fall begins"),
        Option("time_penalty", 0.1, real(0, 1e6), "reward lost per second"),
    )
    generator_options = OPTIONS
    config_fields = CONFIG_FIELDS
    info = INFO
    rewards = {
        "touching track beyond the furthest row so far": "100 x rows gained / finish row",
        "each second": "-`time_penalty`",
        "a fall": "-`fall_penalty`",
    }
    ticks_per_second = 1 / TICK_SECONDS
    start_option = "start_row"

    parts = PARTS
    action_names = _ACTION_NAMES
    frame_size = (320, 240)

    def config(self) -> Mapping[str, Any]:
        return {**super().config(), "lives": self.settings["lives"] or 0}

    def art(self, height: int, width: int) -> tuple[Array, ...]:
        return make_art(height, width)

    def annotate(self, canvas: Array, state: Record, level: Record) -> None:
        annotate(canvas, state, level)

    def as_text(self, state: Record, level: Record) -> str:
        return as_text(state, level)

    def expert(self) -> Expert:
        from jb_env.games.jumpyball.expert import Planner

        return Planner()

    @classmethod
    def hand_play(cls) -> type[HandPlay]:
        from jb_env.games.jumpyball.play import JumpyBallPlay

        return JumpyBallPlay

    @classmethod
    def analyst(cls) -> Analyst[Level]:
        from jb_env.games.jumpyball.analysis.analyst import JumpyBallAnalyst

        return JumpyBallAnalyst()

    @classmethod
    def generator_style(cls, **options: Any) -> Array:
        return make_style(**options)

    @classmethod
    def generated_level(cls, seed: int, difficulty: float, style: Array) -> Level:
        return level_in_style(seed, difficulty, style)

    def symmetry(self) -> Symmetry:
        return symmetry()

    def check_state(self, state: Record, level: Record) -> None:
        if max(state["row"], state["furthest"]) > finish_row(level) + 3:
            raise FormatError("the state is impossible: the ball is beyond its level's finish")
        if state["vy"] == 0 and state["y"] > 0:
            raise FormatError("the state is impossible: the ball hangs in the air")

    def check_start(self, value: Any, levels: Sequence[BaseLevel]) -> Any:
        rows = min((int(level.packed["rows"][0]) for level in levels), default=MAX_ROWS)
        return whole(0, rows - 1).check("start_row", value)

    def start_at(self, state: Record, level: Record, value: Any) -> None:
        """Drop the ball on the nearest row with track, in the middle of its widest piece."""
        rows = level["track"].nonzero()[0]
        row = int(rows[abs(rows - value).argmin()])
        if value > 0 and row > 0:
            marks = f"{level['track'][row]:0{COLUMNS}b}"[::-1]
            widest = max(marks.split("0"), key=len)
            drop_on(state, row, marks.index(widest) + len(widest) // 2)
            state["furthest"] = state["row"]
