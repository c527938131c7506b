"""`compare`: its verdicts, how it scores runs, and what it writes."""

import csv
import json
import re
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import jb_agents
import jb_env
from jb_agents.comparison.result import CANNOT_TELL
from jb_env.cli import main

pytest.importorskip("scipy")
pytest.importorskip("matplotlib").use("agg")

TINY = {"n_envs": 2, "n_steps": 8, "net_arch": [4]}


def train(folder, seed=0, steps=32, env_id="JB-Ice-v0", settings=None, **options):
    options = {"max_episode_steps": 20, "settings": TINY | (settings or {}), **options}
    with warnings.catch_warnings(action="ignore"):
        return jb_agents.train(env_id, steps, seed=seed, folder=folder, progress=False, **options)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("methods")
    for seed in range(2):
        train(folder / "base" / f"seed-{seed}", seed)
        train(folder / "mine" / f"seed-{seed}", seed, settings={"gamma": 0.5})
    return folder


@pytest.fixture
def runs(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "runs"))


def share_with_a_winner(draw, methods=2, gap=0):
    def has_winner():
        values = {f"m{place}": draw() + gap * place for place in range(methods)}
        return any(row["verdict"] != CANNOT_TELL for row in jb_agents.compare(values).rows[1:])

    return np.mean([has_winner() for _ in range(1000)])


@pytest.mark.parametrize("collapsing", [0, 0.2])
@pytest.mark.parametrize("seeds", [3, 5, 10])
@pytest.mark.slow
def test_equal_methods_seldom_get_a_winner(seeds, collapsing):
    rng = np.random.default_rng(seeds)
    share = share_with_a_winner(
        lambda: rng.normal(80, 5, seeds) * (rng.random(seeds) >= collapsing)
    )
    assert share <= 0.07


@pytest.mark.slow
def test_more_methods_do_not_bring_more_false_winners():
    rng = np.random.default_rng(0)
    assert share_with_a_winner(lambda: rng.normal(80, 5, 5), methods=5) <= 0.07


def test_a_gap_of_two_standard_deviations_is_found_with_five_seeds():
    rng = np.random.default_rng(0)
    assert share_with_a_winner(lambda: rng.normal(80, 5, 5), gap=10) >= 0.7


def test_the_verdict_has_a_direction_and_one_seed_gets_none():
    result = jb_agents.compare({"a": [5, 6, 7], "up": [50, 51, 52], "down": [-9, -8, -7], "b": 99})
    verdicts = [None, "higher than a", "lower than a", CANNOT_TELL]
    assert [row["verdict"] for row in result.rows] == verdicts
    assert result.difference("up", "down").mean == 59
    assert result.rows[3]["low"] is None
    assert "One seed gives no interval" in repr(result)
    assert "give no interval (b)" in repr(jb_agents.compare({"a": [1, 2], "b": [3, 3], "c": 4}))


def test_all_runs_play_the_episodes_of_evaluate(runs):
    result = jb_agents.compare(["base", "mine"], episodes=4)
    envs = jb_env.make_vec("JB-Ice-v0", 4, max_episode_steps=20)
    for row in result.rows:
        folders = [f"{row['method']}/seed-{seed}" for seed in row["seeds"]]
        assert row["values"] == [jb_agents.evaluate(each, envs, 4).mean_return for each in folders]
    assert list(result.settings) == ["gamma"]
    assert result.settings["gamma"]["mine"] == 0.5
    assert re.search(r"Settings that differ:\n +gamma .*mine: 0.5", str(result))
    assert result.warnings == []


def test_a_run_keeps_its_interface_and_gets_the_named_rules(runs):
    own = {"landing_hint": False, "frame_skip": 2}
    train("other", steps=48, lives=1, gravity=0.5, **own)
    with pytest.warns(UserWarning, match="the methods") as caught:
        result = jb_agents.compare(["base", "other"], episodes=4, lives=None, gravity=1.0)
    envs = jb_env.make_vec("JB-Ice-v0", 4, max_episode_steps=20, **own)
    assert result.rows[1]["values"] == [jb_agents.evaluate("other", envs, 4).mean_return]
    said = "\n".join(str(each.message) for each in caught)
    assert "different budgets of steps (base: 32; other: 48)" in said
    assert "landing_hint (base: True; other: False); each is scored with its own" in said
    assert "all are scored with gravity=1.0" in said


def test_other_ids_get_a_warning_and_other_games_a_refusal(runs):
    train("sky", env_id="JB-Sky-v0"), train("shooter", env_id="JB-Megamania-v0")
    with pytest.warns(UserWarning, match="the methods|different") as caught:
        jb_agents.compare(["base", "sky"], episodes=2, id="JB-Ice-v0", max_episode_steps=20)
    assert any("all are scored on JB-Ice-v0" in str(each.message) for each in caught)
    with pytest.raises(ValueError, match="one game at a time"):
        jb_agents.compare(["base", "shooter"], episodes=2)


@pytest.mark.slow
def test_the_command_writes_every_format(runs, capsys):
    names = [f"out.{suffix}" for suffix in ("png", "pdf", "svg", "md", "csv", "json")]
    flags = [word for name in names for word in ("-o", name)]
    assert main(["compare", "base", "new=mine", "--episodes", "2", "--cpu-time", *flags]) == 0
    assert "gamma  base: " in capsys.readouterr().out
    assert Image.open("out.png").width > 1000
    assert Path("out.pdf").read_bytes().startswith(b"%PDF")
    assert "CPU seconds" in Path("out.svg").read_text()
    assert "| new | 2 |" in Path("out.md").read_text()
    rows = json.loads(Path("out.json").read_text())["rows"]
    for row, line in zip(
        rows, csv.DictReader(Path("out.csv").read_text().splitlines()), strict=True
    ):
        assert (float(line["low"]), json.loads(line["values"])) == (row["low"], row["values"])
    assert main(["compare", "base", "new=mine", "--episodes", "2", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["rows"], printed["files"]) == (rows, ["comparison.png"])


def test_a_users_learner_shows_its_diagnostics(runs):
    code = """import jb_agents
class Mine(jb_agents.Learner):
    defaults = {"n_envs": 2, "steps": 2}
    def learn(self, steps, total):
        self.envs.reset(seed=0), self.envs.step([0, 0])
        return {"my_loss": 1.5}
    def agent(self): return "random"
    def save(self, path): path.touch()
    def restore(self, path): pass
"""
    Path("mine.py").write_text(code)
    run = jb_agents.train("JB-Ice-v0", learner="mine.py:Mine", progress=False, max_episode_steps=9)
    result = jb_agents.compare(run, episodes=2)
    panels = {ax.get_title("left"): ax.lines[0].get_ydata() for ax in result.plot().axes}
    assert [*panels] == ["return (greedy)", "success (greedy)", "success without falls", "my loss"]
    assert panels["my loss"].tolist() == [1.5]


def test_a_band_is_the_interval_over_the_seeds():
    seeds = [{"return": top, "curve": {"steps": [0, 9], "return": [0, top]}} for top in (4, 5, 9)]
    result = jb_agents.compare({"a": seeds})
    curves, scores = result.plot().axes
    assert curves.lines[0].get_ydata().tolist() == [0, 6]
    band = curves.collections[0].get_paths()[0].vertices
    assert band[:, 1].max() == pytest.approx(result.rows[0]["high"])
    assert scores.collections[-1].get_offsets()[:, 0].tolist() == [4, 5, 9]


def test_a_name_stays_text_everywhere(tmp_path):
    result = jb_agents.compare({"=1+1": [1, 2], "$\\bad{$ | [a](b)\n\x1b": [2, 3]})
    for suffix in ("png", "csv"):
        result.save(tmp_path / f"out.{suffix}")
    assert "\n'=1+1," in (tmp_path / "out.csv").read_text()
    assert r"| \$\\bad{\$ \| \[a\](b) \\x1b | 2 |" in result.to_markdown()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("base nowhere", "nowhere: no such folder"),
        ("base base", "given twice"),
        ("a=base a=mine", "2 runs with the seed 0"),
        ("base --metric retrun", "return"),
        ("base -o out.jpg", "end a figure's name"),
        ("base -o out.csv --cpu-time", "for a figure"),
        ("base --show dots", "curves"),
        ("base -O livs=1", "lives"),
        ("base/seed-0/checkpoints", "is not a run"),
    ],
)
def test_a_mistake_gets_one_line(runs, capsys, words, message):
    assert main(["compare", "--episodes", "2", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
