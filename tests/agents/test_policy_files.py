"""Needs no torch, so that it also runs on the lowest versions."""

import contextlib
import json
import zipfile

import numpy as np
import pytest
from formats import FORMATS
from hypothesis import given
from hypothesis import strategies as st
from kit import assert_same

import jb_agents
import jb_env
from jb_agents.networks import arrays
from jb_agents.networks.model import LAYER_TYPES
from jb_agents.networks.network import Architecture, Network, load_network

RELEASED = FORMATS / "0.1.0/JB-Ice-v0/policy.npz"
LAYERED = FORMATS / "0.3.0/policies"


def test_a_saved_policy_loads(tmp_path):
    load_network(RELEASED).save(tmp_path / "copy.npz")
    assert_same(load_network(tmp_path / "copy.npz").arrays, load_network(RELEASED).arrays)


def test_a_policy_that_was_written_on_numpy_2_0_opens(tmp_path):
    np.savez(tmp_path / "old.npz", **np.load(RELEASED))
    with (
        zipfile.ZipFile(tmp_path / "old.npz", "a") as file,
        file.open("allow_pickle.npy", "w") as member,
    ):
        np.save(member, False)
    assert_same(load_network(tmp_path / "old.npz").arrays, load_network(RELEASED).arrays)


def test_the_size_limit_is_named_both_ways(tmp_path):
    np.savez_compressed(tmp_path / "big.npz", weight_0=np.zeros(1000, np.float32))
    with pytest.raises(ValueError, match="unpacked, above the limit"):
        arrays.read_arrays(tmp_path / "big.npz", "policy", 1, limit=1000)
    huge = np.broadcast_to(np.float32(0), (8192, 8192))
    with pytest.raises(ValueError, match="limit of 256 MB"):
        Network("mlp", "jumpyball", {"weight_0": huge}).save(tmp_path / "huge.npz")


@pytest.mark.parametrize("name", ["memory.npz", "pixels.npz", "board.npz"])
@given(data=st.data())
def test_layers_that_were_tampered_with_play_or_are_refused(name, data, tmp_path):
    network, sizes = load_network(LAYERED / name), st.integers(0, 20)
    kinds, inputs = list(network.architecture.layers), network.architecture.inputs
    found, depth = dict(network.arrays), data.draw(st.integers(0, len(kinds) - 1))
    match data.draw(st.sampled_from(["kind", "order", "inputs", "shape", "missing"])):
        case "kind":
            kinds[depth] = data.draw(st.sampled_from([*LAYER_TYPES, "other"]))
        case "order":
            kinds = data.draw(st.permutations(kinds))
        case "inputs":
            inputs = data.draw(st.lists(sizes | st.integers(-1, 2**32), max_size=5))
        case "shape":
            shape = data.draw(st.lists(sizes, max_size=3))
            found[f"weight_{depth}"] = np.ones(shape, np.float32)
            found[f"bias_{depth}"] = np.ones(shape[-1:], np.float32)
        case "missing":
            del found[data.draw(st.sampled_from(sorted(found)))]
    architecture = Architecture(kinds, inputs)
    network._replace(arrays=found, architecture=architecture).save(tmp_path / name)
    env_id, options, _ = json.loads((LAYERED / "expected.json").read_text())[name]
    env = jb_env.make(env_id, **options)
    with contextlib.suppress(jb_env.FormatError):
        assert jb_agents.load(tmp_path / name, env)(env.reset(seed=0)[0]) in env.action_space


def test_a_small_file_cannot_ask_for_vast_work(tmp_path):
    shapes, found = [(3, 50_000), (50_000, 1), (4096, 19)], {}
    for depth, shape in enumerate(shapes):
        found[f"weight_{depth}"] = np.zeros(shape, np.float32)
        found[f"bias_{depth}"] = np.zeros(shape[1], np.float32)
    architecture = Architecture(["patches", "patches", "output"], (64, 64, 3))
    Network("layers", "jumpyball", found, architecture).save(tmp_path / "wide.npz")
    with pytest.raises(
        jb_env.FormatError, match=r"wide\.npz.* for each observation, above the lim"
    ):
        load_network(tmp_path / "wide.npz")
