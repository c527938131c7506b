"""What a newcomer does first, with real processes. It needs neither fork nor a Unix shell."""

import re
import shlex
import shutil
import subprocess
import sys
import sysconfig

import pytest
from kit import ROOT, environment

from jb_agents.runs.run import Run

COMMAND = shutil.which("jb-env", path=sysconfig.get_path("scripts"))
README = (ROOT / "README.md").read_text(encoding="utf-8")
SHORT = "train JB-Ice-v0 --fast --steps 20000 -O max_episode_steps=50"
PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="for make test-windows")


def start(words, folder, **more):
    variables = environment(OMP_NUM_THREADS=None)  # A newcomer trains on several threads.
    return subprocess.Popen(words, cwd=folder, env=variables, text=True, **PIPES, **more)


def finish(process):
    output, _ = process.communicate(timeout=900)
    assert process.returncode == 0, output
    assert not re.search("(?i)warning.*(could not|cannot be|has changed)|Traceback", output), output
    return output


def wait_for_progress(training):
    assert any(re.search(r"\b[1-9]\d%", line) for line in training.stdout)


def test_four_trainings_started_together_give_four_whole_runs(tmp_path):
    trainings = [start([COMMAND, *f"{SHORT} --seed {n}".split()], tmp_path) for n in range(4)]
    for training in trainings:
        finish(training)
    runs = [Run.open(folder) for folder in (tmp_path / "runs").iterdir()]
    assert sorted((run.seed, run.progress["steps"]) for run in runs) == [
        (seed, 20_000) for seed in range(4)
    ]
    assert len({next(run.policy_files()).read_bytes() for run in runs}) == 4


def test_a_killed_training_frees_its_folder_and_resumes(tmp_path):
    words = [sys.executable, "-m", "jb_env", "train", "JB-Ice-v0", "--fast", "-o", "my run"]
    with start(words, tmp_path) as training:
        wait_for_progress(training)
        training.kill()
    steps = Run.open(tmp_path / "my run").progress["steps"] + 10_000
    finish(start([COMMAND, "train", "my run", "--resume", "--steps", str(steps)], tmp_path))
    assert Run.open(tmp_path / "my run").progress["steps"] == steps


# Wine ends a process on a console's Ctrl-Break, so the signal that Windows sends is raised within.
CTRL_BREAK = """
import os, signal, sys, threading, time
from jb_env.cli import main

def press():
    while not os.path.exists("pressed"):
        time.sleep(0.05)
    signal.raise_signal(signal.SIGBREAK)

threading.Thread(target=press, daemon=True).start()
sys.exit(main(sys.argv[1:]))
"""


def test_ctrl_break_saves_a_training(tmp_path):
    words = [sys.executable, "-c", CTRL_BREAK, "train", "JB-Ice-v0", "--fast", "-o", "my run"]
    with start(words, tmp_path) as training:
        wait_for_progress(training)
        (tmp_path / "pressed").touch()
        assert 'Saved. Continue with: jb-env train "my run" --resume' in training.stdout.read()
    assert Run.open(tmp_path / "my run").progress["steps"] > 0


def test_seeds_train_in_processes_of_their_own(tmp_path):
    finish(start([COMMAND, *f"{SHORT} --seeds 2 -o group".split()], tmp_path))
    runs = [Run.open(path.parent) for path in tmp_path.glob("group/*/run.json")]
    assert [run.progress["steps"] for run in runs] == [20_000] * 2


# Nobody closes a window here, so it is asked to close once it has shown some frames.
IN_A_WINDOW = """
import itertools, sys, pygame
from jb_env.cli import main
from jb_env.core.display import window

window._NO_SCREEN = ()  # SDL's dummy driver stands in for one.

def get(*arguments, real=pygame.event.get, frames=itertools.count()):
    if (shown := pygame.display.get_surface()) and next(frames) == 30:
        print("colours:", len(set(pygame.surfarray.array2d(shown).flat)))
        pygame.event.post(pygame.event.Event(pygame.QUIT))
    return real(*arguments)

pygame.event.get = get
sys.exit(main(sys.argv[1:]))
"""


def test_the_readmes_commands_run(tmp_path):
    commands = [shlex.split(line, comments=True) for line in re.findall("(?m)^jb-env .*", README)]
    assert {"train", "watch"} <= {words[1] for words in commands}
    for _, *words in commands:
        if words[0] in ("watch", "play", "edit"):
            output = finish(start([sys.executable, "-c", IN_A_WINDOW, *words], tmp_path))
            assert int(re.search(r"colours: (\d+)", output)[1]) > 100
        else:
            assert finish(start([COMMAND, *words], tmp_path))
    assert max(point.mean_return for point in Run.open(tmp_path / "runs/JB-Ice-v0-1").curve) > 90


def test_the_readmes_first_program_runs(tmp_path):
    program = re.search("```python\n(.*?)```", README, re.DOTALL)[1]
    assert "finished: True" in finish(start([sys.executable, "-c", program], tmp_path))
