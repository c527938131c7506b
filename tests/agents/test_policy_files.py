"""Needs no torch, so that it also runs on the lowest versions."""

import zipfile

import numpy as np
import pytest
from formats import FORMATS
from kit import assert_same

from jb_agents.networks import arrays
from jb_agents.networks.network import Network, load_network

RELEASED = FORMATS / "0.1.0/JB-Ice-v0/policy.npz"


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
