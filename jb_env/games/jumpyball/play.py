"""JumpyBall, played by hand."""

from collections.abc import Iterator, Mapping

from jb_env.gamekit.game import Game
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.hand_play import Controls, Course, HandPlay, Paint, Scene, Sound
from jb_env.games.jumpyball.physics import TICK_SECONDS
from jb_env.games.jumpyball.render.ghost import draw_ghost, draw_ghost_above
from jb_env.games.jumpyball.render.hud import annotate
from jb_env.games.jumpyball.rules import JUMP, THROTTLE_STRIDE
from jb_env.games.jumpyball.state import THEMES
from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array, PackedLevel, State

_FINISH_PAUSE_FRAMES = 60


@kernel
def _annotate_above(canvas: Array, state: State, level: PackedLevel) -> None:
    annotate(canvas, state, level, True)


class JumpyBallPlay(HandPlay):
    courses = tuple(Course(theme.title(), f"JB-{theme.title()}-v0", {}) for theme in THEMES)
    keys = {
        "left": ("left",),
        "right": ("right",),
        "forward": ("up",),
        "brake": ("down",),
        "jump": ("space",),
    }
    hints = {
        "steer": ("left", "right"),
        "speed up": ("forward",),
        "brake": ("brake",),
        "jump": ("jump",),
    }
    credit = (
        "JumpyBall follows the Pocket PC game of that name, as ported in the repository "
        "Denil222/jumpyball-decomp."
    )
    help = (
        "Reach the end of the track as fast as you can, and leap over the last gap. The ball "
        "never slows down by itself, and all keys work in the air. A fall costs time and takes "
        "you back to a checkpoint."
    )
    ranks_by = "time"
    options = {"patience": None}  # It counts an agent's steps, and a person's are single ticks.
    switches = ("auto_jump",)
    unlocks_in_order = True
    has_ghosts = True
    gauge = ("row", "row")
    opening_seconds = 1

    def action(self, controls: Controls, state: State) -> int:
        steer, throttle = controls.axis("left", "right"), controls.axis("forward", "brake")
        return steer + THROTTLE_STRIDE * throttle + JUMP * ("jump" in controls.pressed)

    def result(self, state: State, seconds: float) -> float | None:
        finished = state["outcome"] == Outcome.CLEARED
        return int(state["ticks"]) * TICK_SECONDS if finished else None

    @classmethod
    def scene(cls, game: Game, height: int, width: int) -> Scene:
        scene = super().scene(game, height, width)
        themes = sorted({int(level.packed["theme"][0]) for level in game.levels})
        colours = sorted({int(THEMES[theme] != "ice") for theme in themes})  # of the ball
        if game.settings["camera"] == "above":
            sizes = [size for colour in colours for size in scene.art[1][colour]]
            return scene._replace(annotate=_annotate_above, ghost=draw_ghost_above, pictures=sizes)
        backdrops, texels, _, balls, _ = scene.art
        by_theme = (texels.reshape(len(THEMES), -1), backdrops)
        pictures = [each[theme] for each in by_theme for theme in themes]
        pictures += [balls[colour] for colour in colours]
        return scene._replace(annotate=annotate, ghost=draw_ghost, pictures=pictures)

    def sounds(self, before: State, after: State) -> Mapping[Sound, object]:
        return {
            "jump": after["vy"] > 0 >= before["vy"],
            "land": after["vy"] == 0 > before["vy"] and not after["falling"],
            "fall": after["falls"] > before["falls"],
        }

    def interlude(self, before: State, after: State, paint: Paint) -> Iterator[Array]:
        if after["outcome"] == Outcome.CLEARED:
            yield from [paint(after)] * _FINISH_PAUSE_FRAMES
