"""One rule picks the recipe, and every setting in it has an effect or is refused."""

import warnings
from pathlib import Path

import pytest
from kit import every_id
from tiny_learner import Bandit

import jb_agents
import jb_env
from jb_agents.recipes.choosing import shipped_recipes
from jb_agents.recipes.loading import load_recipe
from jb_agents.runs.run import Run
from jb_agents.training.launch import training
from jb_agents.training.plan import Plan
from jb_env.cli import main
from jb_env.core.view import view_of
from jb_env.gamekit.registry import ENTRIES, lookup, one_entry_per_game
from jb_env.games.jumpyball import generate_level

OTHER_VALUES = (True, False, 0.5, 1, 3, 200, "above", "expert", "random", "wild", ["ice"])


def picked(env_id, **options):
    return Plan.of(env_id, None, options).new_run().recipe.name


def written(folder, text, encoding="utf-8"):
    (folder / "mine.toml").write_bytes(text.encode(encoding))
    return folder / "mine.toml"


@every_id
def test_no_option_but_obs_type_changes_the_recipe(env_id):
    usual, tried = picked(env_id), 0
    assert load_recipe(env_id).learner == "fast"
    for option in lookup(env_id).options:
        values = filter(option.values.accepts, (option.default, *OTHER_VALUES))
        for value in () if option.name == "obs_type" else values:
            assert load_recipe(env_id, options={option.name: value}).name == usual
            tried += 1
    assert tried > 20


@pytest.mark.parametrize("env_id", ["JB-Ice-v0", "JB-Gauntlet-v0"])
@pytest.mark.parametrize("rows", [80, 250, 251, 1020])
def test_neither_a_level_nor_its_length_changes_it(env_id, rows):
    assert picked(env_id, level=generate_level(0, rows=rows), gravity=1.0) == picked(env_id)


@pytest.mark.parametrize(
    ("env_id", "learner", "obs_type", "name"),
    [
        ("JB-Ice-v0", None, "grid", "fast/jumpyball"),
        ("JB-Ice-v0", None, "grid_dict", "fast/jumpyball"),
        ("JB-Ice-v0", None, "pixels", "fast/pixels/jumpyball"),
        ("JB-Gauntlet-v0", None, "grid", "fast/JB-Gauntlet-v0"),
        ("JB-MarioBros-v0", "fast", "pixels", "fast/pixels/default"),
        ("JB-GauntletMines-v0", None, "grid", "fast/minesweeper"),
        ("JB-Gauntlet-v0", "sb3", "grid", "jumpyball"),
        ("JB-Megamania-v0", "dqn", "grid", "dqn"),
        ("JB-Ice-v0", Bandit, "grid", None),
    ],
)
def test_it_is_the_ids_or_the_games_or_the_default(env_id, learner, obs_type, name):
    assert load_recipe(env_id, learner=learner, options={"obs_type": obs_type}).name == name


@every_id
def test_a_variant_gets_its_bases(env_id):
    jb_env.register("Child-v0", base=env_id, max_episode_steps=9)
    jb_env.register("Grandchild-v0", base="Child-v0")
    assert picked("Child-v0") == picked("Grandchild-v0") == picked(env_id)


def test_a_shipped_recipe_looks_as_far_ahead_under_another_frame_skip():
    usual, fine, given = (
        load_recipe("JB-Ice-v0", None, settings, options={"frame_skip": ticks}).settings["gamma"]
        for settings, ticks in (({}, 4), ({}, 1), ({"gamma": 0.9}, 1))
    )
    assert (fine**4, given) == (pytest.approx(usual), 0.9)


def test_train_prints_the_recipe_and_the_run_stores_it(tmp_path, capsys):
    assert not main(f"train JB-Sky-v0 --steps 9 -O max_episode_steps=3 -o {tmp_path}".split())
    assert "9 steps with the learner fast and the recipe fast/jumpyball" in capsys.readouterr().err
    assert Run.open(tmp_path).recipe.name == "fast/jumpyball"


def test_there_are_few_and_none_repeats_another():
    recipes = [load_recipe("JB-Ice-v0", name) for name in shipped_recipes() if name != "rllib"]
    contents = {repr(sorted(each.by_name().items())) for each in recipes}
    assert len(contents) == len(recipes) < 35


def _id_for(recipe):
    """An id that a shipped recipe is meant for."""
    stem = recipe.rpartition("/")[2]
    firsts = {entry.game.name: entry.env_id for entry in one_entry_per_game()}
    is_general = stem in ("dqn", "pixels", "rllib", "default") or stem.startswith("jumpyball_")
    return (
        stem
        if stem in ENTRIES
        else firsts.get(stem, "JB-Ice-v0" if is_general else "JB-Gauntlet-v0")
    )


@pytest.mark.parametrize("name", shipped_recipes())
def test_every_shipped_recipe_is_valid_in_full(name, tmp_path):
    """Its learner is built, which checks the env, the shaping, the curriculum and the network."""
    if name != "rllib":  # The tests on Ray train with that one.
        with (
            warnings.catch_warnings(action="error"),
            training(_id_for(name), None, {}, recipe=name, folder=tmp_path) as trainer,
        ):
            assert trainer.total >= 100_000


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gamma": 2}, "gamma must be a number from 0 to 1, not 2"),
        ({"gamma": float("nan")}, "gamma must be a number from 0 to 1, not nan"),
        ({"gama": 0.5}, "unknown setting of the fast learner 'gama' .did you mean 'gamma'"),
        (
            {"net_arch": [8, 1]},
            "net_arch must be a list of 1 to 32 entries, each an integer from 2",
        ),
        ({"n_envs": 1.5}, "n_envs must be an integer from 1 to 65,536, not 1.5"),
        ({"shaping": 3}, "shaping must be a table, not 3"),
        ({"curriculum": True}, "unknown setting of the fast learner"),
        ({"sb3.gamma": 0.5}, "the table sb3 has no effect"),
        ({"algorithm": "dqn"}, "choose with --learner"),
    ],
)
def test_a_wrong_setting_is_named_with_what_it_allows(settings, message):
    with pytest.raises(ValueError, match=message):
        load_recipe("JB-Ice-v0", None, settings)


@pytest.mark.parametrize(
    ("text", "learner"),
    [
        ("steps = 5", "fast"),
        ("[fast]\ngamma = 0.5", "fast"),
        ("[sb3]\ngamma = 0.5", "sb3"),
        ('algorithm = "ppo"', "sb3"),
        ('algorithm = "dqn"\n[sb3]\ngamma = 0.5', "dqn"),
    ],
)
def test_a_recipe_brings_its_learner(text, learner, tmp_path):
    assert load_recipe("JB-Ice-v0", written(tmp_path, text)).learner == learner


@pytest.mark.parametrize(
    ("text", "learner", "message"),
    [
        ('algorithm = "fast"\n[sb3]\nbogus = 1', None, "table sb3 has no effect"),
        ("[fast]\n[rllib]", None, "table rllib has no effect"),
        ("[fast]\ngamma = 0.5", "sb3", "is for the learner fast, and not for sb3"),
        ("[sb3]\nverbose = 1", None, "verbose has no effect"),
        ('algorithm = "own"', None, "name it with --learner"),
        ("", None, r"mine\.toml: the recipe is empty"),
        ("steps = 5\nanneal = True", None, r"mine\.toml: this is not valid TOML.*line 2"),
        ("step = 5", None, r"mine\.toml.*did you mean 'steps'"),
        ("[env]\nlifes = 1", None, "did you mean 'lives'"),
        ('base = "mine.toml"', None, "never ends"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(text, learner, message, tmp_path):
    recipe = written(tmp_path, text)
    with pytest.raises(ValueError, match=message):
        jb_agents.train("JB-Ice-v0", recipe=recipe, learner=learner, folder=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_recipe_builds_on_others_however_it_was_saved(encoding, tmp_path):
    written(
        tmp_path, 'base = "fast/default"\r\nsteps = 6.4e1\r\n[fast]\r\nn_epochs = 2e0', encoding
    )
    (tmp_path / "R.TOML").write_text('base = "mine.toml"\n[shaping]\nrows = 100')
    expected = load_recipe("JB-Ice-v0", Path("fast/default")).by_name()
    expected |= {"steps": 64, "n_epochs": 2, "shaping.rows": 100}
    assert load_recipe("JB-Ice-v0", tmp_path / "R.TOML").by_name() == expected


def test_a_setting_can_name_one_entry_of_a_table():
    changes = {"level_replay.size": 7, "shaping.time_penalty": 2, "gamma": 0.5, "fast.memory": 3}
    recipe = load_recipe("JB-Gauntlet-v0", "fast/wild_sfl", changes)
    assert recipe.level_replay == {"score": "sfl", "size": 7}
    assert recipe.shaping == {"fall_penalty": 100, "time_penalty": 2}
    assert (recipe.settings["gamma"], recipe.settings["memory"]) == (0.5, 3)


@pytest.mark.parametrize(
    "env_id", ["JB-Gauntlet-v0", "JB-GauntletMemory-v0", "JB-GauntletPixels-v0"]
)
def test_a_shipped_recipe_trains_on_the_very_levels_that_the_user_names(env_id):
    def level_in(options):
        env = jb_env.make(env_id, **options)
        env.reset(seed=0, options={"level_seed": 3})
        return view_of(env).level()["track"].tobytes()

    assert level_in(Plan.of(env_id, None, {}).new_run().training_options) != level_in({})
    for given in ({"level_seeds": [3]}, {"difficulty": 0.1, "rows": 90}):
        assert level_in(Plan.of(env_id, None, given).new_run().training_options) == level_in(given)


def test_shaping_gives_way_to_the_users_options_and_not_to_those_of_our_own_ids():
    def trained(env_id, **options):
        plan = Plan.of(env_id, None, options, recipe="fast/wild_accel")
        return plan.new_run().training_options["difficulty"]

    for name, options in {"Own-v0": {"difficulty": 0.5}, "Other-v0": {"thrust": 2}}.items():
        jb_env.register(name, base="JB-GauntletWild-v0", **options)
    assert trained("JB-GauntletWild-v0") == trained("Other-v0") == 0
    assert (trained("JB-GauntletWild-v0", difficulty=0.7), trained("Own-v0")) == (0.7, 0.5)
