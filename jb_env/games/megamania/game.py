"""Megamania as the engine sees it."""

from jb_env.gamekit.game import Expert, Game, Kernels
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.analysis import Analyst
from jb_env.gamekit.tools.editing import Editing
from jb_env.gamekit.tools.hand_play import HandPlay
from jb_env.gamekit.tools.inspection import Inspector
from jb_env.games.megamania.generate import MegamaniaGenerator
from jb_env.games.megamania.level import Level
from jb_env.games.megamania.observe import INFO, PARTS, observe, report
from jb_env.games.megamania.render.art import make_art
from jb_env.games.megamania.render.draw import draw
from jb_env.games.megamania.render.hud import annotate, as_text
from jb_env.games.megamania.rules import (
    CLEAR_REWARD,
    DEATH_REWARD,
    KILL_REWARD,
    Action,
    act,
    begin,
    tick,
)
from jb_env.games.megamania.state import (
    FULL_ENERGY,
    LAYOUT,
    LIFE_TICKS,
    LIVES,
    TICKS_PER_SECOND,
)
from jb_env.kernels.types import Array, PackedLevel, State
from jb_env.util.errors import FormatError


class Megamania(Game):
    name = "megamania"
    title = "Megamania"
    layout = LAYOUT
    level_type = Level
    generator_type = MegamaniaGenerator
    kernels = Kernels(begin, act, observe, report, draw, tick=tick)
    info = INFO
    rewards = {
        "The ship shoots down an enemy.": f"{KILL_REWARD:g}",
        "The ship loses a life.": f"{DEATH_REWARD:g}",
        "A map is cleared.": f"{CLEAR_REWARD:g} x max(0, 1 - ticks on the map / {FULL_ENERGY})",
    }
    ticks_per_second = TICKS_PER_SECOND
    levels_form_run = True

    parts = PARTS
    action_names = tuple(action.name.lower().replace("_", " + ") for action in Action)
    frame_size = (300, 400)

    def art(self, height: int, width: int) -> tuple[Array, ...]:
        return make_art(height, width)

    def annotate(self, canvas: Array, state: State, level: PackedLevel) -> None:
        annotate(canvas, state)

    def as_text(self, state: State, level: PackedLevel) -> str:
        return as_text(state, level)

    def expert(self) -> Expert:
        from jb_env.games.megamania.expert import choose_actions

        return choose_actions

    @classmethod
    def hand_play(cls) -> type[HandPlay]:
        from jb_env.games.megamania.play import MegamaniaPlay

        return MegamaniaPlay

    @classmethod
    def analyst(cls) -> type[Analyst[Level]]:
        from jb_env.games.megamania.analysis.analyst import MegamaniaAnalyst

        return MegamaniaAnalyst

    @classmethod
    def inspector(cls) -> type[Inspector]:
        from jb_env.games.megamania.inspection import MegamaniaInspector

        return MegamaniaInspector

    @classmethod
    def editing(cls) -> type[Editing]:
        from jb_env.games.megamania.edit import MegamaniaEditing

        return MegamaniaEditing

    def check_state(self, state: State, level: PackedLevel) -> None:
        if state["alive"][level["enemies"] :].any() or state["last_kill"] >= level["enemies"]:
            raise FormatError("the state is impossible: it has an enemy that its map does not")
        if state["outcome"] != Outcome.PLAYING:
            return
        if state["lives"] == 0 or not state["alive"].any():
            raise FormatError("the state is impossible: play goes on without a life or an enemy")
        if state["ticks"] > (LIVES - state["lives"]) * LIFE_TICKS + FULL_ENERGY - state["energy"]:
            raise FormatError("the state is impossible: its map has outlasted the energy used")
