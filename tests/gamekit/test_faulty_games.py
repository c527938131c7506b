"""A fault in a user's kernel is named, whenever it comes and whichever tool plays the game."""

import runpy
import signal
import sys
import threading
import time
import types
from pathlib import Path

import numpy as np
import pytest
from edited_maze import edited

import jb_agents
import jb_env
from jb_env.cli import main
from jb_env.gamekit import kernel
from jb_env.games.jumpyball.game import JumpyBall
from jb_env.testing import check_game

TRACK = Path(__file__).with_name("faulty_track.py")
INDEX = "the kernel {} uses an index that is out of bounds"
MESSAGES = {
    "WRITE": INDEX.format("act") + r' \(faulty_track.py, line \d+: s\["marks"\]\[s\["at"\]\] = 1',
    "WRITE_BEFORE": INDEX.format("act"),
    "HELPER": INDEX.format("mark"),
    "NAN_REWARD": "Track's kernel act returns NaN",
    "NO_REWARD": "must return a finite reward on every path",
    "OUTCOME": "act sets an outcome that does not exist",
    "DIVIDE": "the kernel act fails: integer division by zero",
    "LOOP": r"the kernel act has a loop that does not end within 10,000,000 rounds \(faulty",
    "LONG_OBS": INDEX.format("observe") + ".*parts must be as large",
    "SHORT_OBS": "observe leaves a number of `out` unwritten.* all 20 numbers",
    "INFINITE_OBS": "observe .* writes NaN or an infinity",
    "MASK": "mask allows no action",
}


@pytest.fixture
def fault(tmp_path, monkeypatch):
    """Gives the option that chooses a fault of Track-v0."""
    monkeypatch.chdir(tmp_path)
    faults = runpy.run_path(str(TRACK))["Fault"]
    return lambda name: {"fault": faults[name].value}


def walk(envs, steps=30):
    envs.reset(seed=0)
    return [envs.step(np.ones(envs.num_envs, int)) for _ in range(steps)][-1]


@pytest.mark.slow
def test_without_a_fault_the_track_is_sound(fault):
    check_game("Track-v0", steps=20)
    envs = jb_env.make_vec("Track-v0", 3)
    assert walk(envs)[4]["is_success"].all()
    assert envs.state["marks"].all()


@pytest.mark.parametrize("name", MESSAGES)
def test_a_late_fault_is_named(name, fault):
    envs = jb_env.make_vec("Track-v0", 3, **fault(name))
    walk(envs, 29)
    streams = envs.state["rng"]
    with pytest.raises(ValueError, match=MESSAGES[name]):
        envs.step(np.ones(3, int))
    assert np.array_equal(envs.state["rng"], streams)


@pytest.mark.parametrize("name", ["WRITE", "NAN_REWARD", "OUTCOME", "BOUNDS"])
def test_check_game_gets_further_than_random_play(name, fault):
    with pytest.raises(AssertionError, match=MESSAGES.get(name, "marks is impossible")):
        check_game("Track-v0", **fault(name))


def test_the_checks_stay_after_check_game_has_passed(fault):
    check_game("Track-v0", steps=2, **fault("WRITE"))
    with pytest.raises(IndexError, match=MESSAGES["WRITE"]):
        walk(jb_env.make_vec("Track-v0", 4, num_threads=2, **fault("WRITE")))


def test_a_single_env_and_evaluate_name_it_too(fault):
    with pytest.raises(ValueError, match=MESSAGES["OUTCOME"]):
        jb_agents.evaluate(lambda obs: 1, jb_env.make("Track-v0", **fault("OUTCOME")), episodes=1)


def test_train_names_it_in_one_line(fault, capsys):
    option = f"fault={fault('NAN_REWARD')['fault']}"
    assert main(["train", "Track-v0", "--steps", "100000", "-O", option]) == 2
    error = capsys.readouterr().err.splitlines()[-1]
    assert error.startswith("error: " + MESSAGES["NAN_REWARD"])


def test_an_episode_cannot_end_as_it_begins(fault):
    with pytest.raises(ValueError, match="begin sets the outcome"):
        jb_env.make("Track-v0", **fault("BEGIN")).reset()


def test_faults_of_draw_are_named(fault):
    with pytest.raises(ValueError, match="draw does not paint every pixel"):
        jb_env.make("Track-v0", obs_type="pixels", **fault("DRAW")).reset()
    with pytest.raises(IndexError, match=INDEX.format("draw")):
        walk(jb_env.make_vec("Track-v0", 1, obs_type="pixels", screen_size=16))


@pytest.mark.skipif(sys.platform == "win32", reason="It has no pthread_kill.")
def test_ctrl_c_ends_a_loop_that_is_too_slow_to_be_noticed(fault):
    envs = jb_env.make_vec("Track-v0", 1, **fault("SLOW_LOOP"))
    walk(envs, 29)

    def press():
        while not envs._engine.states["noise"].any():
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        envs.step(np.ones(1, int))


def test_a_game_that_never_ends_fails_check_game():
    edited('s["outcome"] = Outcome.CLEARED', "pass", ", max_episode_steps=100", "")
    with pytest.raises(AssertionError, match="has not ended an episode after 20,000 steps"):
        check_game("Maze-v0", steps=2)


def test_a_reward_is_one_number():
    edited('-config["bump_penalty"]', "0.0, False", "down / (HEIGHT - 1)", "1.0, False")
    with pytest.raises(ValueError, match="act returns NaN, an infinity or no number"):
        walk(jb_env.make_vec("Maze-v0"), 1)


def test_an_action_that_act_does_not_know_is_named():
    edited('"right")', '"right", "wait")')
    env = jb_env.make("Maze-v0")
    env.reset(seed=0)
    with pytest.raises(IndexError, match=INDEX.format("act") + ".*action_names"):
        env.step(4)


def test_a_helper_that_is_redefined_in_another_cell_takes_effect():
    cell = edited()
    assert jb_env.make("Maze-v0").reset(seed=0)[0].any()
    exec("@kernel\ndef is_open(s, row, column):\n    return False", cell)
    assert not jb_env.make("Maze-v0").reset(seed=0)[0].any()


def test_an_array_of_the_state_takes_only_an_array_of_its_shape():
    @kernel
    def fill(s, numbers):
        s["doors"] = numbers

    states = np.zeros(1, [("doors", "i8", (3,))])
    fill(states[0], np.arange(3))
    with pytest.raises(ValueError, match="fill combines arrays of different shapes"):
        fill(states[0], np.arange(1))
    assert states["doors"].tolist() == [[0, 1, 2]]


@pytest.mark.slow
def test_our_kernels_are_checked_inside_a_users_subclass():
    class Blinkered(JumpyBall):
        def __init__(self, options, levels):
            super().__init__(options, levels)
            self.parts = self.parts[-1:]

    jb_env.register("Blinkered-v0", game=Blinkered, base="JB-Ice-v0")
    with pytest.raises(IndexError):
        jb_env.make("Blinkered-v0").reset()


@kernel
def spoils_a_number(s, level, config):
    if s["steps"] > 5:
        s["furthest"] = np.nan
    return 0.0


@pytest.mark.slow
def test_our_observation_of_a_state_that_a_subclass_has_spoiled_is_refused():
    class Spoiled(JumpyBall):
        kernels = JumpyBall.kernels._replace(tick=spoils_a_number)

    jb_env.register("Spoiled-v0", game=Spoiled, base="JB-Ice-v0")
    walk(envs := jb_env.make_vec("Spoiled-v0"), 3)
    with pytest.raises(ValueError, match=MESSAGES["INFINITE_OBS"]):
        walk(envs, 9)


helpers = types.ModuleType("helpers")
helpers.poke = jb_env.kernels.jit.kernel(lambda numbers: numbers[len(numbers)])


@kernel
def through_a_module(numbers):
    return helpers.poke(numbers)


@kernel
def recursive(numbers):
    return 0 if numbers[0] else recursive(numbers)


@kernel
def calls_recursive(numbers):
    return recursive(numbers)


@kernel
def flat(numbers):
    numbers.flat[9] = 1


@kernel
def reshapes(numbers):
    return numbers.reshape(3, 3)[2, 2]


@kernel
def adds(numbers):
    numbers += numbers[:0]


@kernel
def retries(numbers):
    for _ in range(2**60):
        if numbers[0]:
            break


@kernel
def counts(numbers):
    for _ in range(2**60):
        numbers[0] += 1


@kernel
def misspelled(numbers):
    return numbres[0]  # noqa: F821


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (through_a_module, "out of bounds"),
        (recursive, "recursive calls itself"),
        (calls_recursive, "recursive calls itself"),
        (flat, "flat uses .flat"),
        (reshapes, "reshapes fails in .* do the shapes and sizes fit"),
        (adds, "adds combines arrays of different shapes"),
        (counts, "counts has a loop that does not end"),
        (retries, "retries has a loop that does not end"),
        (misspelled, r"^the kernel misspelled cannot be compiled: .*'numbres' is not defined.*\)$"),
    ],
)
def test_a_kernel_that_python_calls_is_checked_too(function, message):
    with pytest.raises(ValueError, match=message):
        function(np.zeros(2))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('s["row"] += down', 'config["bump_penalty"] += 1', "act writes to the config"),
        ('s["row"] += down', 's["stage"] += 1', "act writes to stage, a field of the engine's"),
        ('s["row"] += down', 's["rwo"] += down', "act cannot be compiled: .*rwo.*line 33"),
        ("    return down / (HEIGHT - 1)", "", "finite reward"),
    ],
)
def test_make_says_in_one_line_what_is_wrong_with_a_kernel(old, new, message):
    edited(old, new)
    with pytest.raises(ValueError, match=message) as caught:
        walk(jb_env.make_vec("Maze-v0", 50))
    assert "\n" not in str(caught.value)
