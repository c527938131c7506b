"""A comparison depends on no order, hides no seed, and claims no more than its seeds show."""

import functools
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

import jb_agents
from jb_agents.comparison.metrics import Scale
from jb_agents.comparison.result import CANNOT_TELL
from jb_agents.runs.run import Run
from jb_env.cli import main
from jb_env.cli.output import print_table
from jb_env.gamekit.registry import lookup
from jb_env.games.jumpyball import generate_level
from jb_env.util.importing import import_object

pytest.importorskip("scipy")
pytest.importorskip("matplotlib").use("agg")
pytestmark = pytest.mark.filterwarnings("ignore:the methods")

ONE, OTHER = (generate_level(seed, rows=80) for seed in range(2))
NAMES = ["_old", "lr$_$3", "$x_{$", "&copy;", "__init__", "[red]a[/b]", "<b>`a`", "a\\$b", "# 1. x"]


def train(folder, env_id="JB-Ice-v0", steps=32, seed=0, settings=None, **options):
    settings = {"n_envs": 2, "n_steps": 8, "net_arch": [4]} | (settings or {})
    options = {"max_episode_steps": 20, "settings": settings, "progress": False} | options
    with warnings.catch_warnings(action="ignore"):
        return jb_agents.train(env_id, steps, seed=seed, folder=folder, **options)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def values(*folders, **options):
    rows = jb_agents.compare(list(folders), episodes=2, **options).rows
    return {row["method"]: row["values"] for row in rows}


@pytest.mark.parametrize(
    ("first", "second", "cause", "named"),
    [
        ({"level": ONE}, {"level": OTHER}, "levels", {"level": ONE}),
        ({}, {"env_id": "JB-Sky-v0"}, "levels", {"level": ONE}),
        ({}, {"env_id": "JB-Random-v0"}, "levels", {"id": "JB-Gauntlet-v0", "patience": 5}),
        ({}, {"gravity": 0.5}, "gravity", {"gravity": 0.5}),
        ({}, {"time_penalty": 5}, "time_penalty", {"time_penalty": 1}),
        ({}, {"max_episode_steps": 9}, "max_episode_steps", {"max_episode_steps": 15}),
    ],
)
@pytest.mark.slow
def test_runs_of_different_envs_are_scored_only_on_a_named_one(first, second, cause, named):
    train("a", **first), train("b", seed=1, **second)
    for order in ("ab", "ba"):
        with pytest.raises(ValueError, match=f"trained with different {cause}, so say what"):
            values(*order)
    assert values("a", "b", **named) == values("b", "a", **named)


def test_a_default_that_is_spelled_out_is_no_difference():
    train("a"), train("b", gravity=1.0, landing_hint=False)
    assert values("a", "b") == values("b", "a")


def test_a_folder_with_a_built_in_agents_name_is_that_folder():
    shutil.copytree(train("a"), "expert")
    found = values("a", "expert")
    assert found["a"] == found["expert"]


def test_runs_that_differ_in_more_than_their_seeds_are_no_method():
    train("group/a"), train("group/b", seed=1, settings={"gamma": 0.5})
    with pytest.raises(ValueError, match=r"differ in more than their seeds: in gamma"):
        values("group")


@pytest.mark.parametrize("command", ["compare", "gauntlet"])
def test_a_missing_seed_is_refused_by_name(command, capsys):
    train("group/seed-0"), train("group/seed-1", seed=1)
    Path("group/seed-1/run.json").unlink()
    assert main([command, "group"]) == 2
    assert "seed-1" in capsys.readouterr().err


def test_an_unfinished_seed_is_marked_and_withholds_the_verdict():
    for seed, steps in enumerate((64, 64, 32)):
        run = Run.open(train(f"group/seed-{seed}", seed=seed, steps=steps))
    run.recipe.steps = 64
    run.save()
    with pytest.warns(UserWarning, match="seed 2 at 32"):
        result = jb_agents.compare({"far": [900, 901, 902], "mine": "group"}, episodes=2)
    assert result.difference("mine").high < 0
    assert (result.rows[1]["verdict"], result.rows[1]["unfinished"]) == (CANNOT_TELL, [2])
    assert "(unfinished)" in repr(result)
    assert result.plot("curves").axes[0].lines[0].get_xdata()[-1] == 64


def test_the_other_seeds_go_on_where_one_stopped_and_the_figure_says_so():
    curves = [([0, 10, 20], [0, 4, 8]), ([0, 10, 19], [0, 5, 10]), ([0, 10], [0, 0])]
    seeds = [{"return": y[-1], "curve": {"steps": x, "return": y}} for x, y in curves]
    figure = jb_agents.compare({"a": seeds}).plot("curves")
    mean, cross = figure.axes[0].lines
    assert mean.get_xydata()[[1, -1]].tolist() == [[10, 3], [20, 9]]
    assert cross.get_xydata().tolist() == [[10, 0]]
    assert figure.axes[0].get_legend().get_texts()[0].get_text() == "a (3 seeds, 1 stopped early)"
    assert "stopped early" in figure.get_supxlabel()


@pytest.mark.parametrize(
    ("seeds", "verdict"), [(2, CANNOT_TELL), (3, CANNOT_TELL), (4, "higher than a")]
)
def test_equal_seeds_give_no_interval(seeds, verdict):
    result = jb_agents.compare({"a": [1] * seeds, "b": [2] * seeds})
    row = result.rows[1]
    assert (row["low"], row["difference_low"], row["verdict"]) == (None, None, verdict)
    assert "give no interval (a, b)" in repr(result)


def test_two_seeds_that_happen_to_agree_name_no_winner():
    result = jb_agents.compare({"a": [-25.6, -25.5], "b": [95.1, 95.2]})
    assert result.rows[1]["verdict"] == CANNOT_TELL
    assert "Two seeds are too few" in repr(result)


def test_a_collapsed_seed_does_not_stretch_an_interval_beyond_the_seeds():
    result = jb_agents.compare({"a": [94, 95, 96], "b": [85, 92, -25.5]})
    row = result.rows[1]
    assert (row["low"], row["high"]) == (-25.5, 92)
    assert (row["difference_high"], row["verdict"]) == (0, CANNOT_TELL)  # Three may part by chance.
    assert "85.0, 92.0, -25.5" in repr(result)
    result = jb_agents.compare({"a": [94, 95, 96, 95], "b": [85, 92, -25.5, 90]})
    assert result.difference("b").high == pytest.approx(92 - result.rows[0]["low"])


@pytest.mark.parametrize(
    ("metric", "seeds", "limits"),
    [
        ("return", [20, 55, 90], (-np.inf, 100)),
        ("falls", [0.1, 2, 5], (0, np.inf)),
        ("progress", [0.2, 0.5, 0.9], (0, 1)),
        ("success_without_falls", [0.2, 0.5, 0.9], (0, 1)),
    ],
)
def test_an_interval_ends_where_its_metric_does(metric, seeds, limits):
    free = Scale().mean(seeds)
    found = Scale.of(metric, seeds, lookup("JB-Ice-v0").game).mean(seeds)
    assert found[1:] == tuple(np.clip(free[1:], *limits)) != free[1:]


def test_rates_differ_by_at_most_everything():
    result = jb_agents.compare({"a": [0, 0, 0], "b": [0.2, 0.9, 1]}, metric="success")
    assert result.difference("b").high == 1


@pytest.mark.parametrize(("seeds", "mean", "least"), [(3, 80, 0.94), (3, 0, 0.9), (5, 0, 0.94)])
def test_the_interval_still_holds_the_true_mean(seeds, mean, least):
    samples = np.random.default_rng(0).normal(mean, 5, (1000, seeds))
    assert np.mean([low < mean < high for _, low, high in map(Scale().mean, samples)]) >= least


@pytest.mark.parametrize(("lives", "words"), [(None, "any number of falls"), (1, "no fall")])
def test_success_says_whether_falls_are_allowed(lives, words):
    result = jb_agents.compare(train("a", lives=lives), metric="success", episodes=2)
    assert f"A success allows {words}." in repr(result)


def test_a_study_says_whether_falls_are_allowed():
    quick = {"effort": 0.01, "episodes": 2, "progress": False}
    for options, words in (({}, "no fall"), ({"lives": 3}, "2 falls")):
        result = jb_agents.study(ONE, "random", options=options, **quick)
        assert words in repr(result)
        assert words in result.plot_agents().axes[0].get_xlabel()


def texts_of(figure):
    figure.canvas.draw()
    found = figure.findobj(lambda each: hasattr(each, "get_parse_math"))
    return [each.get_text() for each in found if not each.get_parse_math()]


def test_the_names_of_methods_and_metrics_stay_text():
    def seeds(metric):
        return [{metric: n, "curve": {"steps": [0, 1], metric: [0, n]}} for n in (1, 2, 4)]

    result = jb_agents.compare({name: seeds("return") for name in NAMES})
    assert {*NAMES, *(f"{name} (3 seeds)" for name in NAMES)} <= set(texts_of(result.plot()))
    for name in NAMES:
        result = jb_agents.compare({name: seeds(name), "b": [{name: 9}]}, metric=name)
        tokens = MarkdownIt("commonmark").enable("table").parse(result.to_markdown())
        lines = [each.children for each in tokens if each.children]
        assert {part.type for line in lines for part in line} == {"text"}
        texts = [line[0].content for line in lines]
        assert name in texts
        assert texts[0].startswith(f"Mean {name}.")
        if name in NAMES[:3]:
            assert {name, f"final {name}"} <= set(texts_of(result.plot()))


def test_the_names_of_agents_stay_text(capsys):
    agents = dict.fromkeys(NAMES, "random")
    result = jb_agents.study(ONE, agents, effort=0.01, episodes=1, progress=False)
    assert set(NAMES) <= set(texts_of(result.plot_agents()))
    print_table(["[red]a[/b]", ":smile:"], [["x", "y"]])
    assert capsys.readouterr().out.split()[:2] == ["[red]a[/b]", ":smile:"]


def test_the_arguments_of_wrappers_are_listed():
    Path("mine.py").write_text(
        "import gymnasium\n"
        "class Scaled(gymnasium.vector.VectorRewardWrapper):\n"
        "    def __init__(self, env, scale):\n"
        "        super().__init__(env)\n"
        "        self.scale = scale\n"
        "    def rewards(self, rewards):\n"
        "        return self.scale * rewards\n"
    )
    scaled = import_object("mine.py:Scaled")
    for name, scale in (("a", 1), ("b", 2)):
        train(name, wrappers=[functools.partial(scaled, scale=scale)])
    settings = jb_agents.compare(["a", "b"], episodes=2).settings
    assert settings == {"Scaled.scale": {"a": 1, "b": 2}}
