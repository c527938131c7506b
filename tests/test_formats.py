"""What any release stored still opens, whole."""

import collections
import csv
import importlib.util
import io
import json
import pickle
import shutil
import warnings

import gymnasium
import pytest
from formats import FORMATS, go_on, opinions_of, outcome_of, state_of
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers.vector import NormalizeReward
from kit import assert_dataset_replays

import jb_agents
import jb_env
from jb_agents.runs.run import Run
from jb_env.recording.games_file import read_games
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.arcade.storage import Ranked, Settings, Storage


def fixtures(pattern):
    paths = sorted(FORMATS.glob(f"*/{pattern}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(FORMATS)))


def expected(path):
    return json.loads(path.with_name("expected.json").read_text())[path.name]


@fixtures("*.replay")
def test_replays(path):
    replay = jb_env.load_replay(path)
    env = replay.make_env()
    env.reset(seed=replay.seed, options=replay.reset_options)
    for action in replay.actions:
        env.step(action)
    assert state_of(env) == expected(path)


@fixtures("*.pickle")
def test_snapshots(path):
    env = jb_env.make(path.stem)
    env.unwrapped.set_state(pickle.loads(path.read_bytes()))
    assert go_on(env) == expected(path)


@fixtures("*/save.json")
def test_saves_rankings_and_settings(path, tmp_path):
    shutil.copytree(path.parent, tmp_path / path.parent.name)
    storage = Storage(path.parent.name, tmp_path, pytest.fail)
    playthrough = storage.read("save", Playthrough.from_json)
    assert go_on(playthrough.env) == expected(path.parent)
    assert storage.rankings() == {playthrough.course: [Ranked("Zoë 明", 61.5)]}
    assert storage.settings() == Settings(
        {"left": ["j"]}, {"auto_jump": False}, [playthrough.course]
    )


def test_keys_by_position_and_the_sound_switch(tmp_path):
    folder = shutil.copytree(FORMATS / "0.2.0", tmp_path / "data")
    game, shared = (
        Storage(name, folder, pytest.fail).settings() for name in ("jumpyball", "arcade")
    )
    assert game == Settings({"left": ["q"]}, {}, [], keys_by_position=True)
    assert shared.switches == {"sound": False}


@fixtures("*/run.json")
def test_runs_and_policies(path, tmp_path):
    run, env = path.parent, jb_env.make(path.parent.name, max_episode_steps=100)
    for agent in (run, run / "policy.npz"):
        assert jb_agents.record(jb_agents.load(agent, env), env).actions == expected(run)
    copy = shutil.copytree(run, tmp_path / "run")
    jb_agents.train(run.name, 32, folder=copy, resume=True, progress=False)
    assert json.loads((copy / "run.json").read_text())["progress"]["steps"] == 32


@fixtures("runs/*/run.json")
def test_runs_with_diagnostics_and_with_a_users_learner(path, tmp_path):
    """Importing `formats` has defined the learner."""
    run, env = path.parent, jb_env.make("JB-Ice-v0", max_episode_steps=30)
    assert jb_agents.record(run, env).actions == expected(run)
    copy = shutil.copytree(run, tmp_path / "run")
    jb_agents.train("JB-Ice-v0", 32, folder=copy, resume=True, progress=False)
    for name in ("curve.csv", "diagnostics.csv"):
        before, after = (
            list(csv.DictReader(io.StringIO((each / name).read_text()))) for each in (run, copy)
        )
        assert all(old.items() <= new.items() for old, new in zip(before, after, strict=False))
        assert (before[-1]["steps"], after[-1]["steps"]) == ("16", "32")
    assert Run.open(copy).training_options["lives"] == 1


@fixtures("sweep")
def test_sweeps_with_a_wrappers_state(path, tmp_path):
    copy = shutil.copytree(path, tmp_path / "sweep")
    options = {"resume": True, "wrappers": [NormalizeReward], "progress": False}
    jb_agents.train("JB-Ice-v0", 32, folder=copy, **options)
    runs = [Run.open(each) for each in sorted(copy.glob("*/seed-0"))]
    assert [(x.recipe.settings["gamma"], x.progress["steps"]) for x in runs] == [
        (0.5, 32),
        (0.9, 32),
    ]
    (state,) = json.loads((runs[0].folder / "checkpoints/32.wrappers.json").read_text())["states"]
    assert (
        state["return_rms"][1]["count"][1] > 16
    )  # It has gone on counting from the first 16 steps.


@fixtures("games/*.games")
def test_games_from_a_page(path):
    name, (attempt,) = read_games(path)
    collections.deque(attempt.play(engine := attempt.engine()), 0)
    state = engine.states[0]
    assert [name, {key: state[key].tolist() for key in state.dtype.names}] == expected(path)


@fixtures("policies/*.npz")
def test_policies_of_layers(path):
    env_id, options, opinions = expected(path)
    env = jb_env.make(env_id, **options)
    assert opinions_of(path, env) == pytest.approx(opinions, rel=1e-3, abs=1e-6)


@fixtures("specs/[sv]*.json")
def test_env_specs(path):
    make = gymnasium.make_vec if path.stem == "vector" else gymnasium.make
    assert outcome_of(make(EnvSpec.from_json(path.read_text()))) == expected(path)


@fixtures("minari")
def test_minari_datasets(path, tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(shutil.copytree(path, tmp_path / "minari")))
    dataset = minari.load_dataset("frozen-v0")
    assert dataset.total_steps == 24
    assert_dataset_replays(dataset)


LEARNERS = FORMATS / "0.3.0/learners"


@pytest.mark.filterwarnings("ignore:.*has failed")
@pytest.mark.parametrize("name", json.loads((LEARNERS / "expected.json").read_text()))
def test_a_run_of_each_learner_scores_as_it_did_compares_and_resumes(name, tmp_path):
    if not name.startswith(("group", "recurrent", "rllib")):
        pytest.importorskip("stable_baselines3")
    run = Run.open(shutil.copytree(LEARNERS / name, tmp_path / "run"))
    was = json.loads((LEARNERS / "expected.json").read_text())[name]
    options = run.options | {"max_episode_steps": 60}
    scored = jb_agents.evaluate(run.folder, jb_env.make_vec(run.env_id, 4, **options), 4)
    assert [each["return"] for each in scored.episodes] == pytest.approx(was["returns"])
    assert (
        jb_agents.record(run.folder, jb_env.make(run.env_id, **options)).actions == was["actions"]
    )
    if importlib.util.find_spec("scipy"):
        compared = jb_agents.compare(run.folder, episodes=4, max_episode_steps=60)
        assert compared.rows[0]["mean"] == pytest.approx(scored.mean_return)
    if name == "rllib":  # The tests on Ray resume it.
        return
    with warnings.catch_warnings(record=True, action="always") as caught:
        jb_agents.train(run.name, 96, folder=run.folder, resume=True, progress=False)
    told = [
        each for each in caught if "curriculum=True. That setting no longer" in str(each.message)
    ]
    assert len(told) == (name == "ramp")
    after = Run.open(run.folder)
    assert (after.progress["steps"], after.curve[: len(run.curve)]) == (96, run.curve)


def test_a_group_gains_a_seed_and_ignores_the_scores_that_a_release_kept(tmp_path):
    pytest.importorskip("scipy")
    group = shutil.copytree(LEARNERS / "group", tmp_path / "group")
    before = jb_agents.compare(group, episodes=2).rows[0]["values"]
    shutil.copy(FORMATS / "0.3.0/scores.json", group / "seed-0")
    jb_agents.train("JB-Ice-v0", seeds=3, folder=group, resume=True, progress=False)
    with warnings.catch_warnings(action="error"):  # The new seed has the same settings.
        row = jb_agents.compare(group, episodes=2).rows[0]
    assert (row["seeds"], row["values"][:2]) == ([0, 1, 2], before)
