"""A sweep trains every combination, and `compare` chooses and reports its winner."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from kit import EXAMPLES, environment
from tiny_learner import Bandit

import jb_agents
import jb_env
from jb_agents.evaluation import Evaluation
from jb_agents.gauntlet import protocol
from jb_agents.gauntlet.tracks import SPLITS
from jb_agents.parallel.jobs import attempt
from jb_agents.runs.run import Run
from jb_env.cli import main

pytest.importorskip("scipy")
pytestmark = pytest.mark.filterwarnings("ignore:.*has failed", "ignore:.*not an entry")
SWEEP = {"action": [0, 3], "lives": [1, 2]}


class Fixed(Bandit):
    defaults = Bandit.defaults | {"steps": 32, "action": 0}

    def learn(self, steps, total):
        assert self.settings["action"] >= 0, "no such action"
        return super().learn(steps, total)

    def agent(self):
        return lambda obs: np.full(len(obs), max(self.settings["action"], 0))


@pytest.fixture
def in_this_process(monkeypatch):
    """Starting a process for each run would take most of a test's time."""

    def run(keys, packed_job, receive, _):
        for key in keys:
            messages = []
            failure = attempt(packed_job(key), messages.append)
            for message in filter(None, [*messages, failure]):
                receive(key, message)

    monkeypatch.setattr("jb_agents.training.groups.run_in_processes", run)
    monkeypatch.setattr("jb_agents.training.groups.pack", lambda job, *_, **__: job)


def train(folder, env_id="JB-Ice-v0", **rest):
    options = {"learner": Fixed, "progress": False, "max_episode_steps": 40} | rest
    return jb_agents.train(env_id, folder=folder, **options)


def runs_of(folder):
    return [Run.open(path.parent) for path in sorted(folder.glob("*/seed-*/run.json"))]


@pytest.mark.slow
def test_the_winner_is_chosen_on_some_episodes_and_reported_on_others(tmp_path, in_this_process):
    folder = train(tmp_path / "sweep", sweep=SWEEP, seeds=2, seed=5)
    found = [(x.recipe.settings["action"], x.options["lives"], x.seed) for x in runs_of(folder)]
    assert found == [(a, b, seed) for a in (0, 3) for b in (1, 2) for seed in (5, 6)]
    result = jb_agents.compare(folder, episodes=4)
    assert [row["combination"]["action"] for row in result.rows] == [3, 3, 0, 0]
    envs = jb_env.make_vec("JB-Ice-v0", 4, max_episode_steps=40)
    chosen, reported = (
        jb_agents.evaluate(f"{result.winner['folder']}/seed-5", envs, 4, seed).mean_return
        for seed in (SPLITS["validation"].first_episode_seed, None)
    )
    assert (result.rows[0]["mean"], result.winner["mean"]) == pytest.approx((chosen, reported))
    assert chosen != reported
    effects = {(each["setting"], each["value"]): each for each in result.effects}
    assert effects["action", 3]["mean"] == effects["lives", 1]["best"] == pytest.approx(chosen)
    assert effects["lives", 1]["mean"] == pytest.approx((chosen + result.rows[-1]["mean"]) / 2)
    assert [ax.get_title() for ax in result.plot().axes] == ["action", "lives"]
    for name in ("table.md", "table.csv", "table.json"):
        result.save(tmp_path / name)
        assert "lives" in (tmp_path / name).read_text()
    with pytest.raises(ValueError, match="is a sweep; compare it alone"):
        jb_agents.compare([folder, result.winner["folder"]])


def test_a_failed_run_does_not_end_it_and_cannot_win(tmp_path, in_this_process):
    with pytest.warns(UserWarning, match="seed 0 of 1-action=-1 failed: .*no such action"):
        train(tmp_path, sweep={"action": [-1, 0]})
    result = jb_agents.compare(tmp_path, episodes=1)
    assert [row["method"] for row in result.rows] == ["action=0"]
    assert "unfinished runs: action=-1" in " ".join(str(result).split())


@pytest.mark.slow
def test_it_resumes_and_gains_seeds(tmp_path, in_this_process):
    train(tmp_path, sweep=SWEEP)
    shutil.rmtree(tmp_path / "4-action=3-lives=2")
    with pytest.raises(ValueError, match="action=3, lives=2: its runs are missing; repeat"):
        train(tmp_path, resume=True)
    with pytest.raises(ValueError, match="holds the sweep action=0, 3; lives=1, 2"):
        train(tmp_path, sweep={"action": [0, 3]}, resume=True)
    train(tmp_path, sweep=SWEEP, resume=True)
    assert not main(["train", str(tmp_path), "--resume", "--seeds", "2", "--steps", "64"])
    assert [(run.seed, run.progress["steps"]) for run in runs_of(tmp_path)] == [
        (0, 64),
        (1, 64),
    ] * 4


def test_on_the_gauntlet_it_never_plays_the_test_split(tmp_path, in_this_process, monkeypatch):
    played = []

    def play(agent, part, options, levels, seed):
        played.append((levels, seed))
        return Evaluation([{"success": True}])

    monkeypatch.setattr(protocol, "_play", play)
    train(tmp_path, "JB-GauntletWild-v0", sweep={"action": [0, 3]})
    assert "curriculum track, validation split" in str(jb_agents.compare(tmp_path))
    first, seed, _ = SPLITS["validation"]
    assert played[:2] == [(range(first, first + 500), seed)] * 2
    ((levels, other_seed),) = played[2:]
    assert levels.start >= first + 500
    assert other_seed >= seed + 2000
    with pytest.raises(ValueError, match="never plays the test split"):
        jb_agents.compare(tmp_path, track="levels", split="test")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sweep": [1, 2]}, "sweep must be a dict"),
        ({"sweep": {"action": 1}}, "needs from 2 to 1,000 values of action"),
        ({"sweep": {"action": [1, 1]}}, "action=1 twice"),
        ({"sweep": {"acton": [1, 2]}}, "did you mean 'action'"),
        ({"sweep": {"lives": [1, -1]}}, "cannot train lives=-1"),
        ({"sweep": SWEEP, "lives": 3}, "lives is also given outside"),
        ({"sweep": SWEEP, "seeds": 251}, "1,004 runs, above the limit"),
    ],
)
def test_a_mistake_is_refused_before_any_folder_is_made(arguments, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "sweep", **arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_command_trains_in_processes_and_names_the_winner(tmp_path, capsys):
    words = "train JB-Ice-v0 --steps 8 --set n_envs=4 -O max_episode_steps=3 --json"
    assert not main([*words.split(), "--sweep", "net_arch=[4],[4,4]", "-o", str(tmp_path)])
    assert json.loads(capsys.readouterr().out)["winner"]["combination"]["net_arch"] in ([4], [4, 4])
    assert [run.recipe.settings["net_arch"] for run in runs_of(tmp_path)] == [[4], [4, 4]]


@pytest.mark.slow
def test_the_optuna_example_runs(tmp_path):
    pytest.importorskip("optuna")
    command = [sys.executable, EXAMPLES / "optuna_search.py", "2", "256"]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment(), text=True)
    assert "'gamma': 0.9" in output
    assert "Mean return in 100 episodes of JB-Sky-v0" in output
