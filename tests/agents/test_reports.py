"""What `train` and `evaluate` print is true, and can be pasted."""

import json
import shlex
import signal
import sys
from pathlib import Path

import gymnasium
import pytest
from kit import TESTS

import jb_agents
import jb_env
from jb_agents import learner
from jb_agents.gauntlet.tracks import SPLITS
from jb_agents.policies.loading import WEIGHTS
from jb_agents.runs.run import Run
from jb_agents.training.trainer import Trainer
from jb_env.cli import main
from jb_env.gamekit.registry import ENTRIES

TINY = {"settings": {"n_envs": 2, "n_steps": 8}, "max_episode_steps": 5, "progress": False}
GAME = """
import jb_env
from jb_env.games.jumpyball.game import JumpyBall

jb_env.register("Mine-v0", base="JB-Ice-v0", game=type("Mine", (JumpyBall,), {}))
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("start", ["--import mine train Mine-v0", "train mine.py:Mine-v0"])
@pytest.mark.slow
def test_every_printed_command_runs_in_a_new_process(start, capsys, monkeypatch):
    def paste(after):
        printed = "".join(capsys.readouterr()).partition(after)[2].splitlines()[0]
        del ENTRIES["Mine-v0"], gymnasium.registry["Mine-v0"]
        del sys.modules["mine"], sys.modules["own"]
        monkeypatch.setattr(learner, "_DEFINED", {})
        program, *words = shlex.split(printed)
        assert (program, main(words)) == ("jb-env", 0)

    def interrupt_once(trainer, real=Trainer.checkpoint_and_continue):
        monkeypatch.setattr(Trainer, "checkpoint_and_continue", real)
        signal.raise_signal(signal.SIGINT)

    Path("mine.py").write_text(GAME)
    Path("own.py").write_text((TESTS / "tiny_learner.py").read_text())
    monkeypatch.setattr(Trainer, "checkpoint_and_continue", interrupt_once)
    monkeypatch.setattr("jb_env.cli.commands.watch.has_screen", lambda: False)
    flags = ["--learner", "own.py:Bandit", "-Omax_episode_steps=3", "-o", "my run"]
    assert main([*start.split(), *flags]) == 130
    paste("Continue with: ")
    paste("Watch it with: ")
    del sys.modules["own"]


def test_evaluate_says_whether_a_success_allows_falls(capsys):
    result = jb_agents.evaluate(WEIGHTS / "JB-Random-v0.npz", jb_env.make_vec("JB-Sky-v0", 8), 8)
    flawless = [each["success"] and not each["falls"] for each in result.episodes]
    assert result.metrics["success_without_falls"].mean == sum(flawless) / 8 < result.success_rate
    assert repr(result).endswith("A success allows any number of falls.")
    for lives, words in ((1, "no fall."), (3, "2 falls.")):
        assert main(["evaluate", "JB-Ice-v0", "--episodes=1", f"-Olives={lives}"]) == 0
        printed = " ".join(capsys.readouterr().out.split())
        assert f"A success allows {words}" in printed
        assert "success_without_falls" in printed


@pytest.mark.parametrize("words", ["JB-GauntletMines-v0", "JB-Minesweeper-v0 -Opreset=expert"])
def test_an_everyday_score_leaves_the_gauntlets_boards_alone(words, capsys):
    assert main(["evaluate", *words.split(), "--agent=random", "--episodes=1", "--json"]) == 0
    env = jb_env.make(words.split()[0])
    seeds = {
        json.loads(capsys.readouterr().out)["seed"],
        jb_agents.evaluate("random", env, 1).conditions["seed"],
        jb_agents.record("random", env).seed,
    }
    assert seeds == {4_000_000}
    assert [split.first_episode_seed for split in SPLITS.values()] == [1_000_000, 3_000_000]


def test_too_many_episodes_are_refused_at_once(capsys):
    assert main(["evaluate", "JB-Ice-v0", "--episodes", "99999999999"]) == 2
    assert "episodes must be an integer from 1 to 1,000,000" in capsys.readouterr().err


def test_a_run_loads_while_any_copy_of_its_newest_policy_is_whole():
    run, env = jb_agents.train("JB-Ice-v0", 64, **TINY), jb_env.make("JB-Ice-v0")
    obs = env.reset(seed=0)[0]
    expected = jb_agents.load(run, env).values(obs)
    older = Run.open(run).checkpoints(".policy.npz")[1].read_bytes()
    for name, content in (("checkpoints/64.policy.npz", b"PK"), ("policy.npz", older)):
        (run / name).write_bytes(content)
        assert jb_agents.load(run, env).values(obs) == expected
    (run / "checkpoints/64.npz").write_bytes(b"PK")
    with pytest.raises(jb_env.FormatError, match="no whole policy or checkpoint of step 64"):
        jb_agents.load(run, env)
