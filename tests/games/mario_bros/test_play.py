"""Playing by hand."""

import struct

import numpy as np
import pytest
from games.mario_bros.kit import FLOOR, Sitting, stage

from jb_env import FormatError
from jb_env.gamekit.tools.hand_play import Controls
from jb_env.games.mario_bros.play import MarioBrosPlay
from jb_env.games.mario_bros.state import PX, Status


@pytest.mark.parametrize(
    ("held", "action"),
    [("", 0), ("left", 1), ("right", 2), ("left right", 0), ("jump", 3), ("right jump", 5)],
)
def test_keys(held, action):
    assert MarioBrosPlay(None).action(Controls(set(held.split())), None) == action


def interlude(game):
    """Each canvas of the interlude after the next tick, with the y that Mario is painted at."""
    before, heights = game.env.state, []
    game.run()

    def paint(state):
        heights.append(state["y"] / PX)
        return np.zeros((350, 600), np.uint32)

    canvases = MarioBrosPlay(None).interlude(before, game.env.state, paint)
    return [canvas.any() for canvas in canvases], heights


def test_a_hit_freezes_him_then_throws_him_off_the_screen():
    _, heights = interlude(Sitting(stage()).stand(400).put(0, 400, FLOOR))
    assert heights[:52] == [540] * 51 + [534]
    assert min(heights) == 540 - 48
    assert heights[-2] <= 700 < heights[-1]


def test_a_cleared_stage_is_announced_and_plain_play_is_not_interrupted():
    game = Sitting(stage(counts="1 0 0"), stage()).stand(400)
    assert interlude(game) == ([], [])
    written, _ = interlude(game.put(0, 400, FLOOR, status=Status.LANDED))
    assert written == [True] * 60


def test_the_original_ranking_is_read_without_its_junk_and_unused_places():
    records = [(b"Ana\0junk", 9000), (b"Jo\xe3o", 810), (b"", 10), (b"-", 0), (b"", 0)]
    data = b"".join(struct.pack("<14si", *record) for record in records)
    assert MarioBrosPlay.read_original_ranking(data) == [("Ana", 9000), ("João", 810), ("?", 10)]


@pytest.mark.parametrize("data", [b"", bytes(89), bytes(91), b"x" * 90])
def test_a_damaged_ranking_is_refused(data):
    with pytest.raises(FormatError, match="ranking"):
        MarioBrosPlay.read_original_ranking(data)
