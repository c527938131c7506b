"""What any release stored still opens, whole."""

import csv
import io
import json
import pickle
import shutil

import gymnasium
import pytest
from formats import FORMATS, go_on, opinions_of, outcome_of, state_of
from gymnasium.envs.registration import EnvSpec
from kit import assert_dataset_replays

import jb_agents
import jb_env
from jb_agents.training.run import Run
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
