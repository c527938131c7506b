"""Mario Bros. as the engine sees it."""

import numpy as np

from jb_env.gamekit.game import Expert, Game, Kernels, Symmetry
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.analysis import Analyst
from jb_env.gamekit.tools.editing import Editing
from jb_env.gamekit.tools.hand_play import HandPlay
from jb_env.gamekit.tools.inspection import Inspector
from jb_env.games.mario_bros.generate import MarioBrosGenerator
from jb_env.games.mario_bros.level import Level
from jb_env.games.mario_bros.observe import INFO, PARTS, observe, report
from jb_env.games.mario_bros.render.art import make_art
from jb_env.games.mario_bros.render.draw import draw
from jb_env.games.mario_bros.render.hud import annotate, as_text
from jb_env.games.mario_bros.rules import Action, act, begin, tick
from jb_env.games.mario_bros.state import (
    CONFIG_FIELDS,
    FIRST_COIN,
    LAYOUT,
    TICKS_PER_SECOND,
    Status,
)
from jb_env.games.mario_bros.symmetry import symmetry
from jb_env.kernels.types import Array, PackedLevel, State
from jb_env.util.errors import FormatError
from jb_env.util.options import Option, real


class MarioBros(Game):
    name = "mario_bros"
    title = "Mario Bros."
    layout = LAYOUT
    level_type = Level
    generator_type = MarioBrosGenerator
    kernels = Kernels(begin, act, observe, report, draw, tick=tick)
    options = (
        # At 1, hopping about for coins until the time limit pays better than clearing a stage.
        Option("coin_reward", 0.1, real(0, 1e6), "The reward for collecting a coin."),
        Option(
            "bump_reward", 0.0125, real(0, 1e6), "The reward for angering or flipping an enemy."
        ),
        Option("clear_reward", 2.0, real(0, 1e6), "The reward for clearing a stage."),
        Option(
            "hit_penalty",
            1.0,
            real(0, 1e6),
            "The reward that is subtracted when Mario loses a life.",
        ),
    )
    config_fields = CONFIG_FIELDS
    info = INFO
    rewards = {
        "A kick or the POW block kills an enemy.": "1",
        "Mario collects a coin.": "`coin_reward`",
        "A bump angers or flips an enemy.": "`bump_reward`",
        "Mario clears a stage.": "`clear_reward`",
        "An enemy hits Mario.": "-`hit_penalty`",
    }
    ticks_per_second = TICKS_PER_SECOND
    levels_form_run = True
    has_time_limit = True

    parts = PARTS
    action_names = tuple(action.name.lower().replace("_", " + ") for action in Action)
    frame_size = (350, 600)

    def art(self, height: int, width: int) -> tuple[Array, ...]:
        return make_art(height, width)

    def annotate(self, canvas: Array, state: State, level: PackedLevel) -> None:
        annotate(canvas, state, level)

    def as_text(self, state: State, level: PackedLevel) -> str:
        return as_text(state, level)

    def expert(self) -> Expert:
        from jb_env.games.mario_bros.expert.planner import Planner

        return Planner()

    @classmethod
    def hand_play(cls) -> type[HandPlay]:
        from jb_env.games.mario_bros.play import MarioBrosPlay

        return MarioBrosPlay

    @classmethod
    def analyst(cls) -> type[Analyst[Level]]:
        from jb_env.games.mario_bros.analysis.analyst import MarioBrosAnalyst

        return MarioBrosAnalyst

    @classmethod
    def inspector(cls) -> type[Inspector]:
        from jb_env.games.mario_bros.inspection import MarioBrosInspector

        return MarioBrosInspector

    @classmethod
    def editing(cls) -> type[Editing]:
        from jb_env.games.mario_bros.edit import MarioBrosEditing

        return MarioBrosEditing

    def symmetry(self) -> Symmetry:
        return symmetry()

    def check_state(self, state: State, level: PackedLevel) -> None:
        status, released = state["status"], state["released"]
        if (
            released > level["enemies"]
            or status[released:FIRST_COIN].any()
            or status[FIRST_COIN + state["coins_released"] :].any()
        ):
            raise FormatError("the state is impossible: it has more bodies than were released")
        if state["killed"] != np.isin(status[:released], (Status.ABSENT, Status.DEAD)).sum():
            raise FormatError("the state is impossible: its count of dead enemies is wrong")
        if (state["lives"] == 0) != (state["outcome"] == Outcome.LOST):
            raise FormatError(
                "the state is impossible: its outcome does not match its number of lives"
            )
