"""The processes of `train(seeds=)`: what they inherit, and when they fail or are killed."""

import os
import signal
import subprocess
import sys
import time
from multiprocessing.process import BaseProcess
from pathlib import Path

import pytest
from groups_kit import FLAGS, ID, steps_of, train
from kit import EXAMPLES, environment, run_python

from jb_agents.runs.run import Run
from jb_env.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:.*has failed")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


CHANGES = """
import multiprocessing, numpy, torch, helper, jb_agents, mine

helper.SCALE, mine.Mine.offset, mine.CONFIG["rate"] = 3, 4, 5
torch.set_default_dtype(torch.float64)

def train(folder, **more):
    options = {"learner": mine.Mine, "max_episode_steps": 3, "progress": False}
    return jb_agents.train("JB-Ice-v0", 2, folder=folder, seed=1, **options, **more)

def train_group(folder):
    return train(folder, seeds=1)

with multiprocessing.get_context("fork").Pool(1) as pool:
    runs = train("alone"), pool.apply(train_group, ["group"]) / "seed-1"
for run in runs:
    print((run / "checkpoints/2.ckpt").read_text())
"""
CHANGED = """
import numpy, torch, jb_agents

CONFIG = {"rate": 0}

class Mine(jb_agents.Learner):
    defaults, offset, seen = {"n_envs": 2}, 0, None

    def learn(self, steps, total):
        import helper

        self.envs.reset(seed=0), self.envs.step([0, 0])
        self.seen = helper.SCALE, self.offset, CONFIG, torch.ones(1).dtype, numpy.random.random()

    def agent(self):
        return "random"

    def save(self, path):
        path.write_text(repr(self.seen))

    def restore(self, path):
        pass
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs fork")
def test_a_group_trains_what_the_script_has_set_up_also_inside_a_pool():
    pytest.importorskip("torch")
    Path("helper.py").write_text("SCALE = 0"), Path("mine.py").write_text(CHANGED)
    alone, in_group = run_python(CHANGES).splitlines()
    assert alone == in_group
    assert alone.startswith("(3, 4, {'rate': 5}, torch.float64")


STUCK = """
import os, pathlib, jb_agents
from jb_env.gamekit import kernel

@kernel
def forever(n):
    while n:
        n = n * 3 | 1
    return n

class Mine(jb_agents.Learner):
    defaults = {"n_envs": 2}
    agent = lambda self: "random"
    save = restore = lambda self, path: path.touch()

    def learn(self, steps, total):
        forever(0)
        print(os.getpid(), flush=True)
        forever(1)

jb_agents.train("JB-Ice-v0", learner=Mine, seeds=1, max_episode_steps=3, progress=False)
"""


@pytest.mark.slow
def test_a_worker_that_is_stuck_in_a_kernel_does_not_outlive_its_parent():
    Path("stuck.py").write_text(STUCK)
    parent = subprocess.Popen([sys.executable, "stuck.py"], stdout=subprocess.PIPE)
    worker = int(parent.stdout.readline())
    parent.kill()
    try:
        parent.communicate(timeout=60)  # It ends once no worker holds the pipe.
    except subprocess.TimeoutExpired:
        os.kill(worker, getattr(signal, "SIGKILL", signal.SIGTERM))
        raise


SCRIPT = """
import os, pathlib, pickle, warnings, jb_agents, maze

class Table:
    pass

class Mine(jb_agents.Learner):
    defaults = {"n_envs": 2, "steps": 8}

    def learn(self, steps, total):
        warnings.warn("said in every run")
        assert vars(maze).setdefault("first_seed", self.seed) == self.seed  # A process is fresh.
        if self.seed == 1 and not os.path.exists("mended"):
            os._exit(3)
        if self.seed == 2 and not os.path.exists("mended"):
            raise KeyError("a bug")
        self.envs.reset(seed=0), self.envs.step(self.envs.action_space.sample())

    def agent(self):
        return "random"

    def save(self, path):
        path.write_bytes(pickle.dumps(Table()))

    def restore(self, path):
        assert isinstance(pickle.loads(path.read_bytes()), Table)

print("The script runs once.")
try:
    jb_agents.train("Maze-v0", learner=Mine, seeds=4, folder="group", progress=False)
except ValueError as error:
    print(error)
print(pathlib.Path("group/seed-2/error.txt").read_text())
pathlib.Path("mended").touch()
jb_agents.train("Maze-v0", learner=Mine, seeds=4, folder="group", progress=False, resume=True)
"""


@pytest.mark.slow
def test_failed_seeds_of_a_scripts_own_learner_and_game_lose_no_other():
    Path("script.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, "script.py"],
        env=environment(PYTHONPATH=str(EXAMPLES)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("The script runs once.") == 1
    assert "seed 1 failed: its process ended with the status 3. These failed" in done.stdout
    assert "group has 2 of 4 runs finished" in done.stdout
    assert "KeyError: 'a bug'" in done.stdout
    assert 1 <= done.stderr.count("UserWarning: said in every run") <= 2
    assert steps_of("group") == dict.fromkeys(range(4), 8)
    assert not list(Path("group").glob("*/error.txt"))


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
@pytest.mark.parametrize("how", ["kill all", "kill the parent", "Ctrl-C"])
def test_a_group_that_is_stopped_midway_resumes_to_eight_whole_runs(how):
    words = ["train", ID, "--seeds", "8", "--steps", "2400", *FLAGS]
    program = "import sys; from jb_env.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, *words]
    process = subprocess.Popen(
        command, env=environment(LOKY_MAX_CPU_COUNT="2"), stderr=subprocess.PIPE, process_group=0
    )
    group = Path("runs/JB-Ice-v0-1")
    while not list(group.glob("seed-2/checkpoints/[1-9]*")):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.03)
    kill = os.kill if how == "kill the parent" else os.killpg
    kill(process.pid, signal.SIGINT if how == "Ctrl-C" else signal.SIGKILL)
    said = process.communicate(timeout=120)[1].decode()  # It ends once no worker holds the pipe.
    assert "Traceback" not in said
    if how == "Ctrl-C":
        assert process.returncode == 130
        assert f"Saved. Continue with: jb-env train {group} --resume" in said
        assert "failed" not in said
    assert (max(steps_of(group).values()), steps_of(group)[7]) == (2400, 0)
    assert main([*words, "--resume"]) == 0
    assert steps_of(group) == dict.fromkeys(range(8), 2400)
    for folder in group.glob("seed-*"):
        curve = [point.steps for point in Run.open(folder).curve]
        assert (curve[0], curve[-1], curve) == (0, 2400, sorted(set(curve)))
        best = folder / f"checkpoints/{Run.open(folder).agent_steps}.policy.npz"
        assert (folder / "policy.npz").read_bytes() == best.read_bytes()


FULL_DISK = """
import os, signal, jb_agents

class Mine(jb_agents.Learner):
    defaults, updates = {"n_envs": 2}, 0

    def learn(self, steps, total):
        self.envs.reset(seed=0), self.envs.step([0, 0])
        self.updates += 1
        if self.updates == 3:
            os.kill(os.getppid(), signal.SIGINT)

    def agent(self):
        return "random"

    def save(self, path):
        if self.updates:
            raise OSError(28, "No space left on device")
        path.touch()

    def restore(self, path):
        pass
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_ctrl_c_does_not_call_a_group_saved_whose_save_has_failed():
    Path("mine.py").write_text(FULL_DISK)
    words = f"-m jb_env train {ID} --learner mine.py:Mine --seeds 1 -Omax_episode_steps=20"
    done = subprocess.run([sys.executable, *words.split()], capture_output=True, text=True)
    said = " ".join(done.stderr.split())
    assert done.returncode == 130, said
    assert "seed 0 failed" in said
    assert "No space left" in said
    assert "Some runs are back at their last save. Continue with" in said


def test_a_ctrl_c_while_a_process_starts_is_not_lost(monkeypatch):
    started, start = [], BaseProcess.start

    def start_and_interrupt(process):
        start(process)
        started.append(process)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(BaseProcess, "start", start_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(seeds=2)
    assert [each.is_alive() for each in started] == [False]
