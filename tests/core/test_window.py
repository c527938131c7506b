import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest
from kit import environment, run_python

import jb_env
from jb_env.core.display import window
from jb_env.core.view import view_of
from jb_env.graphics.pixels import to_rgb

pygame = window.load_pygame()


@pytest.fixture
def env():
    env = jb_env.make("JB-Ice-v0", render_mode="human", sticky_actions=0)
    env.reset(seed=0)
    yield env
    env.close()


def test_the_window_shows_every_tick_at_the_games_pace(env, monkeypatch):
    shown = []
    monkeypatch.setattr(window.Window, "show", lambda _, canvas, rate: shown.append((canvas, rate)))
    env.step(4)
    ticking = jb_env.make("JB-Ice-v0", frame_skip=1, sticky_actions=0).unwrapped
    ticking.reset(seed=0)
    assert [rate for _, rate in shown] == [62.5] * 4
    for canvas, _ in shown:
        ticking.step(4)
        assert np.array_equal(to_rgb(canvas), to_rgb(view_of(ticking).paint(scale=2)))


def test_frames_are_due_a_period_apart_and_a_stall_is_forgiven(env, monkeypatch):
    now, pane = [1000.0], env.unwrapped._renderer.window
    monkeypatch.setattr(window.time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(window.time, "sleep", lambda seconds: now.append(now.pop() + seconds))
    for stall in (0, 60):
        now[0] += stall
        pane._metronome._due = min(pane._metronome._due, now[0] - 1)
        start = now[0]
        for _ in range(11):
            now[0] += 0.003
            pane.flip(62.5)
        assert now[0] - start == pytest.approx(0.163)


def test_closing_the_window_is_honoured_and_the_env_steps_on(env):
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    env.step(0)
    env.step(0)
    assert not pygame.display.get_init()
    assert env.unwrapped.state["steps"] == 2


def test_an_env_with_a_window_pickles_and_outlives_anothers_window(env):
    twin = pickle.loads(pickle.dumps(env))
    twin.step(0)
    twin.close()
    env.step(0)
    assert pygame.surfarray.array3d(pygame.display.get_surface()).std() > 10
    env.close()
    assert not pygame.display.get_init()


def test_sigterm_ends_a_process_with_a_window():
    code = (
        "import jb_env; env = jb_env.make('JB-Ice-v0', render_mode='human'); env.reset()\n"
        "print(flush=True)\nfor _ in range(1000): env.step(0)"
    )
    variables = environment(SDL_NO_SIGNAL_HANDLERS=None)
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, env=variables
    ) as child:
        child.stdout.readline()
        child.terminate()
        assert child.wait(30) == -signal.SIGTERM


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
@pytest.mark.parametrize(
    ("display", "driver"), [(None, None), ("unreachable", None), ("unreachable", "x11")]
)
def test_without_a_screen_there_is_one_warning_and_the_env_steps_on(display, driver):
    code = """
        import warnings, jb_env
        with warnings.catch_warnings(record=True, action="always") as caught:
            env = jb_env.make("JB-Ice-v0", render_mode="human")
            env.reset(), env.step(0), env.close()
        print(*(each.message for each in caught))
    """
    printed = run_python(code, DISPLAY=display, WAYLAND_DISPLAY=None, SDL_VIDEODRIVER=driver)
    assert printed.count("there is no screen") == 1
