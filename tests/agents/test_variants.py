"""Variants, wrappers and generators of the user's own, in every tool."""

import functools
import json
import pickle

import gymnasium
import numpy as np
import pytest
from kit import EXAMPLES, assert_same, rollout, run_python

import jb_agents
import jb_env
from jb_agents.policies.loading import WEIGHTS
from jb_agents.runs.run import Run
from jb_agents.studies.prepared_level import entry_of, prepare
from jb_agents.studies.review import review
from jb_env.cli import main
from jb_env.gamekit import Outcome, kernel
from jb_env.gamekit.registry import find
from jb_env.games import jumpyball, mario_bros, megamania, minesweeper
from jb_env.games.jumpyball import rules
from jb_env.games.jumpyball.game import JumpyBall
from jb_env.sb3 import make_vec_env

MOON = {"gravity": 0.4, "lives": 1, "rows": 100}
QUICK = {"effort": 0.03, "episodes": 3, "progress": False}
LEVEL = jumpyball.generate_level(0, 0.3, rows=100)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["jb_env", "gymnasium"])
def moon(request):
    if request.param == "jb_env":
        jb_env.register("Moon-v0", base="JB-Random-v0", max_episode_steps=50, **MOON)
    else:
        options = {"env_id": "JB-Random-v0", **MOON}
        gymnasium.register("Moon-v0", "jb_env.core.env:Env", max_episode_steps=50, kwargs=options)
    return "Moon-v0"


def train(env_id, steps=3000, **more):
    return jb_agents.train(env_id, steps, **{"fast": True, "progress": False, **more})


def test_a_variant_is_its_base_with_options(moon):
    base = {"max_episode_steps": 50, **MOON}
    for make in (jb_env.make, functools.partial(jb_env.make_vec, num_envs=2)):
        own, other = make(moon), make("JB-Random-v0", **base)
        assert_same(own.reset(seed=1)[0], other.reset(seed=1)[0])
        assert_same(rollout(own, 70), rollout(other, 70))
    scores = [
        jb_agents.evaluate("ppo", env, 2).episodes
        for env in (make_vec_env(moon, 2), jb_env.make("JB-Random-v0", **base))
    ]
    assert scores[0] == scores[1]


@pytest.mark.slow
def test_what_it_stores_opens_where_it_is_not_registered(moon, tmp_path):
    folder = train(moon)
    run = Run.open(folder)
    assert (folder.name, run.env_id) == ("Moon-v0-1", "JB-Random-v0")
    assert run.options == {**MOON, "max_episode_steps": 50}
    assert run.recipe.name == "fast/JB-Random-v0"
    assert train(moon, 4000, resume=True) == folder
    env = jb_env.make(moon)
    jb_agents.record("expert", env).save("moon.replay")
    (tmp_path / "moon.pickle").write_bytes(pickle.dumps(env.unwrapped.get_state()))
    code = f"""
        import pickle, jb_env
        from jb_env.cli import main
        replay = jb_env.load_replay("moon.replay")
        env = replay.make_env().unwrapped
        env.reset(seed=replay.seed, options=replay.reset_options)
        played = [env.step(action) for action in replay.actions][-1][0]
        assert (env.set_state(pickle.load(open("moon.pickle", "rb"))) == played).all()
        main(["evaluate", r"{folder}", "--json", "--episodes", "4"])
    """
    score = json.loads(run_python(code, cwd=tmp_path))["return"]["mean"]
    assert score == jb_agents.evaluate(folder, env, 4).mean_return


def test_a_study_follows_its_rules(moon):
    stock, own = (jb_agents.study(LEVEL, env_id=i, **QUICK) for i in (None, moon))
    assert {each["steps"] for each in own.episodes if each["agent"] == "expert"} == {50}
    assert own.levels[0]["hardness"] == 1 > stock.levels[0]["hardness"]
    with pytest.raises(ValueError, match="cannot play levels of Megamania"):
        jb_agents.study(megamania.generate_level(0, 0), env_id=moon)


def test_an_id_brings_its_rules_to_a_study_also_in_a_list():
    jb_env.register("Short-v0", base="JB-Ice-v0", max_episode_steps=9)
    for levels in ("Short-v0", ["Short-v0"], iter(["Short-v0"])):
        assert max(each["steps"] for each in jb_agents.study(levels, **QUICK).episodes) == 9
    with pytest.raises(ValueError, match="Short-v0 has other rules than the rest"):
        jb_agents.study(["JB-Ice-v0", "Short-v0"], **QUICK)


def test_a_study_loads_the_shipped_policy_of_its_id():
    agents = {"named": "ppo", "file": WEIGHTS / "JB-GauntletMemory-v0.npz"}
    episodes = jb_agents.study(LEVEL, agents, env_id="JB-GauntletMemory-v0", **QUICK).episodes
    named, file = ([each["return"] for each in episodes if each["agent"] == n] for n in agents)
    assert named == file != []


def test_the_lives_of_a_subclass_are_not_replaced_in_a_study():
    jb_env.register("Mine-v0", base="JB-Random-v0", game=type("Mine", (JumpyBall,), {}), lives=3)
    assert prepare(LEVEL, None, find("Mine-v0")).game.settings["lives"] == 3


@pytest.mark.parametrize("rule", [{"max_episode_steps": 9}, {"patience": 1}])
def test_a_route_proves_nothing_under_rules_that_the_search_does_not_follow(rule):
    jb_env.register("Mine-v0", base="JB-Ice-v0", **rule)
    assert not review(LEVEL, effort=0.03, entry=find("Mine-v0")).winnable


@pytest.mark.parametrize("game", [jumpyball, mario_bros, megamania, minesweeper])
def test_episodes_that_run_out_of_time_can_be_drawn(game):
    level = game.generate_level(1, 0.7)
    jb_env.register("Mine-v0", base=entry_of(level).env_id, max_episode_steps=3)
    result = review(level, effort=0.03, entry=find("Mine-v0"))
    assert "out of time" in result.facts["causes"]
    assert (result.winnable, result.pictures[""].ndim) == (False, 3)


@pytest.mark.slow
def test_check_uses_a_runs_rules(capsys):
    usual, heavy = (train("JB-Ice-v0", 16, level=LEVEL, **rule) for rule in ({}, {"thrust": 0.1}))
    short = train("JB-Ice-v0", 16, level=LEVEL, max_episode_steps=9, landing_hint=False)
    reports = []
    for run in (usual, heavy, short):
        main(["check", str(run), "--json"])
        reports += json.loads(capsys.readouterr().out)["levels"]
    assert [each["winnable"] for each in reports[::2]] == [True, False]
    assert reports[0]["panel"] == "jumpyball-1" != reports[1]["panel"]


@kernel
def _doomed(s, level, config):
    reward = rules.tick(s, level, config)
    if s["ticks"] == 40:
        s["outcome"] = Outcome.LOST
    return reward


class Doomed(JumpyBall):
    kernels = JumpyBall.kernels._replace(tick=_doomed)


def test_a_subclass_is_studied_and_checked_under_its_own_rules(capsys):
    jb_env.register("Doomed-v0", base="JB-Ice-v0", game=Doomed)
    result = jb_agents.study(LEVEL, ["expert", "ppo"], env_id="Doomed-v0", **QUICK)
    assert {each["steps"] for each in result.episodes} == {10}
    LEVEL.save("level.bmp")
    assert main(["check", "Doomed-v0", "--level", "level.bmp"]) == 1
    assert "No win found" in capsys.readouterr().out


@pytest.mark.slow
def test_the_command_imports_a_module_a_file_or_an_entry_point(tmp_path, monkeypatch):
    assert main(["list", f"{EXAMPLES / 'moon.py'}:Moon-v0"]) == 0
    (tmp_path / "mars.py").write_text(
        "import jb_env\njb_env.register('Mars-v0', base='JB-Ice-v0', gravity=0.7)"
    )
    code = "from jb_env.cli import main; main(['list', '{}', '--json'])"

    def gravity(name, **variables):
        rows = json.loads(run_python(code.format(name), cwd=tmp_path, **variables))
        return next(row["default"] for row in rows if row["option"] == "gravity")

    assert gravity("mars:Mars-v0", PYTHONSAFEPATH=1) == 0.7
    (installed := tmp_path / "mars-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: mars\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[jb_env.ids]\nmars = mars\n")
    assert gravity("Mars-v0") == 0.7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"id": "JB-Ice-v0", "base": "JB-Sky-v0"}, "is taken"),
        ({"id": "CartPole-v1", "base": "JB-Sky-v0"}, "is taken"),
        ({"id": "Moon", "base": "JB-Sky-v0"}, "a name and a version"),
        ({"id": "Moon-v0"}, "give base"),
        ({"id": "Moon-v0", "base": "JB-Sky-v0", "gravty": 1}, "did you mean 'gravity'"),
        ({"id": "Moon-v0", "base": "JB-Sky-v0", "gravity": 0}, "gravity must be"),
        ({"id": "Moon-v0", "base": "JB-Megamania-v0", "game": Doomed}, "not a subclass"),
        ({"id": "Moon-v0", "game": dict}, "subclass of jb_env.gamekit.Game"),
    ],
)
def test_a_mistake_is_refused_at_registration(arguments, message):
    with pytest.raises(ValueError, match=message):
        jb_env.register(**arguments)
    assert "Moon-v0" not in gymnasium.registry


def test_an_id_whose_options_cannot_be_known_is_refused():
    gymnasium.register("Hidden-v0", lambda: jb_env.make("JB-Ice-v0", lives=1))
    with pytest.raises(ValueError, match=r"use jb_env\.register"):
        train("Hidden-v0")
    del gymnasium.registry["Hidden-v0"]


def test_a_variant_keeps_its_level_and_drops_what_no_longer_applies(tmp_path):
    LEVEL.save("level.bmp")
    jb_env.register("Mine-v0", base="JB-Ice-v0", level="level.bmp")
    jb_env.register("Small-v0", base="JB-Random-v0", rows=90, obs_type="pixels", screen_size=20)
    (tmp_path / "level.bmp").unlink()
    assert jb_agents.study("Mine-v0", **QUICK).levels[0]["rows"] == 100
    run = train("Small-v0", level=LEVEL, obs_type="grid", max_episode_steps=9)
    assert Run.open(run).options.keys() == {"level", "obs_type", "max_episode_steps"}


class PayForBraking(gymnasium.vector.VectorWrapper):
    def step(self, actions):
        obs, _, *rest = self.env.step(actions)
        return obs, (actions == 6).astype(float), *rest


@pytest.mark.parametrize("fast", [True, False])
def test_a_wrapper_shapes_the_training_and_not_the_score(fast):
    options = {"fast": fast, "max_episode_steps": 20, "settings": {"n_envs": 16, "batch_size": 128}}
    folder = train("JB-Ice-v0", 12_000, wrappers=[PayForBraking], **options)
    env = jb_env.make("JB-Ice-v0", max_episode_steps=20)
    last = Run.open(folder).checkpoints(".policy.npz")[0]  # The curve has a lower view of braking.
    assert jb_agents.record(last, env).actions.count(6) >= 18
    assert Run.open(folder).progress["curve"][-1][1] < 1
    with pytest.raises(ValueError, match=r"wrappers=\[PayForBraking\]"):
        train("JB-Ice-v0", 13_000, folder=folder, resume=True, fast=fast)
    train("JB-Ice-v0", 13_000, folder=folder, resume=True, fast=fast, wrappers=[PayForBraking])


@pytest.mark.parametrize(
    ("wrapper", "message"),
    [
        (gymnasium.wrappers.vector.NormalizeObservation, "changes the observation"),
        (gymnasium.wrappers.ClipReward, "wraps a single env"),
        (lambda envs: None, "must return its env"),
    ],
)
def test_an_unfit_wrapper_is_refused(wrapper, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train("JB-Ice-v0", wrappers=[wrapper])
    assert list(tmp_path.iterdir()) == []


def renew(curriculum, envs, rounds=12):
    rng = np.random.default_rng(0)
    for _ in range(rounds):
        indices = envs.reset()[1]["level_index"]
        curriculum.update(indices, np.ones(len(indices), bool), rng.random(len(indices)) < 0.5)
    return [level.name for level in curriculum.levels]


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("JB-MarioBros-v0", {"level_order": "random"}),
        ("JB-Megamania-v0", {"level_order": "random"}),
        ("JB-Minesweeper-v0", {"preset": "beginner"}),
    ],
)
def test_level_replay_works_with_any_games_generator(env_id, options):
    envs = jb_env.make_vec(env_id, 8, **options)
    envs.reset(seed=0)
    curriculum = jb_agents.LevelReplay(envs, size=8, mutation=0.5)
    first = [level.name for level in curriculum.levels]
    last = renew(curriculum, envs)
    assert first != last
    assert any(name.endswith("mutated") for name in last)


def test_level_replay_takes_a_users_generator():
    envs = jb_env.make_vec("JB-Ice-v0", 8)
    make_level = functools.partial(jumpyball.generate_level, difficulty=0.1, rows=90)
    curriculum = jb_agents.LevelReplay(envs, size=8, generate=make_level)
    renew(curriculum, envs)
    assert {(len(each.tiles), each.origin.difficulty) for each in curriculum.levels} == {(90, 0.1)}
    with pytest.raises(ValueError, match="must return a level of JumpyBall"):
        jb_agents.LevelReplay(envs, generate=megamania.generate_level)
    with pytest.raises(ValueError, match='level_order="random"'):
        jb_agents.LevelReplay(jb_env.make_vec("JB-Megamania-v0"))


def test_a_recipe_with_level_replay_trains_on_a_game_of_stages():
    folder = train("JB-Megamania-v0", settings={"level_replay.size": 4}, max_episode_steps=9)
    assert len(json.loads((folder / "checkpoints/3000.levels.json").read_text())["levels"]) == 4


@pytest.mark.parametrize("game", [jumpyball, mario_bros, megamania, minesweeper])
def test_a_level_records_its_origin_and_mutates_into_valid_levels(game):
    level = game.generate_level(5, 0.123456789)
    level.name = "renamed"
    assert pickle.loads(pickle.dumps(level)).origin == (5, 0.123456789)
    generator = jb_agents.studies.prepared_level.prepare(level).game.generator()
    assert generator.mutate(level, 1) == generator.mutate(level, 1) != level
    for seed in range(200):
        level = generator.mutate(level, seed)
    assert (level.name, level.origin) == ("renamed, mutated", None)
