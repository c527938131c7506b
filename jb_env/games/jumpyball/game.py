"""JumpyBall as the engine sees it."""

from collections.abc import Mapping, Sequence
from typing import Any

from jb_env.gamekit.game import Draw, Expert, Game, Kernels, Symmetry
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.tools.analysis import Analyst
from jb_env.gamekit.tools.editing import Editing
from jb_env.gamekit.tools.hand_play import HandPlay
from jb_env.gamekit.tools.inspection import Inspector
from jb_env.games.jumpyball.generate import JumpyBallGenerator
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.observe import INFO, make_parts, observe, report, symmetry
from jb_env.games.jumpyball.physics import PHYSICS_OPTIONS, TICK_SECONDS, Physics
from jb_env.games.jumpyball.render.above import draw_above, make_art_above
from jb_env.games.jumpyball.render.art import make_art
from jb_env.games.jumpyball.render.draw import draw
from jb_env.games.jumpyball.render.hud import annotate, as_text
from jb_env.games.jumpyball.rules import Steer, Throttle, act, begin, drop_on, finish_row, tick
from jb_env.games.jumpyball.state import COLUMNS, CONFIG_FIELDS, LAYOUT, MAX_ROWS
from jb_env.kernels.types import Array, PackedLevel, State
from jb_env.util.errors import FormatError
from jb_env.util.options import FLAG, Option, int_range, one_of, or_none, real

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
    generator_type = JumpyBallGenerator
    kernels = Kernels(begin, act, observe, report, draw, tick=tick)
    options = (
        Option("auto_jump", True, FLAG, "Whether a ball that rolls off an edge jumps by itself."),
        Option(
            "lives",
            None,
            or_none(int_range(1, 10**9)),
            "The episode ends after this many falls. With None, falls never end it.",
        ),
        Option(
            "fall_penalty", 1.0, real(0, 1e6), "The reward that is subtracted when a fall begins."
        ),
        Option(
            "time_penalty",
            0.1,
            real(0, 1e6),
            "The reward that is subtracted for each second of game time.",
        ),
        *PHYSICS_OPTIONS,
        Option(
            "patience",
            None,
            or_none(int_range(1, 10**7)),
            "The episode is lost after this many steps without reaching a new row.",
        ),
        Option(
            "practice",
            None,
            or_none(int_range(1, MAX_ROWS)),
            "For training. Half of the episodes start on a random tile, and a ball that falls or "
            "is stuck tries again at once, from a random tile up to this many rows back. That "
            "counts as a fall but costs no life, and the rows pay again. In a fifth of the tries, "
            "the grid shows a furthest row that lies ahead, as it does after a real fall.",
        ),
        Option(
            "landing_hint",
            True,
            FLAG,
            "Whether the grid observation predicts where and when the ball will land.",
        ),
        Option(
            "visible_every",
            1,
            int_range(1, 10**6),
            "With a value of n, the agent sees the track only on every nth step.",
        ),
        Option(
            "camera",
            "behind",
            one_of("behind", "above"),
            "The point of view of pixel observations and rendered frames.",
        ),
    )
    interface_options = ("landing_hint", "visible_every", "camera")
    config_fields = CONFIG_FIELDS
    info = INFO
    rewards = {
        "The ball touches track beyond its furthest row.": "100 x rows gained / finish row",
        "One second of game time passes.": "-`time_penalty`",
        "The ball falls, or `patience` runs out.": "-`fall_penalty`",
    }
    highest_return = 100.0
    ticks_per_second = 1 / TICK_SECONDS
    start_option = "start_row"

    action_names = _ACTION_NAMES
    frame_size = (320, 240)

    def __init__(self, options: Mapping[str, Any], levels: Sequence[BaseLevel]) -> None:
        super().__init__(options, levels)
        self.physics = Physics.of(options)
        self.parts = make_parts(self.physics)
        self._is_above = options["camera"] == "above"

    @classmethod
    def unused_options(cls, options: Mapping[str, Any]) -> dict[str, str]:
        unused = {}
        if options.get("obs_type") == "pixels":
            unused["landing_hint"] = "applies to grid observations only; leave it out with pixels"
        if options.get("practice"):
            unused["lives"] = "has no effect with practice, which loses no life; leave one out"
        return unused

    def config(self) -> Mapping[str, Any]:
        settings = self.settings
        return {
            **super().config(),
            **self.physics.config(),
            "lives": 0 if settings["practice"] else settings["lives"] or 0,
            "patience_ticks": (settings["patience"] or 0) * settings["frame_skip"],
            "practice": settings["practice"] or 0,
            "stuck_ticks": round(self.physics.seconds_until_stuck() / TICK_SECONDS),
        }

    def art(self, height: int, width: int) -> tuple[Array, ...]:
        return (make_art_above if self._is_above else make_art)(height, width)

    def draw_kernel(self) -> Draw:
        return draw_above if self._is_above else super().draw_kernel()

    def annotate(self, canvas: Array, state: State, level: PackedLevel) -> None:
        annotate(canvas, state, level, is_above=self._is_above)

    def as_text(self, state: State, level: PackedLevel) -> str:
        return as_text(state, level)

    def expert(self) -> Expert:
        from jb_env.games.jumpyball.expert import Planner

        return Planner()

    @classmethod
    def hand_play(cls) -> type[HandPlay]:
        from jb_env.games.jumpyball.play import JumpyBallPlay

        return JumpyBallPlay

    @classmethod
    def analyst(cls) -> type[Analyst[Level]]:
        from jb_env.games.jumpyball.analysis.analyst import JumpyBallAnalyst

        return JumpyBallAnalyst

    @classmethod
    def inspector(cls) -> type[Inspector]:
        from jb_env.games.jumpyball.inspection import JumpyBallInspector

        return JumpyBallInspector

    @classmethod
    def editing(cls) -> type[Editing]:
        from jb_env.games.jumpyball.edit import JumpyBallEditing

        return JumpyBallEditing

    def symmetry(self) -> Symmetry:
        return symmetry()

    def check_state(self, state: State, level: PackedLevel) -> None:
        limits = self.physics.limits()
        if (
            state["y"] > limits.height
            or abs(state["vx"]) > limits.side_speed
            or -state["vy"] > limits.fall_speed
            or abs(state["vz"]) > limits.speed
        ):
            raise FormatError(
                "the state is impossible: the ball is too high or too fast for this env's "
                "gravity, steering and thrust"
            )
        if (
            max(state["row"], state["furthest"])
            > finish_row(level) + 1 + limits.speed * TICK_SECONDS
        ):
            raise FormatError("the state is impossible: the ball is beyond its level's finish")
        if state["vy"] == 0 and state["y"] > 0:
            raise FormatError("the state is impossible: the ball hangs in the air")

    def check_start(self, value: Any, levels: Sequence[BaseLevel]) -> Any:
        rows = min((int(level.packed["rows"][0]) for level in levels), default=MAX_ROWS)
        return int_range(0, rows - 1).check("start_row", value)

    def start_at(self, state: State, level: PackedLevel, value: Any) -> None:
        """Drop the ball on the nearest row with track, in the middle of its widest piece."""
        rows = level["track"].nonzero()[0]
        row = int(rows[abs(rows - value).argmin()])
        if value > 0 and row > 0:
            marks = f"{level['track'][row]:0{COLUMNS}b}"[::-1]
            widest = max(marks.split("0"), key=len)
            drop_on(state, row, marks.index(widest) + len(widest) // 2)
            state["furthest"] = state["row"]
