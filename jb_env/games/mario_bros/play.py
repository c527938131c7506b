"""Mario Bros. played by hand."""

import struct
from collections.abc import Iterator, Mapping

from jb_env.gamekit.game import Game
from jb_env.gamekit.tools.hand_play import Controls, Course, HandPlay, Paint, Scene, Sound
from jb_env.games.mario_bros.render.hud import annotate, stage_banner
from jb_env.games.mario_bros.rules import Action
from jb_env.games.mario_bros.state import FIRST_COIN, HEIGHT, Status
from jb_env.graphics.lettering import text
from jb_env.kernels.types import Array, State
from jb_env.util.errors import FormatError

_FROZEN_TICKS, _LAUNCH_SPEED, _GRAVITY = 51, 600, 40
_CLEARED_TICKS = 60
_RANKING_RECORD = struct.Struct("<14si")
_RANKING_BYTES = 5 * _RANKING_RECORD.size


class MarioBrosPlay(HandPlay):
    courses = (Course("All stages", "JB-MarioBros-v0", {}),)
    keys = {"left": ("left",), "right": ("right",), "jump": ("space", "d", "up")}
    hints = {"walk": ("left", "right"), "jump": ("jump",)}
    credit = (
        "Mario Bros. follows Pedro Scheunemann's remake of Nintendo's 1983 arcade game, in the "
        "repository PedroScheunemann/Mario-Dos."
    )
    help = (
        "Clear each stage of turtles and crabs. Jump into the platform under an enemy to flip "
        "it, then touch it to kick it out. A crab takes two bumps, and the first makes it faster. "
        "The POW block kills every enemy in sight, three times a game. Coins add to your score, "
        "and the sides of the screen are joined."
    )
    ranks_by = "score"
    gauge = ("score", "point")
    prompt_height = 0.46  # below the stage's banner
    original_ranking = "highscores.bin"

    @classmethod
    def scene(cls, game: Game, height: int, width: int) -> Scene:
        return super().scene(game, height, width)._replace(annotate=annotate)

    def action(self, controls: Controls, state: State) -> int:
        return controls.axis("left", "right") + Action.JUMP * controls.active("jump")

    def result(self, state: State, seconds: float) -> float:
        return int(state["score"])

    def sounds(self, before: State, after: State) -> Mapping[Sound, object]:
        died = (after["status"] == Status.DEAD) & (before["status"] != Status.DEAD)
        return {
            "jump": before["on_ground"] and after["vy"] < 0,
            "bump": after["hold"] > before["hold"],
            "hit": died[:FIRST_COIN].any(),
            "coin": died[FIRST_COIN:].any(),
            "blast": after["pow_uses"] < before["pow_uses"],
            "fall": after["lives"] < before["lives"],
            "stage": after["stage"] > before["stage"],
        }

    def interlude(self, before: State, after: State, paint: Paint) -> Iterator[Array]:
        if after["lives"] < before["lives"]:
            return _fall(before, paint)
        if after["stage"] > before["stage"]:
            return _cleared(before, after, paint)
        return iter(())

    @classmethod
    def read_original_ranking(cls, data: bytes) -> list[tuple[str, int]]:
        if len(data) != _RANKING_BYTES:
            raise FormatError(
                f"a Mario Bros. ranking has {_RANKING_BYTES} bytes, and this file has "
                f"{len(data):,}; choose the original's highscores.bin"
            )
        ranking = []
        for field, score in _RANKING_RECORD.iter_unpack(data):
            name, ended, _ = field.partition(b"\0")
            if score <= 0:  # an unused place
                continue
            if not ended:
                raise FormatError("a name in the ranking has no end; restore the file from a copy")
            text = "".join(filter(str.isprintable, name.decode("latin-1")))
            ranking.append((text.strip() or "?", score))
        return ranking


def _fall(state: State, paint: Paint) -> Iterator[Array]:
    """He freezes, is launched up, and drops through everything."""
    state["hurt"], state["hold"], state["flash"] = True, 0, 0
    for _ in range(_FROZEN_TICKS):
        yield paint(state)
    vy = -_LAUNCH_SPEED
    while state["y"] <= HEIGHT:
        state["y"] += vy
        vy += _GRAVITY
        yield paint(state)


def _cleared(state: State, after: State, paint: Paint) -> Iterator[Array]:
    state["score"], state["pow_uses"] = after["score"], after["pow_uses"]
    state["killed"], state["status"] = state["released"], 0
    for _ in range(_CLEARED_TICKS):
        canvas = paint(state)
        stage_banner(canvas, text("clear"))
        yield canvas
