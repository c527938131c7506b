"""ONNX Runtime plays as our own networks do."""

import json

import numpy as np
import pytest

import jb_agents
import jb_env
from jb_agents.networks.layers.cells import CellOutput, Cells
from jb_agents.networks.layers.convolution import Convolution
from jb_agents.networks.layers.dense import Output
from jb_agents.networks.layers.layer import Memory
from jb_agents.networks.layers.min_gru import MinGRU
from jb_agents.networks.layers.patches import Patches
from jb_agents.networks.model import assemble
from jb_env.cli import main

runtime = pytest.importorskip("onnxruntime")


def session_of(model):
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    return runtime.InferenceSession(model, options, ["CPUExecutionProvider"])


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("JB-Ice-v0", {}),
        ("JB-Ice-v0", {"obs_type": "pixels"}),
        ("JB-GauntletPixels-v0", {}),
        ("JB-GauntletMemory-v0", {}),
        ("JB-Minesweeper-v0", {}),
        ("JB-Minesweeper-v0", {"preset": "beginner", "flags": True}),
    ],
    ids=["grid", "pixels", "small pixels", "recurrent", "board", "another board"],
)
def test_it_takes_our_actions_over_whole_episodes(tmp_path, env_id, options):
    jb_agents.export("ppo", tmp_path / "a.onnx", env_id, **options)
    session, env = session_of(tmp_path / "a.onnx"), jb_env.make(env_id, **options)
    policy, sizes = jb_agents.load("ppo", env), [each.shape[1] for each in session.get_inputs()[1:]]
    assert sizes or "Memory" not in env_id
    steps = 0
    for seed in range(3):
        obs, is_over = env.reset(seed=seed)[0], False
        memory = {"memory": np.zeros((1, *sizes), np.float32)} if sizes else {}
        while not is_over:
            logits, value, *state = session.run(None, {"observation": obs[None], **memory})
            memory = dict(zip(memory, state, strict=True))
            assert value[0] == pytest.approx(policy.values(obs), abs=1e-3)
            odds, theirs, action = policy.probabilities(obs), logits[0].argmax(), policy(obs)
            # Cells that mirror each other have one logit, so rounding alone chooses among them.
            is_tie = "Mine" in env_id and odds[theirs] == pytest.approx(odds[action], rel=1e-5)
            assert theirs == action or is_tie
            obs, _, terminated, truncated, _ = env.step(action)
            is_over, steps = terminated or truncated, steps + 1
    assert steps > 20


@pytest.mark.parametrize(
    ("shape", "inputs", "layers"),
    [
        ((17, 22, 3), (17, 22, 3), [(Patches, 48, 5), (Patches, 20, 4), (Output, 36, 7)]),
        (
            (26,),
            (2, 3, 4, 2),
            [(Cells, 4, 5), (MinGRU, 5, 6), (Convolution, 72, 4), (CellOutput, 4, 3)],
        ),
        ((24,), (2, 3, 4, 0), [(Cells, 2, 5), (Convolution, 10, 6), (CellOutput, 6, 2)]),
    ],
)
def test_layers_that_no_shipped_policy_has(shape, inputs, layers):
    from jb_agents.networks.to_onnx import to_onnx

    rng = np.random.default_rng(0)
    weights = [rng.normal(0, 0.3, size).astype(np.float32) for _, *size in layers]
    model = assemble([kind.kind for kind, *_ in layers], [(w, w[0]) for w in weights], inputs)
    obs = rng.integers(256 if len(shape) == 3 else 2, size=(4, *shape))
    mask, state = (
        rng.random((4, model.actions)) < 0.7,
        rng.random((4, model.state_size), np.float32),
    )
    given = {
        "observation": obs.astype(np.uint8 if len(shape) == 3 else np.float32),
        "action_mask": mask,
    }
    session = session_of(to_onnx(model, shape, model.actions, needs_mask=True, metadata={}))
    logits, value, *memory = session.run(None, given | ({"memory": state} if state.size else {}))
    ours = model(given["observation"], Memory(state, np.zeros((1, 4), bool)))
    assert logits == pytest.approx(np.where(mask, ours[:-1].T, -np.inf), abs=1e-4)
    assert value == pytest.approx(ours[-1], abs=1e-4)
    assert np.ravel(memory) == pytest.approx(state.ravel(), abs=1e-4)


def test_a_runs_file_names_its_actions_and_options(tmp_path, capsys):
    run = jb_agents.train("JB-Ice-v0", 2048, folder=tmp_path / "run", progress=False, frame_skip=2)
    assert main(["export", str(run), "-o", str(tmp_path / "a.onnx")]) == 0
    session = session_of(tmp_path / "a.onnx")
    metadata = session.get_modelmeta().custom_metadata_map
    assert session.get_outputs()[0].name == "logits"
    assert json.loads(metadata["action_names"])[4] == "left + forward"
    assert json.loads(metadata["options"]).items() >= {"frame_skip": 2, "obs_type": "grid"}.items()
    assert main(["export", "JB-Ice-v0", "--agent", "expert", "-o", str(tmp_path / "b.onnx")]) == 2
    assert "cannot be exported" in capsys.readouterr().err
