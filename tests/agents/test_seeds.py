"""`train(seeds=)`: groups of runs, and what happens when they fail or are killed."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from multiprocessing.process import BaseProcess
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
import pytest
from kit import EXAMPLES, environment, run_python

import jb_agents
from jb_agents.parallel.jobs import attempt
from jb_agents.runs.run import Run
from jb_agents.training import groups
from jb_env.cli import main

ID = "JB-Ice-v0"
TINY = {"n_envs": 2, "n_steps": 8, "net_arch": [4]}
FLAGS = ["--fast", "-Omax_episode_steps=20", *(f"--set={k}={v}" for k, v in TINY.items())]
pytestmark = pytest.mark.filterwarnings("ignore:.*has failed")


def train(steps=32, settings=TINY, **arguments):
    arguments = {"max_episode_steps": 20, "progress": False} | arguments
    return jb_agents.train(ID, steps, settings=settings, **arguments)


def steps_of(group):
    runs = map(Run.open, sorted(Path(group).glob("seed-*/")))
    return {run.seed: run.progress["steps"] for run in runs}


def assert_same_run(one, other):
    with np.load(one / "policy.npz") as ours, np.load(other / "policy.npz") as theirs:
        assert all(np.array_equal(ours[name], theirs[name]) for name in theirs)
    one, other = Run.open(one), Run.open(other)
    assert (one.seed, one.options, one.recipe) == (other.seed, other.options, other.recipe)
    assert [point[:3] for point in one.curve] == [point[:3] for point in other.curve]


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def started(monkeypatch):
    """Jobs run in this process, which is quick. The list has the seed of each."""
    seeds = []

    def run_here(keys, packed_job, receive, *_):
        for key in keys:
            seeds.append(key)
            messages = []
            failure = attempt(packed_job(key), messages.append)
            for message in [*messages, failure]:
                receive(key, message)

    monkeypatch.setattr(groups, "run_in_processes", run_here)
    monkeypatch.setattr(groups, "run_on_ray", run_here)
    return seeds


def test_each_run_equals_that_of_its_seed_alone(capfd):
    group = train(seeds=3, seed=5, progress=True)
    assert (group, steps_of(group)) == (Path("runs/JB-Ice-v0-1"), {5: 32, 6: 32, 7: 32})
    shown = capfd.readouterr().err
    assert "Training JB-Ice-v0-1: 100% 3 of 3 seeds done" in shown
    assert "Training seed-" not in shown
    for seed in (5, 7):
        assert_same_run(group / f"seed-{seed}", train(seed=seed))


def test_so_does_each_run_of_sb3(started):
    pytest.importorskip("stable_baselines3")
    settings = {"n_envs": 2, "n_steps": 8, "batch_size": 16, "policy": {"net_arch": [4]}}
    group = train(seeds=2, learner="sb3", settings=settings)
    assert_same_run(group / "seed-1", train(seed=1, learner="sb3", settings=settings))


@pytest.mark.parametrize("seeds", [None, 1])
def test_a_run_that_was_trained_as_a_copy_comes_back_whole(seeds, started):
    copy, alone = train(seeds=seeds, ray=True) / ("seed-0" if seeds else ""), train(seed=0)
    assert started == [0]
    assert_same_run(copy, alone)
    for pattern in ("[!.]*", "checkpoints/*"):
        names = [sorted(path.name for path in run.glob(pattern)) for run in (copy, alone)]
        assert names[0] == names[1]


def test_resuming_trains_only_what_is_missing(started):
    group, _ = train(seeds=2), train(48, seeds=1, lives=1, max_episode_steps=10)
    started.clear()
    assert train(seeds=2, resume=True) == group
    assert started == []
    (group / "seed-1" / "curve.csv").unlink()
    train(seeds=3, resume=True, folder=group)
    assert (started, steps_of(group)) == ([1, 2], {0: 32, 1: 32, 2: 32})
    assert_same_run(group / "seed-2", train(seed=2))
    assert main(["train", str(group), "--resume", "--steps", "48"]) == 0
    assert steps_of(group) == {0: 48, 1: 48, 2: 48}
    with pytest.raises(ValueError, match=r"gamma is .*, not 0\.1"):
        train(48, seeds=4, resume=True, folder=group, settings={"gamma": 0.1})
    assert len(steps_of(group)) == 3


def test_a_group_knows_its_seeds(started, capsys):
    pytest.importorskip("scipy")
    group = train(seeds=3)
    (group / "seed-1/run.json").unlink()
    for attempt_it in (jb_agents.compare, lambda folder: train(folder=folder, resume=True)):
        with pytest.raises(ValueError, match=r"seed-1 has lost its run\.json; copy"):
            attempt_it(group)
    shutil.copy(group / "seed-1/checkpoints/history.json", group / "seed-1/run.json")
    shutil.rmtree(group / "seed-2")
    for command in ("compare", "gauntlet"):
        assert main([command, str(group)]) == 2
        assert "seed-2 is missing" in capsys.readouterr().err
    train(folder=group, resume=True)
    assert steps_of(group) == dict.fromkeys(range(3), 32)


@pytest.mark.parametrize("made", [0, 1])
def test_a_group_that_was_stopped_while_it_made_its_folders_resumes_whole(made, started):
    def save(run, *names, real=Run.save):
        if run.seed == made:
            raise KeyboardInterrupt
        real(run, *names)

    with mock.patch.object(Run, "save", save), pytest.raises(KeyboardInterrupt):
        train(seeds=3, folder="group")
    train(folder="group", resume=True)
    assert steps_of("group") == dict.fromkeys(range(3), 32)


def test_the_envs_of_two_sb3_seeds_share_no_random_stream():
    pytest.importorskip("stable_baselines3")
    streams = []

    class Notes(gymnasium.vector.VectorWrapper):
        def reset(self, **arguments):
            result = self.env.reset(**arguments)
            streams.append(set(self.unwrapped.state["rng"].tolist()))
            return result

    settings, last = {"n_envs": 16, "n_steps": 2, "batch_size": 32}, []
    for seed in (0, 1):
        train(seed=seed, learner="sb3", settings=settings, wrappers=[Notes])
        last.append(streams[-1])
    assert len(last[0] | last[1]) == 32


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


class Failing(gymnasium.vector.VectorWrapper):
    def reset(self, *, seed=None, options=None):
        if seed and not Path("failed").exists():  # The trial before the training has the seed 0.
            Path("failed").touch()
            raise KeyError("a bug")
        return super().reset(seed=seed, options=options)


def test_a_failed_seed_loses_no_other(started):
    Path("failed").touch()
    group = train(16, seeds=2, wrappers=[Failing])
    Path("failed").unlink()
    with pytest.raises(ValueError, match=r"seed 0 failed: KeyError: 'a bug' .* 1 of 2 runs finish"):
        train(32, seeds=2, wrappers=[Failing], folder=group, resume=True)
    assert steps_of(group) == {0: 16, 1: 32}
    assert "in reset" in (group / "seed-0/error.txt").read_text()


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


def test_the_command_scores_the_group_and_others_point_to_its_runs(started, capsys):
    pytest.importorskip("scipy")
    assert main(["train", ID, "--seeds", "2", "--steps", "32", *FLAGS, "-o", "g", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["folder"], result["rows"][0]["seeds"]) == ("g", [0, 1])
    assert main(["evaluate", "g"]) == 2
    assert f"such as {Path('g/seed-0')}" in capsys.readouterr().err


def test_a_group_trains_without_the_plots_extra(started, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy.special", None)
    assert main(["train", ID, "--seeds", "2", "--steps", "32", *FLAGS, "-o", "g"]) == 0
    assert "[plots]" in capsys.readouterr().out
    assert steps_of("g") == {0: 32, 1: 32}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seeds": 0}, "seeds must"),
        ({"seeds": 10**6}, "seeds must"),
        ({"seeds": [0, 1]}, "seeds must"),
        ({"seeds": 2, "seed": 2**32 - 1}, "seed must"),
        ({"seeds": 2, "settings": {"gamma": 7}}, "gamma"),
        ({"seeds": 2, "resume": True}, "no run"),
        ({"seeds": 2, "resume": True, "folder": "typo"}, "no such folder"),
        ({"seeds": 2, "wrappers": [lambda envs, lock=threading.Lock(): envs]}, "cannot be sent"),  # noqa: B008
        ({"ray": True, "watch": True}, "cannot be watched"),
    ],
)
def test_a_mistake_is_refused_before_any_folder_is_made(arguments, message):
    with pytest.raises(ValueError, match=message):
        train(**arguments)
    assert not list(Path().iterdir())
