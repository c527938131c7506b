"""No side job stops a training, no setting is ignored, and ordinary input works."""

import builtins
import csv
import errno
import functools
import io
import itertools
import os
import re
import shutil
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import jb_agents
import jb_env
from jb_agents.runs.run import Run
from jb_agents.runs.side_jobs import SideJobs
from jb_agents.training.launch import training
from jb_agents.training.measuring import scalar_log
from jb_agents.training.seed_jobs import Saved, Saves
from jb_agents.training.trainer import Trainer
from jb_env.cli import main
from jb_env.core.view import view_of
from jb_env.games.jumpyball import Level
from jb_env.util import files
from jb_env.util.errors import UserError

TINY = {"n_envs": 4, "n_steps": 8, "batch_size": 16}


def train(folder, steps=160, settings=(), env_id="JB-Ice-v0", **rest):
    options = {"progress": False, "max_episode_steps": 3} | rest
    return jb_agents.train(env_id, steps, folder=folder, settings=TINY | dict(settings), **options)


def steps_of(folder):
    return Run.open(folder).progress["steps"]


def curve_of(folder):
    with (folder / "curve.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def at_step(monkeypatch, steps, action):
    """Do something once a training has so many steps."""

    def checkpoint_and_continue(trainer, real=Trainer.checkpoint_and_continue):
        going = real(trainer)
        if trainer.runner.steps == steps:
            action()
        return going

    monkeypatch.setattr(Trainer, "checkpoint_and_continue", checkpoint_and_continue)


def raising(error):
    def call(*_, **__):
        raise error

    return call


class FailingDisk:
    """Counts the file operations under a folder, and makes the one with this number fail.

    A full disk also fails every later operation that needs room.
    """

    WRITES = ("mkdir", "fsync", "replace", "rename", "chmod")
    OTHERS = ("open", "stat", "listdir", "scandir", "unlink", "rmdir")

    def __init__(self, patch, folder, failing, is_full):
        self.folder, self.failing, self.is_full, self.count = str(folder), failing, is_full, 0
        places = [(os, name) for name in self.WRITES + self.OTHERS]
        places += [(builtins, "open"), (io, "open")]
        if "fcntl" in sys.modules:
            places.append((sys.modules["fcntl"], "flock"))
        for module, name in places:
            patch.setattr(module, name, self.guarded(name, getattr(module, name)))

    def guarded(self, name, real):
        def call(path, *rest, **keywords):
            mode = rest[0] if rest else keywords.get("mode", "r")
            creates = mode & os.O_CREAT if isinstance(mode, int) else set(str(mode)) & {*"wax"}
            can_fail = not self.is_full or name in self.WRITES or (name == "open" and creates)
            if can_fail and (name in ("fsync", "flock") or str(path).startswith(self.folder)):
                number, self.count = self.count, self.count + 1
                if number == self.failing or (self.is_full and number > self.failing):
                    code = errno.ENOSPC if self.is_full else errno.EIO
                    raise OSError(code, os.strerror(code), str(path))
            return real(path, *rest, **keywords)

        return call


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_full", [False, True], ids=["one-error", "full-disk"])
@pytest.mark.parametrize("resumes", [False, True], ids=["new", "resumed"])
@pytest.mark.parametrize("stride", [47, pytest.param(1, marks=pytest.mark.slow)])
def test_each_file_operation_may_fail(stride, resumes, is_full, tmp_path, monkeypatch):
    """The training finishes, or stops with a true message and a run that resumes."""
    monkeypatch.setattr(os, "fsync", lambda _: None)  # The test needs no real disk.
    monkeypatch.setattr("jb_agents.learners.fast.ppo._FIT_GRIDS", 8)  # The full number is slow.
    arguments = {"settings": {"net_arch": [4]}, "max_episode_steps": 1}
    arguments["level"] = Level([[1] * 16] * 16)  # Reading a picture would take a sixth of the time.
    begun, folder = train(tmp_path / "begun", 32, **arguments), tmp_path / "run"
    env, total, outcomes = jb_env.make("JB-Ice-v0"), 33 if resumes else 32, set()
    for failing in itertools.count(0, stride):
        message = None
        if resumes:
            shutil.copytree(begun, folder)
        with monkeypatch.context() as patch:
            disk = FailingDisk(patch, folder, failing, is_full)
            try:
                train(folder, total, **arguments, resume=resumes)
            except (UserError, OSError) as error:
                message, is_ours = str(error), isinstance(error, UserError)
        if disk.count <= failing:
            break
        if message:
            assert os.strerror(errno.ENOSPC if is_full else errno.EIO) in message, failing
            assert files.SCRATCH not in message
            if not is_ours and (folder / "run.json").exists():  # It could not even be read.
                assert (folder / "run.json").read_bytes() == (begun / "run.json").read_bytes()
            assert "another place" not in message or not (folder / "run.json").exists()
            if whole := re.search(r"up to step (\d+)\. Once there is room.*--resume", message):
                assert steps_of(folder) == int(whole[1])
            else:
                assert (folder / "run.json").exists() == resumes, message
            train(folder, total, **arguments, resume=resumes or bool(whole))
        outcomes.add("stopped" if message else "finished")
        assert steps_of(folder) == total, failing
        assert history_of(folder)[1] == sorted({32, total}), failing
        jb_agents.load(folder, env)
        shutil.rmtree(folder)
    print(f"{disk.count} operations")
    assert outcomes == {"finished", "stopped"} or stride > 1


def history_of(folder):
    run = Run.open(folder)
    return [point.steps for point in run.curve], [row["steps"] for row in run.diagnostics]


def folders_after_each_write(monkeypatch, folder, write):
    """Copies of the folder, as a kill after each of its files would leave it."""
    copies = []

    def replace(source, target, real=os.replace):
        real(source, target)
        if Path(target).is_relative_to(folder):
            copy = folder.with_name(f"killed-{len(copies)}")
            copies.append(shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(".*")))

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        write()
    return copies


@pytest.mark.filterwarnings("error", "ignore:.*has failed")
@pytest.mark.parametrize("is_sent", [False, True], ids=["trained-here", "sent-by-a-worker"])
def test_a_kill_within_a_save_loses_none_of_the_curve(is_sent, tmp_path, monkeypatch):
    folder = train(tmp_path / "run", 32)
    write = functools.partial(train, folder, 96, resume=True)
    if is_sent:
        saves = Saves(shutil.copytree(folder, tmp_path / "worker"))
        saves.latest()
        train(tmp_path / "worker", 96, resume=True)
        sent = Saved(dict(sorted(saves.latest().contents.items())))
        write = functools.partial(sent.write, folder, SideJobs())
    copies = folders_after_each_write(monkeypatch, folder, write)
    assert any((each / "checkpoints/96.npz").exists() and steps_of(each) < 96 for each in copies)
    for copy in copies:
        assert history_of(train(copy, 96, resume=True)) == ([0, 32, 64, 96], [32, 64, 96]), copy


def test_a_checkpoint_that_has_lost_its_history_is_used_with_a_warning(tmp_path):
    early = (train(tmp_path, 32) / "run.json").read_bytes()
    train(tmp_path, 96, resume=True)
    (tmp_path / "run.json").write_bytes(early)
    (tmp_path / "checkpoints/history.json").unlink()
    with pytest.warns(UserWarning, match="lack what happened between steps 32 and 96"):
        train(tmp_path, 128, resume=True)
    assert history_of(tmp_path)[0] == [0, 32, 128]


def test_a_resume_that_goes_back_says_so_and_keeps_the_better_work(tmp_path, monkeypatch):
    policy, curve = (train(tmp_path) / "policy.npz").read_bytes(), curve_of(tmp_path)
    for path in tmp_path.glob("checkpoints/[!0]*"):
        path.unlink()
    at_step(monkeypatch, 32, raising(KeyboardInterrupt))
    told = r"160\.npz is missing.*from step 160 to step 0, so 160 steps are lost.*before-resume-160"
    with pytest.warns(UserWarning, match=told), pytest.raises(KeyboardInterrupt):
        train(tmp_path, 320, resume=True)
    kept = tmp_path / "before-resume-160"
    assert (steps_of(tmp_path), steps_of(kept), curve_of(kept)) == (32, 160, curve)
    assert next(Run.open(kept).policy_files()).read_bytes() == policy


class TestTensorBoard:
    def test_a_folder_of_its_name_is_not_taken_for_it(self, tmp_path, monkeypatch):
        (tmp_path / "tensorboard").mkdir()
        monkeypatch.setattr(sys, "path", [str(tmp_path)])
        spec = scalar_log.importlib.machinery.PathFinder.find_spec("tensorboard")
        monkeypatch.undo()
        monkeypatch.setattr(scalar_log.importlib.util, "find_spec", lambda *_: spec)
        with warnings.catch_warnings(record=True, action="always") as caught:
            run = train(tmp_path / "run")
        assert (steps_of(run), caught, (run / "tensorboard").exists()) == (160, [], False)

    def test_a_broken_one_costs_one_warning(self, tmp_path, monkeypatch):
        pytest.importorskip("tensorboard")
        monkeypatch.setitem(sys.modules, "tensorboard.compat.proto.event_pb2", None)
        with pytest.warns(UserWarning, match="log for TensorBoard") as caught:
            assert steps_of(train(tmp_path)) == 160
        assert len(caught) == 1

    def test_deleting_its_folder_costs_one_warning(self, tmp_path, monkeypatch):
        pytest.importorskip("tensorboard")
        at_step(monkeypatch, 64, lambda: shutil.rmtree(tmp_path / "tensorboard"))
        with pytest.warns(UserWarning, match="log for TensorBoard") as caught:
            assert steps_of(train(tmp_path)) == 160
        assert len(caught) == 1

    def test_after_a_kill_it_has_the_points_of_the_curve(self, tmp_path, monkeypatch):
        reading = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
        run, killed = tmp_path / "run", tmp_path / "killed"
        with monkeypatch.context() as patch:  # The point at 96 is logged, but never saved.
            ignore = shutil.ignore_patterns(".lock")
            patch.setattr("jb_agents.training.measuring.history.is_beaten", lambda *_: True)
            at_step(patch, 96, lambda: shutil.copytree(run, killed, ignore=ignore))
            train(run, 320)
        assert steps_of(killed) == 64
        train(killed, 320, resume=True)
        events = reading.EventAccumulator(str(killed / "tensorboard")).Reload()
        logged = [(each.step, round(each.value, 3)) for each in events.Scalars("eval/mean_reward")]
        assert logged == [(int(row["steps"]), float(row["return"])) for row in curve_of(killed)]
        assert len(events.Scalars("diagnostics/training_return")) == 10


@pytest.mark.parametrize("name", ["curve.csv", "diagnostics.csv", "policy.npz"])
def test_a_file_that_is_open_elsewhere_costs_one_warning(name, tmp_path, monkeypatch):
    def replace(source, target, real=os.replace):
        if Path(target).name == name and steps_of(tmp_path) < 160:
            raise PermissionError(errno.EACCES, "Access is denied")
        real(source, target)

    monkeypatch.setattr(files, "_PAUSES", [])
    monkeypatch.setattr(os, "replace", replace)
    with pytest.warns(UserWarning, match=f"{name} .Access is denied") as caught:
        train(tmp_path)
    assert (len(caught), curve_of(tmp_path)[-1]["steps"]) == (1, "160")
    assert (tmp_path / name).exists()


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS])
def test_a_disk_without_locks_trains_and_resumes(number, tmp_path, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", raising(OSError(number, "no")))
    for steps, resume in ((32, False), (64, True)):
        with pytest.warns(UserWarning, match="cannot be locked"):
            assert steps_of(train(tmp_path, steps, resume=resume)) == steps
        (tmp_path / ".lock").write_text(f"{os.getpid()}\n")  # as a kill would leave a soft lock


def test_a_side_job_only_warns_even_where_warnings_are_errors(tmp_path, monkeypatch):
    monkeypatch.setattr(Run, "write_table", raising(OSError(errno.EIO, "broken")))
    with warnings.catch_warnings(record=True, action="error") as caught:
        assert steps_of(train(tmp_path)) == 160
    assert len(caught) == 2


def test_a_place_where_no_runs_folder_can_be_made_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs").touch()
    with pytest.raises(ValueError, match="runs: cannot be written"):
        train(None)


class TestRecipes:
    def recipe(self, folder, text):
        (folder / "mine.toml").write_text(text)
        return folder / "mine.toml"

    def test_an_empty_level_replay_table_is_a_curriculum_with_the_defaults(self, tmp_path):
        recipe = self.recipe(tmp_path, 'algorithm = "fast"\n[level_replay]')
        run = train(tmp_path / "run", 32, env_id="JB-Random-v0", recipe=recipe)
        train(run, 64, env_id="JB-Random-v0", recipe=recipe, resume=True)
        assert (run / "checkpoints/64.levels.json").exists()

    @pytest.mark.parametrize(("options", "scored"), [({}, 3), ({"lives": 5}, 5)])
    def test_shaping_wins_in_training_and_only_there(self, options, scored, tmp_path):
        recipe = self.recipe(tmp_path, 'algorithm = "fast"\n[env]\nlives = 3\n[shaping]\nlives = 1')
        with training("JB-Ice-v0", 1, options, recipe=recipe, folder=tmp_path / "run") as trainer:
            envs = trainer.runner.learner.envs
            assert view_of(envs).options["lives"] == 1
            assert trainer.run.options["lives"] == scored

    def test_a_policy_table_counts_on_every_observation(self, tmp_path):
        pytest.importorskip("stable_baselines3")
        arguments = {"settings": {"policy.net_arch": [7]}, "folder": tmp_path, "learner": "sb3"}
        with training("JB-Minesweeper-v0", 1, {"obs_type": "grid_dict"}, **arguments) as trainer:
            assert trainer.runner.learner.model.policy.net_arch == [7]


def test_sb3s_curve_is_greedy_too_and_it_has_the_same_diagnostics(tmp_path):
    pytest.importorskip("stable_baselines3")
    run = Run.open(train(tmp_path, 64, learner="sb3"))
    assert [(row["steps"], row["episodes"]) for row in curve_of(tmp_path)] == [
        (steps, "greedy") for steps in ("0", "32", "64")
    ]
    names = "training_return entropy kl clip_fraction policy_loss value_loss explained_variance"
    assert run.diagnostics[-1].keys() == {"steps", *names.split()}
    assert run.diagnostics[-1]["entropy"] == pytest.approx(np.log(18), abs=0.1)


def test_a_command_can_be_repeated_with_resume(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = "train JB-Ice-v0 --fast --steps 160 --seed 1 --recipe fast/jumpyball --set n_envs=4"
    words += " --set n_steps=8 --set gamma=0.9 -O max_episode_steps=3 -O lives=2"
    with monkeypatch.context() as patch:
        at_step(patch, 64, raising(KeyboardInterrupt))
        assert main(words.split()) == 130
    for _ in range(2):  # The second finds its work done.
        assert not main([*words.split(), "--resume"])
        assert steps_of("runs/JB-Ice-v0-1") == 160
    for old, new, told in [
        ("seed 1", "seed 2", "its seed is 1, not 2"),
        ("gamma=0.9", "gamma=0.8", "gamma is 0.9, not 0.8"),
        ("lives=2", "lives=3", "its lives is 2, not 3"),
    ]:
        capsys.readouterr()
        assert main([*words.replace(old, new).split(), "--resume", "-o", "runs/JB-Ice-v0-1"]) == 2
        assert told in capsys.readouterr().err


@pytest.mark.parametrize("learner", ["fast", "sb3"])
def test_numpy_numbers_work_wherever_numbers_do(learner, tmp_path):
    fast = learner == "fast"
    if not fast:
        pytest.importorskip("stable_baselines3")
    settings = {"n_steps": np.int64(8), "gamma": np.float32(0.5), "anneal": np.bool_(True)}
    settings |= {"net_arch" if fast else "policy.net_arch": np.array([4, 4])}
    arguments = {"seed": np.uint8(2), "lives": np.int32(2), "num_threads": np.int8(1)}
    for steps, resume in ((np.int64(32), False), (np.float64(64), True)):
        train(tmp_path, steps, settings, resume=resume, learner=learner, **arguments)
    run = Run.open(tmp_path)
    assert (run.progress["steps"], run.seed, run.recipe.settings["gamma"]) == (64, 2, 0.5)


def test_a_setting_that_cannot_be_stored_leaves_no_folder(tmp_path):
    with pytest.raises(ValueError, match=r"policy\.activation_fn cannot be stored"):
        train(tmp_path / "run", settings={"policy.activation_fn": np.tanh}, learner="sb3")
    assert not list(tmp_path.iterdir())


def test_a_setting_given_as_an_option_points_to_its_place(tmp_path, capsys):
    with pytest.raises(ValueError, match=r'settings=\{"gamma": 0\.9\}'):
        train(tmp_path, gamma=0.9)
    assert main(["train", "JB-Ice-v0", "--fast", "-O", "learning_rate=0.1"]) == 2
    assert "--set" in capsys.readouterr().err
