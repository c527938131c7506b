"""A run folder survives kills, signals, rivals and missing files, under either learner."""

import os
import shutil
import signal
import subprocess
import sys

import gymnasium
import pytest
from kit import environment, run_python

import jb_agents
import jb_env
from jb_agents.recipes.loading import load_recipe
from jb_agents.runs.folders import locked
from jb_agents.runs.run import Run
from jb_agents.training.rllib_env import RUNNER_ID
from jb_agents.training.trainer import Trainer
from jb_env.games.jumpyball import generate_level

TINY = {"n_envs": 4, "n_steps": 8, "batch_size": 16}
each_learner = pytest.mark.parametrize("learner", ["fast", "sb3"])
needs_unix = pytest.mark.skipif(sys.platform == "win32", reason="tests/windows has its twin")


def train(folder, steps=160, settings=(), **rest):
    options = {"settings": TINY | dict(settings), "progress": False, "max_episode_steps": 20}
    return jb_agents.train("JB-Ice-v0", steps, folder=folder, **options | rest)


def resume(folder, steps=None):
    jb_agents.train("JB-Ice-v0", steps, folder=folder, resume=True, progress=False)
    return Run.open(folder).progress["steps"]


KILLER = """
    import itertools, os, signal, sys
    import jb_agents
    sys.modules["tensorboard"] = None  # Its thread would not survive the forks.

    def train(folder):
        options = {"settings": {"n_envs": 4, "n_steps": 8, "batch_size": 16}, "progress": False}
        options |= {"learner": NAME, "max_episode_steps": 20}
        jb_agents.train("JB-Ice-v0", 300, folder=folder, **options)

    train("warm-up")
    for point in itertools.count():
        if os.fork() == 0:
            passed = itertools.count()

            def doomed(call):
                def before(*arguments, **keywords):
                    if is_begun and next(passed) == point:
                        os.kill(os.getpid(), signal.SIGKILL)
                    return call(*arguments, **keywords)
                return before

            def save(trainer, real=jb_agents.training.trainer.Trainer.save, **why):
                global is_begun
                if is_begun:
                    os._exit(0)
                is_begun = trainer.runner.steps > 0
                real(trainer, **why)

            is_begun = False
            jb_agents.training.trainer.Trainer.save = save
            os.replace, os.rmdir = doomed(os.replace), doomed(os.rmdir)  # around each file
            train(f"killed-{point}")
            os._exit(1)
        if os.wait()[1] != signal.SIGKILL:
            break
"""


@each_learner
@needs_unix
@pytest.mark.slow
def test_a_kill_at_each_step_of_a_save_loses_no_run(learner, tmp_path):
    run_python(KILLER.replace("NAME", repr(learner)), cwd=tmp_path)
    folders, env = list(tmp_path.glob("killed-*")), jb_env.make("JB-Ice-v0")
    assert len(folders) > 10
    assert len({Run.open(folder).progress["steps"] for folder in folders}) == 2  # before and after
    for folder in folders:
        assert jb_agents.load(folder, env)(env.reset(seed=0)[0]) in env.action_space
        assert resume(folder) == 300
        assert not list(folder.rglob("part*"))


@needs_unix
def test_eight_trainings_started_together_give_eight_whole_runs(tmp_path):
    code = """
        import multiprocessing, sys, jb_agents
        sys.modules["tensorboard"] = None
        jb_agents.train("JB-Ice-v0", 1, fast=True, folder="warm-up", max_episode_steps=9)
        context = multiprocessing.get_context("fork")
        barrier = context.Barrier(8)

        def train(seed):
            barrier.wait()
            jb_agents.train("JB-Ice-v0", 5000, fast=True, seed=seed, max_episode_steps=9)

        for each in [context.Process(target=train, args=[seed]) for seed in range(8)]:
            each.start()
    """
    run_python(code, cwd=tmp_path)
    runs = [Run.open(folder) for folder in (tmp_path / "runs").iterdir()]
    assert sorted((run.seed, run.progress["steps"]) for run in runs) == [
        (n, 5000) for n in range(8)
    ]
    assert len({next(run.policy_files()).read_bytes() for run in runs}) == 8


def test_a_folder_in_use_refuses_a_second_trainer(tmp_path):
    with locked(train(tmp_path, fast=True)):
        for second in (lambda: resume(tmp_path, 500), lambda: train(tmp_path, fast=True)):
            with pytest.raises(ValueError, match="in use"):
                second()
    assert resume(tmp_path, 501) == 501


@each_learner
def test_a_second_ctrl_c_waits_for_the_save(learner, tmp_path, monkeypatch):
    def checkpoint_and_continue(trainer, real=Trainer.checkpoint_and_continue):
        if trainer.runner.steps == 96:
            signal.raise_signal(signal.SIGINT)
            monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGINT))
        return real(trainer)

    monkeypatch.setattr(Trainer, "checkpoint_and_continue", checkpoint_and_continue)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, 10_000, learner=learner)
    run = Run.open(tmp_path)
    assert 96 <= run.progress["steps"] <= 100
    assert next(run.policy_files()).read_bytes() == (tmp_path / "policy.npz").read_bytes()


@needs_unix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
@pytest.mark.slow
def test_a_stop_signal_saves_and_the_hint_can_be_pasted(name, tmp_path):
    number = getattr(signal, name)
    command = [sys.executable, "-m", "jb_env", "train", "JB-Ice-v0", "--fast", "-o", "my run"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        env=environment(),
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as child:
        assert "recipe fast/jumpyball" in child.stderr.readline()
        assert child.stderr.readline().startswith("Training my run: 0%")
        assert child.stderr.readline().startswith("Training my run: 10% return")
        child.send_signal(number)
        assert "Saved. Continue with: jb-env train 'my run' --resume" in child.stderr.read()
    assert Run.open(tmp_path / "my run").progress["steps"] > 0


@each_learner
def test_resuming_takes_the_newest_whole_checkpoint_or_refuses(learner, tmp_path, monkeypatch):
    train(tmp_path, learner=learner)
    (tmp_path / "model.zip").unlink(missing_ok=True)
    newest = tmp_path / "checkpoints" / ("160.npz" if learner == "fast" else "160.zip")
    newest.write_bytes(newest.read_bytes()[:999])
    lost = r"160\.\w+ cannot be used.*32 steps are lost"
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "train", lambda self, **_: print(self.runner.steps, file=starts))
        with (tmp_path / "starts").open("w") as starts, pytest.warns(UserWarning, match=lost):
            resume(tmp_path, 192)
    assert (tmp_path / "starts").read_text() == "128\n"
    shutil.rmtree(tmp_path / "checkpoints")
    policy = (tmp_path / "policy.npz").read_bytes()
    with pytest.raises(ValueError, match="no whole checkpoint"):
        resume(tmp_path, 192)
    assert (tmp_path / "policy.npz").read_bytes() == policy


def test_a_run_on_15000_full_levels_can_be_read(tmp_path):
    stored = generate_level(0).to_json()
    Run(tmp_path, "JB-Ice-v0", {"level": [stored] * 15_000}, load_recipe("JB-Ice-v0"), 0).save()
    assert (tmp_path / "run.json").stat().st_size > 64_000_000
    assert len(Run.open(tmp_path).options["level"]) == 15_000


@each_learner
@pytest.mark.parametrize(
    "settings", [{"n_steps": 10**9}, {"policy": {"net_arch": [10**9]}}, {"net_arch": [10**9]}]
)
def test_huge_settings_are_refused_before_any_work(learner, settings, tmp_path):
    with pytest.raises(ValueError, match=r"limit of|must be|unknown setting|refuses"):
        train(tmp_path / "run", settings=settings, learner=learner)
    assert not list(tmp_path.iterdir())


@each_learner
def test_numbers_that_stop_being_finite_leave_the_last_good_checkpoint(
    learner, tmp_path, monkeypatch
):
    def checkpoint_and_continue(trainer, real=Trainer.checkpoint_and_continue):
        going, runner = real(trainer), trainer.runner
        if runner.steps == 96:
            weights = (
                runner.learner._ppo.net.weights[0]
                if learner == "fast"
                else next(runner.learner.model.policy.parameters()).data
            )
            weights[0] = float("nan")
        return going

    monkeypatch.setattr(Trainer, "checkpoint_and_continue", checkpoint_and_continue)
    with pytest.raises(ValueError, match=r"stopped being finite.*checkpoint at (64|96)"):
        train(tmp_path, 320, learner=learner)
    monkeypatch.undo()
    assert resume(tmp_path) == 320


def test_rllibs_runners_share_no_random_stream():
    runners = [gymnasium.make_vec(RUNNER_ID, 16, env_id="JB-Random-v0") for _ in range(2)]
    levels = [envs.reset(seed=seed)[1]["level_seed"] for seed, envs in enumerate(runners)]
    assert len({*levels[0], *levels[1]}) == 32
    assert runners[0].spec.max_episode_steps == 4000
