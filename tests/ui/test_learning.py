"""Watching a training."""

import time

import numpy as np
import pytest
from kit import TESTS
from PIL import Image
from ui.desktop import PATIENCE, needs_desktop

from jb_env.cli import main
from jb_env.gamekit.level import shipped
from jb_env.gamekit.registry import lookup
from jb_env.ui.viewer import learning

TRAIN = ["train", "JB-Ice-v0", "--steps", "60000", "-O", "max_episode_steps=60"]


@pytest.fixture(scope="module")
def unwatched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain") / "run"
    assert main([*TRAIN, "-o", str(folder)]) == 0
    return dict(np.load(folder / "policy.npz"))


def assert_same_weights(folder, expected):
    np.testing.assert_equal(dict(np.load(folder / "policy.npz")), expected)


@needs_desktop
@pytest.mark.slow
def test_a_window_does_not_change_the_result(desktop, unwatched):
    desktop.start(*TRAIN, "--watch", "-o", "run")
    desktop.wait_for("Learning JB-Ice-v0, finished")
    time.sleep(5)  # It stays open.
    desktop.wait_for("Learning JB-Ice-v0, finished")
    desktop.press("Escape")
    assert desktop.program.wait(PATIENCE) == 0
    assert_same_weights(desktop.folder / "run", unwatched)


@needs_desktop
@pytest.mark.slow
def test_a_plain_script_edits_trains_and_watches_in_windows(desktop):
    """It has no `if __name__ == "__main__"`, and its other processes must not run it again."""
    (desktop.folder / "script.py").write_text(
        "import jb_agents, jb_env\n"
        "level = jb_env.edit().level\n"
        "jb_agents.watch(lambda obs: 3, 'JB-Ice-v0', level=level, take_over=True)\n"
        "jb_agents.train('JB-Ice-v0', 20_000, watch=True, level=level)\n"
    )
    desktop.start_python("script.py")
    desktop.wait_for("Editing my-level.bmp")
    desktop.press("Escape", then="Click to play")
    desktop.press("Escape", then="lambda on my-level")
    desktop.press("Escape", then="Learning my-level, finished")
    desktop.quit_by("Escape")
    assert len(list(desktop.folder.glob("runs/*"))) == 1


def test_a_recording_does_not_change_it_either(unwatched, tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "_FILM_SECONDS", 1)
    shown, show = [], learning.LearningScene.show
    monkeypatch.setattr(learning.LearningScene, "show", lambda *a: shown.append(a[1]) or show(*a))
    assert main([*TRAIN, "--record", str(tmp_path / "a.gif"), "-o", str(tmp_path / "run")]) == 0
    steps = [point[0] for point in shown[-1].curve]
    assert (steps[1] < 10_000, steps[-1]) == (True, 60_000)  # Early learning and the end both show.
    assert_same_weights(tmp_path / "run", unwatched)
    with Image.open(tmp_path / "a.gif") as gif:
        curves = [np.array(gif.seek(n) or gif.convert("RGB"))[:, 660:] for n in (0, 24)]
    assert curves[1].std() > curves[0].std()


@pytest.mark.parametrize(
    "flags",
    [
        "--learner sb3 --set n_steps=8 --set batch_size=16",
        "--recipe pixels --set n_steps=8 --set batch_size=16",
        "--learner dqn --set learning_starts=16",
        f"--learner {(TESTS / 'tiny_learner.py').as_posix()}:Bandit",
    ],
)
def test_every_learner_can_be_filmed(flags, tmp_path, monkeypatch):
    pytest.importorskip("stable_baselines3")
    monkeypatch.setattr(learning, "_FILM_SECONDS", 1)
    shown, show = [], learning.LearningScene.show
    monkeypatch.setattr(learning.LearningScene, "show", lambda *a: shown.append(a[1]) or show(*a))
    monkeypatch.chdir(tmp_path)
    words = f"train JB-Ice-v0 --steps 64 --set n_envs=2 -O max_episode_steps=9 {flags}"
    assert main([*words.split(), "--record", "a.gif"]) == 0
    assert shown[-1].curve[-1][0] == 64
    with Image.open("a.gif") as gif:
        assert gif.n_frames > 1


def test_the_view_says_when_the_training_is_over_and_can_replay_it(driver):
    level = shipped("jumpyball/desert.bmp")
    scene = learning.LearningScene(
        learning.Training("Ice", lookup("JB-Ice-v0"), {"level": level}, 2)
    )
    history = [learning.Progress("random", [(1000 * step, step, 0)]) for step in range(1, 4)]
    mail = []

    def script():
        assert (driver.title, driver.shows("the training goes on")) == ("Learning desert", True)
        mail.append(learning.Ending(history))
        yield from [None] * 8
        assert driver.shows("3,000 steps finished")
        assert not driver.shows("the training goes on")
        yield from driver.press("r")
        assert driver.shows("1,000 steps replay")
        yield from driver.press("space")
        assert driver.frame.is_still
        yield from driver.press("escape")

    driver.frame_seconds = 1
    assert driver.run(
        lambda: learning.show_learning(driver.screen, scene, lambda: (mail and mail.pop()) or None),
        script(),
    )


def test_a_bad_name_is_refused_before_the_training(tmp_path, capsys):
    assert main([*TRAIN, "--record", "a.avi", "-o", str(tmp_path / "run")]) == 2
    assert "end the name in .gif or .mp4" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
