"""What test_ray.py runs inside a network namespace. It writes its findings as JSON."""

import contextlib
import functools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import gymnasium
from kit import FIXTURES, assert_same

import jb_agents
import jb_env
from jb_agents.evaluation import sweep_evaluation
from jb_agents.networks.network import load_network
from jb_agents.parallel import ray_cluster as cluster
from jb_agents.parallel import sweeps
from jb_agents.runs.run import Run
from jb_agents.training.launch import training
from jb_env.games.jumpyball import Level, generate_level, solve


def network():
    """Where sockets listen, and how many packets found no route out of the namespace."""
    listing = subprocess.check_output(["ss", "-Hltn"], text=True)
    commands = [path.read_bytes() for path in Path("/proc").glob("[0-9]*/cmdline")]
    names, values = Path("/proc/net/snmp").read_text().splitlines()[:2]
    return {
        "hosts": sorted({line.split()[3].rpartition(":")[0] for line in listing.splitlines()}),
        "dashboards": sum(b"dashboard/dashboard.py" in line for line in commands),
        "unroutable": int(values.split()[names.split().index("OutNoRoutes")]),
    }


def measure_or_die(marker, level):
    """The first worker to reach the third level is killed in the middle of the sweep."""
    if level.name == "2" and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return solve(level)


class Interrupts(gymnasium.vector.VectorWrapper):
    """Presses Ctrl-C in the process that started the training, between two checkpoints."""

    def __init__(self, envs, driver):
        super().__init__(envs)
        self.driver, self.steps = driver, 0

    def step(self, actions):
        self.steps += 1
        if self.steps == 100:
            os.kill(self.driver, signal.SIGINT)
        return self.env.step(actions)


def interrupted(folder):
    """The steps that the run has kept."""
    wrappers = [functools.partial(Interrupts, driver=os.getpid())]
    options = {"settings": {"n_envs": 2}, "max_episode_steps": 9, "wrappers": wrappers}
    with contextlib.suppress(KeyboardInterrupt):
        jb_agents.train("JB-Ice-v0", 10**9, seeds=1, folder=folder, ray=True, **options)
    return Run.open(folder / "seed-0").progress["steps"]


def local_ray(folder):
    with cluster.connected(True):
        same = [sweep_evaluation("JB-Ice-v0", {}, "ppo", 60, ray) for ray in (True, False)]
        levels = [generate_level(seed, rows=80) for seed in range(3)]
        study = functools.partial(jb_agents.study, levels, ["ppo"], episodes=3, effort=0.02)
        return {
            "evaluations": [each.episodes for each in same],
            "studies": [study(ray=ray, progress=False).levels for ray in (True, False)],
            "interrupted": interrupted(folder / "group"),
            "network": network(),
        }


@contextlib.contextmanager
def cluster_of_two():
    with cluster.loopback_only():
        from ray.cluster_utils import Cluster

        nodes = Cluster(True, head_node_args={"num_cpus": 1, "include_dashboard": False})
        try:
            nodes.add_node(num_cpus=1)
            yield nodes.address
        finally:
            nodes.shutdown()


class Dying(gymnasium.vector.VectorWrapper):
    """Notes its node, and kills the first worker that is two thirds through its run."""

    def __init__(self, envs, folder):
        super().__init__(envs)
        self.folder, self.steps = folder, 0

    def step(self, actions):
        import ray

        if not ray.is_initialized():  # This is the trial before the training.
            return self.env.step(actions)
        self.steps += 1
        (self.folder / f"node-{ray.get_runtime_context().get_node_id()}").touch()
        if self.steps == 300 and not (self.folder / "killed").exists():
            time.sleep(1)  # The next report then carries the files.
        if self.steps == 350:
            with contextlib.suppress(FileExistsError):
                (self.folder / "killed").touch(exist_ok=False)
                time.sleep(2)
                os.kill(os.getpid(), signal.SIGKILL)
        return self.env.step(actions)


def weights_of(run):
    with zipfile.ZipFile(run / "checkpoints/8000.policy.npz") as arrays:
        return [each.CRC for each in arrays.infolist()]


def seeds_on_two_nodes(folder):
    train = functools.partial(
        jb_agents.train,
        "JB-Ice-v0",
        8000,
        settings={"n_envs": 16, "n_steps": 8, "net_arch": [8]},
        fast=True,
        max_episode_steps=50,
    )
    with cluster_of_two() as address:
        wrappers = [functools.partial(Dying, folder=folder)]
        group = train(seeds=4, folder=folder / "group", ray=address, wrappers=wrappers)
        found = {"network": network(), "nodes": len(list(folder.glob("node-*"))), "runs": []}
        single = train(seed=0, folder=folder / "single", ray=address)
        sweep = train(sweep={"lives": [1, 2]}, start_from=single, folder=folder / "s", ray=address)
        found["tuned"] = [load_network(x).steps for x in sweep.glob("*/*/checkpoints/8000.p*")]
        settings = {"n_envs": 4, "num_env_runners": 1}
        rllib = jb_agents.train(
            "JB-Ice-v0",
            1,
            seeds=2,
            folder=folder / "rllib",
            ray=address,
            learner="rllib",
            settings=settings,
        )
    found["rllib"] = [Run.open(each).progress["steps"] for each in rllib.glob("seed-*")]
    for seed in range(4):
        pair = group / f"seed-{seed}", train(seed=seed, folder=folder / f"alone-{seed}")
        found["runs"].append(
            {
                "curves": [[point[:2] for point in Run.open(each).curve] for each in pair],
                "files": [
                    sorted(
                        path.name
                        for path in each.rglob("*.*")
                        if path.suffix in (".npz", ".csv", ".json") and "wrappers" not in path.name
                    )
                    for each in pair
                ],
                "weights": [weights_of(each) for each in pair],
            }
        )
    found["single"] = [weights_of(each) for each in (single, folder / "alone-0")]
    return found | {"killed": (folder / "killed").exists()}


def two_nodes(folder):
    levels = [Level(generate_level(n).tiles[:80], name=str(n)) for n in range(5)]
    found = {"plain": [each.actions.tolist() for each in sweeps.sweep(solve, levels)]}
    with cluster_of_two() as address:
        job = functools.partial(measure_or_die, folder / "killed")
        found["on_ray"] = [each.actions.tolist() for each in sweeps.sweep(job, levels, address)]
        found["killed"] = (folder / "killed").exists()
        with cluster.connected(address) as ray:
            found["nodes"] = len(ray.nodes())
            run = jb_agents.train(
                "JB-Ice-v0", 60_000, folder=folder / "run", learner="rllib", max_episode_steps=300
            )
            jb_agents.train("JB-Ice-v0", 64_000, folder=run, resume=True, trust=True)
            old = shutil.copytree(FIXTURES / "formats/0.3.0/learners/rllib", folder / "old")
            with training("JB-Ice-v0", 128, {}, folder=old, resume=True, trust=True) as trainer:
                restored, stored = trainer.runner.agent(), load_network(old / "policy.npz")
                assert_same(restored.arrays, stored.arrays)
                trainer.train(progress=False)
            found["resumed"] = Run.open(old).progress["steps"]
            found["network"] = network()
    found["checkpoints"] = len(Run.open(run).checkpoints(""))
    found["curve"] = json.loads((run / "run.json").read_text())["progress"]["curve"]
    envs = jb_env.make_vec("JB-Ice-v0", 20, max_episode_steps=300)
    for name, agent in (("trained", run), ("random", "random")):
        policy = functools.partial(jb_agents.load(agent, envs), deterministic=False)
        found[name] = jb_agents.evaluate(policy, envs, 20).mean_return
    return found


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run me through test_ray.py"
    scenario, folder = globals()[sys.argv[1]], Path(sys.argv[2])
    (folder / "findings.json").write_text(json.dumps(scenario(folder)))
