"""Megamania played by hand: the keys, the phases that the env skips, the original's ranking."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from jb_env.gamekit.game import Game
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.text_level import split_lines
from jb_env.gamekit.tools.hand_play import Controls, Course, HandPlay, Paint, Scene, Sound
from jb_env.games.megamania.render.art import Art, make_art
from jb_env.games.megamania.render.draw import BLAST_TICKS, place
from jb_env.games.megamania.render.hud import annotate, text_scale
from jb_env.games.megamania.rules import KILL_SCORE, Action, energy_bonus, remove_shots
from jb_env.games.megamania.state import FULL_ENERGY, PIXEL, SHIP_Y, TICKS_PER_SECOND
from jb_env.graphics.font import write
from jb_env.graphics.paint import colour
from jb_env.graphics.pixels import pack, unpack
from jb_env.kernels.types import Array, State
from jb_env.util.errors import FormatError, brief
from jb_env.util.files import decode

_PHASE_FRAMES = TICKS_PER_SECOND
# Each blast of a dying ship: the frame that it starts in, and its offset in pixels.
_BLASTS = ((0, 0, 0), (8, -30, 12), (14, 30, 6), (22, 0, -22), (30, -8, 10))
_BANNER = colour(255, 236, 130)


class MegamaniaPlay(HandPlay):
    courses = (Course("Megamania", "JB-Megamania-v0", {}),)
    keys = {"left": ("left", "a"), "right": ("right", "d"), "fire": ("space",)}
    hints = {"move": ("left", "right"), "fire": ("fire",)}
    credit = (
        "Megamania follows Marcos Landi and Henry de Avila's clone of Activision's Atari 2600 "
        "game, in the repository mswlandi/megamania."
    )
    help = (
        "Shoot down every enemy before your energy runs out, and dodge their bombs. You have one "
        "shot at a time, and it follows the ship as you move. Energy left over becomes score."
    )
    ranks_by = "score"
    gauge = ("score", "point")
    original_ranking = "highscores.txt"

    @classmethod
    def scene(cls, game: Game, height: int, width: int) -> Scene:
        return super().scene(game, height, width)._replace(annotate=annotate)

    def action(self, controls: Controls, state: State) -> int:
        return controls.axis("left", "right") + Action.FIRE * controls.active("fire")

    def result(self, state: State, seconds: float) -> float:
        return int(state["score"])

    def sounds(self, before: State, after: State) -> Mapping[Sound, object]:
        return {
            "shot": after["shot_flying"] and not before["shot_flying"],
            "hit": after["alive"].sum() < before["alive"].sum(),
            "blast": after["lives"] < before["lives"],
            "stage": after["stage"] > before["stage"],
        }

    def interlude(self, before: State, after: State, paint: Paint) -> Iterator[Array]:
        died = after["lives"] < before["lives"]
        cleared = after["stage"] > before["stage"] or after["outcome"] == Outcome.CLEARED
        if died:
            yield from _dying(before, after, paint)
        elif cleared:
            yield from _clearing(before, paint)
        if (died or cleared or before["steps"] == 0) and after["outcome"] == Outcome.PLAYING:
            yield from _entering(after, paint)

    @classmethod
    def read_original_ranking(cls, data: bytes) -> list[tuple[str, int]]:
        """One score a line. The original keeps no names, and pads its list with zeros."""
        scores = []
        for number, line in enumerate(split_lines(decode(data)), 1):
            if not re.fullmatch(r"\s*[0-9]{0,10}", line):
                raise FormatError(
                    f"line {number}: {brief(line)} is not a score; write one integer on each line"
                )
            scores.append(int(line or 0))
        return [("", score) for score in sorted(scores, reverse=True) if score]


def _still(state: State, **changes: object) -> State:
    """A changed copy of a state, with no shot or bomb in it."""
    copy: State = np.array([state])[0]
    remove_shots(copy)
    for name, value in changes.items():
        copy[name] = value
    return copy


def _entering(state: State, paint: Paint) -> Iterator[Array]:
    """The ship fades in while the energy fills."""
    for frame in range(1, _PHASE_FRAMES + 1):
        filling = _still(state, energy=FULL_ENERGY * frame // _PHASE_FRAMES, last_kill=-1)
        canvas = paint(filling).copy()
        empty = paint(_still(filling, outcome=Outcome.LOST))  # A lost game shows no ship.
        ship = canvas != empty
        share = frame / _PHASE_FRAMES
        canvas[ship] = pack(unpack(canvas[ship]) * share + unpack(empty[ship]) * (1 - share))
        _announce(canvas, f"map {state['stage'] + 1}")
        yield canvas


def _dying(before: State, after: State, paint: Paint) -> Iterator[Array]:
    """The ship bursts where it stood."""
    scene = paint(_still(after, energy=0, outcome=Outcome.LOST, last_kill=-1)).copy()
    blasts = Art(*make_art(*scene.shape)).blasts
    for frame in range(_PHASE_FRAMES):
        canvas = scene.copy()
        for start, right, down in _BLASTS:
            if 0 <= (age := (frame - start) // 4) < len(blasts):
                x, y = int(before["ship_x"]) + right * PIXEL, SHIP_Y + down * PIXEL
                place(canvas, blasts[age], x, y)
        yield canvas


def _clearing(before: State, paint: Paint) -> Iterator[Array]:
    """The last enemy bursts while the energy runs into the score, a full bar in a second."""
    energy, last = int(before["energy"]), int(before["alive"].argmax())
    pace = FULL_ENERGY // _PHASE_FRAMES
    scene = _still(before, alive=0, last_kill=last, last_kill_tick=before["ticks"])
    for frame in range(1, max(-(-energy // pace), BLAST_TICKS) + 1):
        spent = min(frame * pace, energy)
        score = before["score"] + KILL_SCORE + energy_bonus(spent)
        ticks = before["ticks"] + frame
        canvas = paint(_still(scene, energy=energy - spent, score=score, ticks=ticks))
        _announce(canvas, f"cleared! +{energy_bonus(energy)}")
        yield canvas


def _announce(canvas: Array, text: str) -> None:
    height, width = canvas.shape
    write(canvas, text, width // 2, height * 3 // 5, _BANNER, 2 * text_scale(canvas), "centre")
