"""A user's learner gets run folders, resuming, curves, diagnostics and scoring."""

import csv
import json
import random
import re
import signal
import sys
import time

import numpy as np
import pytest
from kit import EXAMPLES, TESTS
from tiny_learner import Bandit

import jb_agents
import jb_env
from jb_agents import learner as learners
from jb_agents.runs.run import Run
from jb_agents.training.measuring.curve import CurvePlayer
from jb_env.cli import main
from jb_env.core.playing.rollout import Rollout
from jb_env.util.errors import GameError
from jb_env.util.importing import import_object

FORWARD = 3


def train(folder, learner=Bandit, steps=None, **rest):
    options = {"progress": False, "max_episode_steps": 20} | rest
    return jb_agents.train("JB-Ice-v0", steps, learner=learner, folder=folder, **options)


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def variant(name="Variant", **members):
    return type(name, (Bandit,), members | {"__module__": __name__})


def test_a_name_that_it_logs_is_no_formula_in_a_spreadsheet(tmp_path):
    def learn(self, steps, total):
        Bandit.learn(self, steps, total)
        return {"=1+1": -2.0}

    train(tmp_path, variant(learn=learn))
    assert table(tmp_path / "diagnostics.csv")[-1]["'=1+1"] == "-2.0"


def test_it_gets_a_run_with_a_curve_and_diagnostics_that_names_it(tmp_path):
    run = Run.open(train(tmp_path, settings={"bonus": 1}, seed=3))
    assert (run.learner, run.seed, run.recipe.settings["bonus"]) == ("tiny_learner:Bandit", 3, 1)
    curve, diagnostics = table(tmp_path / "curve.csv"), table(tmp_path / "diagnostics.csv")
    assert [int(row["steps"]) for row in curve] == [0, 32, 64, 96, 128, 160]
    assert {row["episodes"] for row in curve} == {"greedy"}
    seconds = [float(row["cpu_seconds"]) for row in curve]
    assert seconds == sorted(seconds)
    totals = json.loads((tmp_path / "checkpoints/160.ckpt").read_text())
    assert float(diagnostics[-1]["best"]) == pytest.approx(max(totals), rel=1e-4)
    assert [bool(row["training_return"]) for row in diagnostics] == [0, 0, 1, 0, 0]  # 20 steps each
    env = jb_env.make("JB-Ice-v0", max_episode_steps=20)
    assert jb_agents.record(tmp_path, env).actions == [np.argmax(totals)] * 20


def test_a_resumed_learner_goes_on_from_its_checkpoint_with_a_new_seed(tmp_path):
    seen = []

    def learn(self, steps, total):
        seen.append((steps, total, self.seed, self.totals.any()))
        return Bandit.learn(self, steps, total)

    kind = variant(learn=learn)
    train(tmp_path, kind, 32)
    train(tmp_path, kind, 64, resume=True)
    assert seen[0] == (0, 32, 0, False)
    assert (seen[1][:2], seen[1][2] != 0, seen[1][3]) == ((32, 64), True, True)
    with pytest.raises(ValueError, match="its learner is test_own_learner:Variant"):
        train(tmp_path, Bandit, 96, resume=True)


def test_a_run_never_imports_its_learner_and_says_what_to_pass(tmp_path, monkeypatch):
    train(tmp_path)
    monkeypatch.setattr(learners, "_DEFINED", {})
    monkeypatch.delitem(sys.modules, "tiny_learner")
    with pytest.raises(ValueError, match=r"import or define Bandit.*--import tiny_learner\.py"):
        jb_agents.load(tmp_path, jb_env.make("JB-Ice-v0"))
    with pytest.raises(ValueError, match=r"--learner tiny_learner\.py:Bandit"):
        train(tmp_path, None, 320, resume=True)
    assert "tiny_learner" not in sys.modules


def test_the_command_trains_and_scores_it(tmp_path, capsys):
    named = f"{TESTS / 'tiny_learner.py'}:Bandit"
    words = ["train", "JB-Ice-v0", "--learner", named, "-o", str(tmp_path), "--set", "bonus=2"]
    assert not main([*words, "-O", "max_episode_steps=20"])
    assert re.search(r"100 episodes.*--import .*tiny_learner\.py", capsys.readouterr().out, re.S)
    assert Run.open(tmp_path).recipe.settings["bonus"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"learner": dict}, "a subclass of jb_agents.Learner"),
        ({"learner": jb_agents.Learner}, "needs the methods agent, learn, restore, save"),
        ({"learner": variant(suffix="pt")}, 'suffix must be like ".pt"'),
        ({"learner": variant(defaults={"f": print})}, "the setting f cannot be stored"),
        ({"learner": variant(learn=lambda *_: None)}, "learn took no step"),
        ({"learner": variant(learn=lambda *a: [Bandit.learn(*a)])}, "a dict of single numbers"),
        ({"learner": variant(save=lambda _, path: np.savez(path))}, 'as in suffix = ".npz"'),
        ({"learner": variant(learn=lambda *a: Bandit.learn(*a) | {"loss": np.nan})}, "finite"),
        ({"settings": {"bonos": 1}}, "did you mean 'bonus'"),
        ({"settings": {"learning_rate": 0.1}}, "unknown setting of this learner"),
        ({"settings": {"bonus": "much"}}, "bonus must be a number"),
        ({"bonus": 1}, r'settings=\{"bonus": 1\}'),
        ({"fast": True}, "either fast or learner"),
        ({"recipe": "jumpyball"}, "is for the learner sb3"),
    ],
)
def test_a_mistake_is_named(arguments, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train(tmp_path, **arguments)


def test_it_learns_under_the_shaping_and_a_curriculum(tmp_path):
    settings = {"shaping.time_penalty": 100, "level_replay": {}}
    options = {"progress": False, "max_episode_steps": 5, "settings": settings}
    jb_agents.train("JB-Random-v0", learner=Bandit, folder=tmp_path, **options)
    run = Run.open(tmp_path)
    assert run.diagnostics[-1]["training_return"] < -10 < run.curve[-1].mean_return
    assert (tmp_path / "checkpoints/160.levels.json").exists()


def test_the_curves_points_lie_closest_at_the_start(tmp_path):
    steps = [point.steps for point in Run.open(train(tmp_path, steps=6400)).curve]
    assert (len(steps), steps[-1]) == (11, 6400)
    assert steps[3] <= 320
    assert np.diff(steps).tolist() == sorted(np.diff(steps))


@pytest.mark.parametrize(
    ("action", "options", "is_cut_short"),
    [(0, {}, True), (0, {"patience": 300}, False), (FORWARD, {}, False)],
)
def test_the_curve_skips_only_steps_that_it_can_foresee(action, options, is_cut_short, tmp_path):
    calls, options = [], options | {"max_episode_steps": 600}

    def agent(obs):
        calls.append(1)
        return np.full(len(obs), action)

    score = CurvePlayer(Run(tmp_path, "JB-Ice-v0", options, None, 0)).play(agent)
    played, rollout = len(calls), Rollout(jb_env.make_vec("JB-Ice-v0", 16, **options), 2_000_000)
    rollout.finish(agent)
    assert score.mean_return == pytest.approx(rollout.returns.mean())
    assert played == (200 if is_cut_short else rollout.steps)


def test_the_curve_goes_on_to_a_long_time_limit(tmp_path):
    run = Run(tmp_path, "JB-Ice-v0", {"frame_skip": 1}, None, 0)
    score = CurvePlayer(run).play(lambda obs: np.zeros(len(obs), int))
    assert score.mean_return == pytest.approx(-0.1 * 256, abs=0.2)  # 16,000 steps are 256 seconds.


def test_a_training_without_a_time_limit_ends_and_says_where_it_cut_episodes(tmp_path):
    kind = variant(agent=lambda _: lambda obs: np.zeros(len(obs), int))
    with pytest.warns(UserWarning, match="no time limit|has failed") as caught:
        train(tmp_path, kind, 32, max_episode_steps=-1)
    assert sum("cuts episodes off at 20,000 steps" in str(w.message) for w in caught) == 1


@pytest.mark.slow
def test_one_ctrl_c_stops_a_slow_scoring_and_saves(tmp_path):
    calls = []

    def agent(self):
        def play(obs):
            if self.totals.any():
                calls.append(calls or signal.raise_signal(signal.SIGINT))
                time.sleep(0.05)
            return np.full(len(obs), FORWARD)

        return play

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, variant(agent=agent), max_episode_steps=200)
    assert len(calls) < 100
    assert Run.open(tmp_path).progress["steps"] == 32


def test_one_ctrl_c_saves_although_the_agent_hangs(tmp_path, monkeypatch):
    pressed = []

    def agent(self):
        def play(obs):
            if self.totals.any():
                pressed.append(pressed or signal.raise_signal(signal.SIGINT))
                for _ in range(6000):
                    time.sleep(0.01)
                pytest.fail("it was not cut off")
            return np.full(len(obs), FORWARD)

        return play

    monkeypatch.setattr("jb_agents.training.trainer._PROBE_PATIENCE", 0.3)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, variant(agent=agent))
    assert Run.open(tmp_path).progress["steps"] == 32


def test_a_games_fault_that_the_curve_meets_ends_the_training(tmp_path, monkeypatch):
    def play(*_):
        raise GameError("a fault in the game")

    monkeypatch.setattr(CurvePlayer, "play", play)
    with pytest.raises(GameError):
        train(tmp_path)


def test_an_agent_that_fails_in_the_curve_costs_one_warning(tmp_path):
    with pytest.warns(UserWarning, match="could not play the agent.*division by zero") as caught:
        train(tmp_path, variant(agent=lambda _: lambda obs: 1 / 0))
    assert (len(caught), Run.open(tmp_path).progress["steps"]) == (1, 160)


TINY = {"n_envs": 4, "n_steps": 8, "batch_size": 16}


@pytest.mark.parametrize("learner", ["fast", "sb3", "torch"])
def test_training_changes_no_global_state(learner, tmp_path):
    torch = pytest.importorskip("torch")
    from threadpoolctl import threadpool_info, threadpool_limits

    def state():
        generators = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state()
        flags = torch.backends.cudnn.deterministic, torch.distributions.Distribution._validate_args
        blas = [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]
        return *generators[:2], generators[2].tolist(), flags, torch.get_num_threads(), set(blas)

    import stable_baselines3  # noqa: F401 (it may load another BLAS)

    kind = import_object(f"{EXAMPLES / 'torch_ppo.py'}:TorchPPO") if learner == "torch" else learner
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    with threadpool_limits(2, "blas"):
        before = state(), np.geterr()
        train(tmp_path, kind, 32, settings=TINY)
        train(tmp_path, kind, 64, resume=True)
        jb_agents.load(tmp_path, jb_env.make("JB-Ice-v0"))
        after = state(), np.geterr()
    torch.set_num_threads(threads)
    assert after == before


class TestTheTorchExample:
    @pytest.fixture
    def kind(self):
        pytest.importorskip("torch")
        return import_object(f"{EXAMPLES / 'torch_ppo.py'}:TorchPPO")

    @pytest.mark.slow
    def test_it_learns_ice_and_logs_its_health(self, kind, tmp_path):
        run = Run.open(train(tmp_path, kind, 150_000, max_episode_steps=400))
        assert run.curve[0].mean_return < 0
        assert run.curve[-1].mean_return > 20
        names = {"entropy", "kl", "clip_fraction", "policy_loss", "value_loss"}
        assert names | {"explained_variance"} <= run.diagnostics[-1].keys()
        envs = jb_env.make_vec("JB-Ice-v0", 4, max_episode_steps=400)
        assert jb_agents.evaluate(tmp_path, envs, 4).mean_return > 20

    @pytest.mark.parametrize(
        ("env_id", "options"),
        [("JB-Minesweeper-v0", {}), ("JB-Ice-v0", {"obs_type": "pixels", "screen_size": 16})],
    )
    def test_it_takes_masks_and_pixels_and_resumes(self, kind, env_id, options, tmp_path):
        options = options | {"max_episode_steps": 9, "settings": TINY, "progress": False}
        for steps, resume in ((64, False), (128, True)):
            jb_agents.train(env_id, steps, learner=kind, folder=tmp_path, resume=resume, **options)
        assert [point.steps for point in Run.open(tmp_path).curve] == [0, 32, 64, 96, 128]
