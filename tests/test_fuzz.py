"""Every reader gives a result that works, or our own error.

`pytest tests/test_fuzz.py --hypothesis-profile long` tries ten times as much.
"""

import contextlib
import copy
import io
import json
import pickle
import shutil
import warnings

import numpy as np
import pytest
from formats import FORMATS
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import FIXTURES

import jb_agents
import jb_env
from jb_agents.runs.run import Run
from jb_agents.training.launch import training
from jb_env.core.snapshot import Snapshot
from jb_env.gamekit.level import shipped
from jb_env.gamekit.registry import lookup
from jb_env.gamekit.tools.hand_play import Controls
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.arcade.storage import Storage

EXTREMES = st.sampled_from([-1, 0, 1, 2, 64, 2**31, 2**63, 2**64, 10**400, 1e308, "JB-Ice-v0"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | EXTREMES,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


def damage_json(data, document):
    """The document with one value, at any depth, replaced or removed."""
    node = document = copy.deepcopy(document)
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 7))):
            break
        node = node[key]
    if data.draw(st.integers(0, 7)):
        node[key] = data.draw(VALUES)
    else:
        del node[key]
    return document


def damage_bytes(data, content):
    at = data.draw(st.integers(0, min(len(content), 300)) | st.integers(0, len(content)))
    removed = data.draw(st.sampled_from([0, 1, 4, len(content)]))
    return content[:at] + data.draw(st.binary(max_size=4)) + content[at + removed :]


def damage_file(data, source, target):
    content = source.read_bytes()
    if content.startswith(b"{") and data.draw(st.integers(0, 7)):
        content = json.dumps(damage_json(data, json.loads(content))).encode()
    else:
        content = damage_bytes(data, content)
    target.parent.mkdir(exist_ok=True)
    target.write_bytes(content)
    return target


def each(*patterns):
    paths = sorted(path for pattern in patterns for path in FORMATS.glob(f"*/{pattern}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(FORMATS)))


@pytest.mark.parametrize(
    ("env_id", "source"),
    [
        ("JB-Ice-v0", shipped("jumpyball/ice.bmp")),
        ("JB-MarioBros-v0", shipped("mario_bros/stage_1.txt")),
        ("JB-Megamania-v0", shipped("megamania/map_1.txt")),
        ("JB-Megamania-v0", FIXTURES / "levels/mode_before_speed.txt"),
        ("JB-Minesweeper-v0", shipped("minesweeper/patterns.txt")),
        ("JB-Minesweeper-v0", FIXTURES / "levels/board_with_size_line.txt"),
        ("JB-Minesweeper-v0", FIXTURES / "levels/small.mbf"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
@given(data=st.data())
def test_levels(env_id, source, data, tmp_path):
    path = damage_file(data, source, tmp_path / source.name)
    with contextlib.suppress(jb_env.LevelError), warnings.catch_warnings():
        warnings.simplefilter("ignore", jb_env.LevelWarning)
        env = jb_env.make(env_id, level=path)
        assert env.reset(seed=0)[0] in env.observation_space


@each("*.replay")
@given(data=st.data())
def test_replays(path, data, tmp_path):
    with contextlib.suppress(jb_env.FormatError):
        replay = jb_env.load_replay(damage_file(data, path, tmp_path / path.name))
        env = replay.make_env()
        env.reset(seed=replay.seed, options=replay.reset_options)
        assert all(env.step(action)[0] in env.observation_space for action in replay.actions[:9])


@each("*.pickle")
@given(data=st.data())
def test_snapshots(path, data):
    document = damage_json(data, pickle.loads(path.read_bytes()).to_json())
    env = jb_env.make(path.stem).unwrapped
    with contextlib.suppress(jb_env.FormatError, jb_env.LevelError):
        env.set_state(Snapshot.from_json(document))
        assert np.isfinite(env.step(1)[1])


@each("*/save.json")
@pytest.mark.parametrize("kind", ["save", "ranking", "settings"])
@given(data=st.data())
def test_saves_rankings_and_settings(path, kind, data, tmp_path):
    messages = []
    storage = Storage(path.parent.name, tmp_path, messages.append)
    file = damage_file(data, path.with_stem(kind), storage.folder / f"{kind}.json")
    content = file.read_bytes()
    storage.settings()
    storage.place_for("Ice", 1, lowest_wins=True)
    if playthrough := storage.read("save", Playthrough.from_json):
        playthrough.advance(Controls(), 0.016)
    (kept,) = storage.folder.iterdir()
    assert (kept.read_bytes(), len(messages)) == (content, kept != file)
    kept.unlink()


@pytest.mark.parametrize("env_id", ["JB-MarioBros-v0", "JB-Megamania-v0"])
@given(content=st.binary(max_size=30) | st.binary(min_size=90, max_size=90))
def test_the_originals_rankings(env_id, content):
    with contextlib.suppress(jb_env.FormatError):
        scores = lookup(env_id).game.hand_play().read_original_ranking(content)
        assert all(isinstance(name, str) and score > 0 for name, score in scores)


@each("*/run.json", "runs/*/run.json", "learners/*/run.json")
@given(data=st.data())
def test_runs(path, data, tmp_path):
    with contextlib.suppress(jb_env.FormatError):
        run = Run.open(damage_file(data, path, tmp_path / path.name).parent)
        assert run.recipe.steps > 0
        steps = [run.progress["steps"], *(point.steps for point in run.curve)]
        assert np.isfinite(np.array(steps, float)).all()


@each("plr.levels.json")
@given(data=st.data())
def test_curricula(path, data, tmp_path):
    curriculum = jb_agents.LevelReplay(jb_env.make_vec("JB-Gauntlet-v0", 1), size=4, score="plr")
    with contextlib.suppress(jb_env.FormatError):
        curriculum.load(damage_file(data, path, tmp_path / path.name))
    assert curriculum.weights.sum() == pytest.approx(1)


@each("*/policy.npz")
@given(data=st.data())
def test_weights(path, data, tmp_path):
    target = damage_file(data, path, tmp_path / path.name)
    if data.draw(st.booleans()):  # A sound archive, with one wrong array.
        arrays, buffer = dict(np.load(path)), io.BytesIO()
        shape = data.draw(st.lists(st.integers(0, 5), max_size=4))
        wrong = np.ones(shape, data.draw(st.sampled_from(["f4", "f8", "u1", "U2"])))
        np.savez(buffer, **arrays | {data.draw(st.sampled_from([*arrays, "extra"])): wrong})
        target.write_bytes(buffer.getvalue())
    env = jb_env.make(path.parent.name)
    with contextlib.suppress(jb_env.FormatError):
        assert jb_agents.load(target, env)(env.reset(seed=0)[0]) in env.action_space


@each("*/checkpoints/16.npz")
@pytest.mark.parametrize("name", ["16.npz", "16.levels.json"])
@given(data=st.data())
@settings(max_examples=settings().max_examples // 2)
def test_checkpoints_and_curricula(path, name, data, tmp_path):
    run = shutil.copytree(path.parents[1], tmp_path / "run", dirs_exist_ok=True)
    damage_file(data, path.with_name(name), run / "checkpoints" / name)
    try:
        with training(path.parents[1].name, 10**6, {}, folder=run, resume=True) as trainer:
            assert trainer.runner.curriculum.weights.sum() == pytest.approx(1)
    except ValueError as error:
        assert "no whole checkpoint" in str(error)  # noqa: PT017 (either outcome is right)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("huge.replay", jb_env.load_replay),
        ("huge.txt", lambda path: jb_env.make("JB-Megamania-v0", level=path)),
        ("huge.bmp", lambda path: jb_env.make("JB-Ice-v0", level=path)),
        ("huge.npz", lambda path: jb_agents.load(path, jb_env.make("JB-Ice-v0"))),
    ],
)
def test_oversized_files_are_refused_unread(name, read, tmp_path):
    with (tmp_path / name).open("wb") as file:
        file.truncate(2**33)
    with pytest.raises((jb_env.FormatError, jb_env.LevelError), match="limit of"):
        read(tmp_path / name)


def test_deep_nesting_is_refused(tmp_path):
    (tmp_path / "deep.replay").write_text("[" * 100_000)
    with pytest.raises(jb_env.FormatError, match="not JSON"):
        jb_env.load_replay(tmp_path / "deep.replay")
