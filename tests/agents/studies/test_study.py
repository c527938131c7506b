"""`study`, on all four games."""

import itertools
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from kit import ROOT

import jb_agents
import jb_env
from jb_agents.studies import plots, search
from jb_agents.studies.episodes import opening_roll
from jb_agents.studies.hardness import measure_hardness
from jb_agents.studies.prepared_level import prepare
from jb_env.core.playing.rollout import Rollout
from jb_env.gamekit.level import shipped
from jb_env.games import jumpyball, mario_bros, megamania, minesweeper

QUICK = {"effort": 0.02, "episodes": 4, "progress": False}
GAMES = {
    "jumpyball": lambda seed, difficulty: jumpyball.generate_level(seed, difficulty, rows=150),
    "mario_bros": mario_bros.generate_level,
    "megamania": megamania.generate_level,
    "minesweeper": minesweeper.generate_level,
}
CAUSES = {
    "jumpyball": {"edge", "gap", "hole", "out of time"},
    "mario_bros": {"turtle", "crab", "angry crab", "out of time"},
    "megamania": {"bomb", "out of energy"},
    "minesweeper": {"blunder", "forced guess"},
}


@pytest.fixture(scope="module", params=GAMES)
def studied(request):
    levels = [GAMES[request.param](1, difficulty) for difficulty in (0, 1)]
    return (
        request.param,
        levels,
        jb_agents.study(levels, ["ppo", "random"], **QUICK | {"effort": 0.1}),
    )


def test_the_generators_hard_end_is_harder_than_its_easy_end(studied):
    easy, hard = studied[2].levels
    assert (easy["difficulty"], hard["difficulty"]) == (0, 1)
    assert easy["hardness"] < hard["hardness"]
    for row in (easy, hard):
        assert 0 <= row["hardness_low"] <= row["hardness"] <= row["hardness_high"] <= 1
        assert row["blind_low"] <= row["blind_win_rate"] <= row["blind_high"]


def test_rows_episodes_and_failures_agree(studied):
    name, _, result = studied
    pandas = pytest.importorskip("pandas")
    episodes, failures = pandas.DataFrame(result.episodes), pandas.DataFrame(result.failures)
    rates = episodes.groupby(["level_index", "agent"]).success.mean()
    for (index, row), agent in itertools.product(enumerate(result.levels), result.agents):
        assert row[f"{agent}_win_rate"] == rates[index, agent]
    assert episodes.failures.sum() == (failures.agent != "panel").sum()
    assert (episodes.failures[~episodes.success] > 0).all()
    assert set() < set(failures.cause) <= CAUSES[name]
    assert result.frame(len(failures) - 1).height > 100


def test_places_are_ranked_and_add_up_to_no_more_than_their_level(studied):
    result = studied[2]
    hazards = [place["hazard"] for place in result.places]
    assert hazards == sorted(hazards, reverse=True)
    own, hard = [p for p in result.places if p["level_index"] == 1], result.levels[1]
    assert 0 < sum(place["share"] for place in own) <= 1 + 1e-9
    assert all(place["cause"] not in CAUSES[studied[0]] for place in own)
    assert hard["panel"] == result.conditions["panel"] == f"{studied[0]}-1"


def test_an_episodes_seed_replays_it_in_an_env(studied):
    _, levels, result = studied
    prepared = prepare(levels[1])
    episode = next(e for e in result.episodes if (e["agent"], e["level_index"]) == ("ppo", 1))
    env = jb_env.make(prepared.env_id, **prepared.options)
    blind = Rollout(prepared.batch(1), episode["seed"])
    obs, _ = env.reset(seed=episode["seed"])
    policy, total, ended = jb_agents.load("ppo", env), 0, False
    roll = np.array([opening_roll(episode["seed"])])
    opener = prepared.analyst.first_actions(levels[1], roll)
    action = policy(obs) if opener is None else opener[0]
    while not ended:
        obs, reward, terminated, truncated, _ = env.step(action)
        assert blind.step(np.array([action])).rewards[0] == reward
        total, ended, action = total + reward, terminated or truncated, policy(obs)
    assert total == pytest.approx(episode["return"])
    assert blind.batch.views[0].state()["rng"] == env.unwrapped.state["rng"]


def test_plots(studied):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    result = studied[2]
    for figure in (result.plot_agents(), result.plot_features(), result.plot_range()):
        assert all(ax.get_xlabel() for ax in figure.axes)
        pyplot.close(figure)
    assert len(result.plot_places(1).axes[0].images) == 1
    names = [label.get_text() for label in result.plot_hardness().axes[0].get_yticklabels()]
    assert names == [row["name"] for row in result.levels[::-1]]
    pyplot.close("all")
    pictures = [result.plot_failures(1, agent) for agent in ("panel", "random")]
    assert pictures[0].tobytes() != pictures[1].tobytes()
    with pytest.raises(ValueError, match="did you mean 'random'"):
        result.plot_failures(0, "randon")


def _gap():
    tiles = np.zeros((300, 16), np.uint8)
    tiles[:5] = tiles[-3:] = 1
    return jumpyball.Level(tiles)


@pytest.mark.parametrize(
    "make", [_gap, lambda: mario_bros.Level("\n" * 22 + "-----c" + "\n" * 6 + "1 0 0")]
)
def test_an_unwinnable_level_has_the_hardness_1(make):
    result = measure_hardness(make(), effort=0.02)
    assert result.value == result.interval[1] == 1
    assert result.failure_rate is None


def test_a_seed_fixes_the_result_and_a_level_does_not_depend_on_its_company():
    boards = [minesweeper.generate_level(seed, 0.6, rows=6, columns=7 + seed) for seed in range(2)]
    both, again, other = (jb_agents.study(boards, seed=seed, **QUICK) for seed in (3, 3, 4))
    assert both.failures == again.failures != other.failures
    assert jb_agents.study(boards[1], seed=3, **QUICK).levels == both.levels[1:]
    assert pickle.loads(pickle.dumps(both)).episodes == both.episodes


def test_the_interval_covers_the_hardness():
    board = minesweeper.generate_level(2, 0.7, rows=6, columns=6)
    truth = measure_hardness(board, seed=99, effort=8).value
    intervals = [measure_hardness(board, seed, 0.25).interval for seed in range(40)]
    assert 0.05 < truth < 0.95
    assert sum(low <= truth <= high for low, high in intervals) >= 36


def test_agents_are_names_policies_runs_and_functions():
    level, env = megamania.generate_level(0, 0), jb_env.make("JB-Megamania-v0")

    def fire(obs):
        return np.full(len(obs), 3)

    agents = ["expert", jb_agents.load("expert", env), "ppo", jb_agents.load("ppo", env), fire]
    result = jb_agents.study(level, [*agents, lambda obs: 3], **QUICK)
    assert result.agents == ["expert", "expert 2", "ppo", "policy", "fire", "lambda", "blind"]
    returns = [[e["return"] for e in result.episodes if e["agent"] == a] for a in result.agents]
    assert returns[0] == returns[1] != returns[2] == returns[3] != returns[4] == returns[5]

    run = ROOT / "tests/fixtures/formats/0.1.0/JB-Ice-v0"
    short = GAMES["jumpyball"](0, 0)
    result = jb_agents.study(short, {"mine": run}, options={"max_episode_steps": 5}, **QUICK)
    assert {e["steps"] for e in result.episodes if e["agent"] == "mine"} == {5}
    assert result.levels[0]["hardness"] == measure_hardness(short, effort=0.02).value < 1


def test_levels_are_files_folders_and_ids():
    result = jb_agents.study([shipped("minesweeper"), shipped("minesweeper/patterns.txt")], **QUICK)
    assert [row["name"] for row in result.levels] == ["every-number", "patterns", "patterns"]
    with pytest.raises(ValueError, match="none of these levels is generated"):
        result.plot_range()


@pytest.mark.parametrize(
    ("levels", "keywords", "message"),
    [
        ([], {}, "empty"),
        (7.5, {}, "levels must be"),
        (7, {}, "need their env id"),
        (range(10**9), {}, "at most 100,000"),
        (7, {"env_id": "JB-Ice-v0"}, "makes no levels from seeds"),
        ("JB-Ice-v0", {"practice": -1}, "practice must be"),
        ("JB-Random-v0", {}, "no fixed level"),
        (["JB-Ice-v0", "JB-Megamania-v0"], {}, "one game, not of JumpyBall and Megamania"),
        ("JB-Ice-v0", {"agents": ["best"]}, "unknown agent"),
        ("JB-Ice-v0", {"agents": [7]}, "unknown agent 7; give"),
        ("JB-Ice-v0", {"agents": [lambda obs: [0]]}, "an action for each of 20"),
        ("JB-Ice-v0", {"agents": [lambda obs: 99]}, "an action must be"),
        ("JB-Ice-v0", {"episodes": 0}, "episodes must be"),
        ("JB-Ice-v0", {"seed": -1}, "a seed must be"),
        ("JB-Ice-v0", {"options": {"live": 2}}, "did you mean 'lives'"),
    ],
)
def test_mistakes_are_named(levels, keywords, message):
    with pytest.raises(ValueError, match=message):
        jb_agents.study(levels, progress=False, **keywords)


def test_spearman_equals_scipys():
    stats, (one, other) = (
        pytest.importorskip("scipy.stats"),
        np.random.default_rng(0).poisson(2, (2, 50)),
    )
    assert plots.spearman(one, other) == pytest.approx(stats.spearmanr(one, other)[0])


def test_the_search_says_what_range_it_can_reach(monkeypatch):
    def measure(level, *_, **__):
        return SimpleNamespace(value=0.2 + 0.4 * level)

    monkeypatch.setattr(search, "measure_hardness", measure)
    found = next(search.search(lambda seed, difficulty: difficulty, 0.55))
    assert found.difficulty == pytest.approx(0.875, abs=0.07)
    with pytest.raises(ValueError, match=r"reaches about 0\.20 to 0\.60"):
        next(search.search(lambda seed, difficulty: difficulty, 0.9))


def test_the_search_outlasts_a_run_of_misses_on_both_sides(monkeypatch):
    def measure(level, *_, **__):
        return SimpleNamespace(value=0.5 if level == 300 else 0.4 + 0.2 * (level % 2))

    monkeypatch.setattr(search, "measure_hardness", measure)
    assert next(search.search(lambda seed, difficulty: seed, 0.5)).seed == 300


def test_many_levels_keep_their_names():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    row = {"hardness": 0.5, "hardness_low": 0.4, "hardness_high": 0.6}
    figure = plots.ranking([row | {"name": f"$_{n}"} for n in range(170)])
    assert len({tick.get_text() for ax in figure.axes for tick in ax.get_yticklabels()}) == 170
    pyplot.close(figure)
