"""Saves, rankings and keys, without a window."""

import json
import subprocess
import sys
import time

import numpy as np
import pytest
from kit import environment, every_kind

from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.hand_play import Controls
from jb_env.ui.arcade.bindings import Bindings
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.arcade.storage import Ranked, Storage
from jb_env.ui.toolkit.keys import Key


def play(playthrough, frames, seed):
    """The state after each frame of random input."""
    rng, controls, states = np.random.default_rng(seed), list(playthrough.hand_play.keys), []
    for frame in range(frames):
        if frame % 10 == 0:
            held = {control for control in controls if rng.random() < 0.4}
        if playthrough.outcome is Outcome.PLAYING:
            playthrough.advance(Controls(held, tuple(sorted(held)) * (frame % 10 == 0)), 0.016)
        states.append(playthrough.env.state)
    return states


@every_kind
def test_a_continued_game_goes_on_tick_for_tick_and_its_replay_agrees(env_id, tmp_path):
    unbroken, storage = Playthrough.new(env_id, {}), Storage("game", tmp_path, pytest.fail)
    play(unbroken, 500 if unbroken.view.game.ticks_per_second else 11, seed=0)
    storage.write("save", unbroken.to_json())
    continued = storage.read("save", Playthrough.from_json)
    continued.hand_play.__dict__ = dict(
        unbroken.hand_play.__dict__
    )  # A cursor is not part of the game.
    assert play(continued, 1000, seed=1) == play(unbroken, 1000, seed=1)
    assert (continued.replay, continued.seconds) == (unbroken.replay, unbroken.seconds)

    env = continued.replay.make_env()
    env.reset(seed=continued.replay.seed, options=continued.replay.reset_options)
    for action in continued.replay.actions:
        env.step(action)
    assert env.unwrapped.state == unbroken.env.state


def test_a_process_killed_during_a_save_leaves_a_whole_one(tmp_path):
    code = (
        "import itertools, pathlib, sys; from jb_env.util.documents import write\n"
        "for n in itertools.count():\n"
        "    write(sys.argv[1], {'n': n, 'body': str(n % 10) * 3_000_000})\n"
        "    print(flush=True)"
    )
    for delay in (0.001, 0.008, 0.015):
        command = [sys.executable, "-c", code, tmp_path / "save.json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment()) as child:
            child.stdout.readline()
            time.sleep(delay)
            child.kill()
        save = json.loads((tmp_path / "save.json").read_text())
        assert save["body"] == str(save["n"] % 10) * 3_000_000


def test_a_save_that_fails_halfway_leaves_the_old_one(tmp_path, monkeypatch):
    storage = Storage("game", tmp_path, pytest.fail)
    storage.write("save", {"n": 1})

    def write_half(path, data):
        path.write_text(data.decode()[:10])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", write_half)
    with pytest.raises(ValueError, match="No space left"):
        storage.write("save", {"n": 2})
    assert storage.read("save", lambda document: document["n"]) == 1
    assert [path.name for path in storage.folder.iterdir()] == ["save.json"]


@pytest.mark.parametrize(("lowest_wins", "sign"), [(False, 1), (True, -1)])
def test_a_result_must_beat_the_fifth_and_goes_above_its_equals(lowest_wins, sign, tmp_path):
    storage = Storage("game", tmp_path, pytest.fail)
    results = zip("abcdefgh", (10, 30, 20, 20, 50, 10, 11, 5), strict=True)
    places = [storage.rank("x", Ranked(n, sign * v), lowest_wins=lowest_wins) for n, v in results]
    assert places == [0, 0, 1, 1, 0, None, 4, None]
    assert "".join(each.name for each in storage.rankings()["x"]) == "ebdcg"


def test_damaged_and_newer_files_are_set_aside_with_a_message(tmp_path):
    messages = []
    storage = Storage("game", tmp_path, messages.append)
    storage.folder.mkdir()
    contents = ["{", '{"format": "jb_env.ranking", "version": 99}']
    for content in contents:
        (storage.folder / "ranking.json").write_text(content)
        assert storage.rank("x", Ranked("a", 1), lowest_wins=False) == 0
    assert [path.read_text() for path in sorted(storage.folder.glob("*aside*"))] == contents
    assert ["cut off" in messages[0], "upgrade jb_env" in messages[1]] == [True, True]


@pytest.mark.parametrize(("ahead", "aside"), [(0, 0), (6, 0), (3, -2)])
def test_from_above_a_ghost_stands_on_its_tile(ahead, aside):
    playthrough = Playthrough.new("JB-Sky-v0", {"camera": "above"})
    state = playthrough.view.state()
    state["y"] = 0
    alone, rival = playthrough.paint(state), state.copy()
    rival["row"], rival["x"] = state["row"] + ahead, state["x"] + aside
    playthrough.ghost = [rival]
    lines, columns = np.nonzero(playthrough.paint(state) != alone)
    # The picture has 16 columns and 20 rows, of which 18 lie ahead. x grows to the left.
    assert 16 * columns.mean() / alone.shape[1] == pytest.approx(8 - aside, abs=0.1)
    assert 20 * lines.mean() / alone.shape[0] == pytest.approx(18 - ahead, abs=0.1)


def test_opposite_keys_cancel_and_a_held_jump_acts_once():
    playthrough = Playthrough.new("JB-Ice-v0", {})
    everything = {"left", "right", "forward", "brake", "jump"}
    assert playthrough.hand_play.action(Controls(everything), None) == 0
    assert playthrough.hand_play.action(Controls({"right", "forward"}, ("jump",)), None) == 14


def test_binding_a_key_that_is_taken_swaps_the_two():
    bindings = Bindings({"left": ["left"], "right": ["right", "d"], "fire": ["space"]}, {})
    bindings.bind("fire", Key(*["left"] * 3))
    bindings.bind("left", Key(*"ddd"))
    assert bindings.keys == {"left": ["d"], "right": ["right"], "fire": ["left"]}
    with pytest.raises(ValueError, match="belongs to the arcade"):
        bindings.bind("fire", Key(*"ppp"))
