"""`train(seeds=)`: groups of runs, and how they resume."""

import json
import shutil
import sys
import threading
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
import pytest
from groups_kit import FLAGS, ID, steps_of, train

import jb_agents
from jb_agents.parallel.jobs import attempt
from jb_agents.runs.run import Run
from jb_agents.training import groups
from jb_env.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:.*has failed")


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


@pytest.mark.slow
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
