"""Ray, in a network namespace of its own that has only loopback."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest
from kit import environment

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("ray") or sys.platform != "linux", reason="needs Ray and Linux"
)


def findings(scenario, folder):
    # Its own process ids too, so that no part of Ray outlives the test.
    isolated = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"]
    shell = ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"]
    script = [sys.executable, Path(__file__).with_name("scenario.py"), scenario, folder]
    done = subprocess.run(
        [*isolated, "--kill-child", *shell, *script],
        env=environment(),
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert done.returncode == 0, done.stderr[-6000:]
    found = json.loads((folder / "findings.json").read_text())
    assert set(found["network"]["hosts"]) <= {"127.0.0.1", "[::ffff:127.0.0.1]", "[::1]"}
    # The dashboard's process is what probes the clouds, so this fails if our patch stops working.
    assert found["network"]["dashboards"] == found["network"]["unroutable"] == 0
    return found


def test_a_local_ray_evaluates_studies_and_saves_on_ctrl_c_as_this_process_does(tmp_path):
    found = findings("local_ray", tmp_path)
    for name, count in (("evaluations", 60), ("studies", 3)):
        on_ray, plain = found[name]
        assert len(plain) == count
        assert on_ray == plain
    assert 200 <= found["interrupted"] < 10**8  # Its first checkpoint would come at 2 * 10**8.


def test_two_nodes_survive_a_killed_worker_and_train(tmp_path):
    found = findings("two_nodes", tmp_path)
    assert (found["nodes"], found["killed"]) == (2, True)
    assert found["on_ray"] == found["plain"]
    assert max(point[1] for point in found["curve"]) > found["curve"][0][1] + 2
    assert found["checkpoints"] >= 6
    assert found["resumed"] == 128
    assert found["trained"] > found["random"] + 5


def test_seeds_come_back_whole_from_two_nodes_though_a_worker_dies(tmp_path):
    found = findings("seeds_on_two_nodes", tmp_path)
    assert (found["nodes"], found["killed"]) == (2, True)
    for run in found["runs"]:
        assert {"policy.npz", "curve.csv", "8000.npz"} <= set(run["files"][0])
        assert [steps for steps, _ in run["curves"][0]] == [steps for steps, _ in run["curves"][1]]
    # The run whose worker died went on from its checkpoint, with new episodes.
    same = [all(ours == alone for ours, alone in run.values()) for run in found["runs"]]
    assert sorted(same) == [False, True, True, True]
    assert found["single"][0] == found["single"][1]
    assert found["tuned"] == [8000 + 8000] * 2
    assert len(found["rllib"]) == 2
    assert min(found["rllib"]) > 0
