import numpy as np
import pytest
from games.megamania.kit import GAME, Bench
from hypothesis import given, settings
from hypothesis import strategies as st

import jb_env
from jb_env.gamekit.tools.hand_play import Controls

PLAY = GAME.hand_play()(GAME)


@pytest.mark.parametrize(
    ("held", "action"),
    [("", 0), ("left", 1), ("right", 2), ("left right", 0), ("fire", 3), ("left fire", 4),
     ("right fire", 5), ("left right fire", 3)],
)  # fmt: skip
def test_keys_become_actions(held, action):
    assert PLAY.action(Controls(held=set(held.split())), Bench().s) == action


def test_a_tap_between_frames_fires():
    assert PLAY.action(Controls(pressed=("fire",)), Bench().s) == 3


def test_a_lost_game_is_ranked_too():
    game = Bench()
    game.s["score"], game.s["lives"] = 140, 1
    game.put_bomb(400, 440)
    game.run()
    assert PLAY.result(game.s, 9.0) == 140


def interlude(game, steps=1):
    """The frames that follow the next tick, and the states that they were painted from."""
    game.s["steps"] = steps
    before, painted = np.array([game.s])[0], []
    game.run()
    stored = before.tobytes(), game.s.tobytes()

    def paint(state):
        painted.append(state)
        return game.draw(75, 100, state)

    frames = list(PLAY.interlude(before, game.s, paint))
    assert (before.tobytes(), game.s.tobytes()) == stored
    return frames, painted


def test_an_ordinary_tick_has_no_interlude():
    assert interlude(Bench())[0] == []


def test_the_ship_fades_in_at_the_start_while_the_energy_fills():
    frames, painted = interlude(Bench(), steps=0)
    hull = [frame[57, 50] & 255 for frame in frames]
    assert len(frames) == 60
    assert hull == sorted(hull)
    assert hull[0] < 40 < 150 < hull[-1]
    assert [state["energy"] for state in painted[::2]] == list(range(40, 2401, 40))


@pytest.mark.parametrize(("lives", "count"), [(3, 120), (1, 60)])
def test_dying_takes_a_second_and_entering_another(lives, count):
    game = Bench()
    game.s["lives"] = lives
    game.put_bomb(400, 440)
    frames, _ = interlude(game)
    assert len(frames) == count
    assert (frames[5] != frames[59]).any()


@pytest.mark.parametrize(("energy", "count"), [(2400, 60), (1201, 31), (0, 18)])
def test_clearing_counts_the_energy_into_the_score(energy, count):
    game = Bench([(400, 100)])
    game.s["energy"] = energy
    game.put_shot(400, 110)
    frames, painted = interlude(game)
    assert len(frames) == count
    assert (painted[-1]["energy"], painted[-1]["score"]) == (0, game.s["score"])


@pytest.mark.parametrize(
    "data",
    [
        b"900\r\n80\r\n7\r\n0\r\n0\r\n",
        b"900\n80\n7",
        b" 7\n\n900 \n80\n",
        "900\n80\n7".encode("utf-16"),
    ],
)
def test_the_originals_ranking_loads(data):
    assert PLAY.read_original_ranking(data) == [("", 900), ("", 80), ("", 7)]


@pytest.mark.parametrize("line", [b"ann 5", b"-3", b"1.5", b"9" * 5000, b"\xff"], ids=list("abcde"))
def test_a_damaged_ranking_names_its_line(line):
    with pytest.raises(jb_env.FormatError, match="line 2"):
        PLAY.read_original_ranking(b"900\n" + line)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.binary() | st.text("019 \r\n").map(str.encode))
def test_any_ranking_file_gives_scores_or_a_format_error(data):
    try:
        scores = [score for _, score in PLAY.read_original_ranking(data)]
    except jb_env.FormatError:
        return
    assert scores == sorted(scores, reverse=True)
    assert all(scores)
