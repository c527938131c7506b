"""Measure what stepping the envs from compiled JAX code costs, for docs/performance.md."""

import statistics
import sys
import time

import jax
import numpy as np
from experiments import ROOT, fill, table

from jb_env.util.machine import describe_machine

sys.path.append(str(ROOT / "docs/examples"))

from jax_rollout import JaxEnvs

CALLS, REPEATS = 200, 5


def row(count):
    envs = JaxEnvs("JB-Random-v0", count)
    actions = np.random.default_rng(0).integers(18, size=(CALLS, count), dtype=np.int32)
    scan = jax.jit(lambda obs, all_: jax.lax.scan(lambda _, a: (envs.step(a)[0], None), obs, all_))

    def from_python(_):
        for each in actions:
            envs.envs.step(each)

    def from_jax(obs):
        jax.block_until_ready(scan(obs, actions))

    def rate(play):
        obs, start = envs.reset(seed=0), time.process_time()
        play(obs)
        return actions.size / (time.process_time() - start)

    rates = [(rate(from_jax), rate(from_python)) for _ in range(1 + REPEATS)]
    ours, plain = map(statistics.median, zip(*rates[1:], strict=True))  # The first one compiles.
    return [f"{count:,}", f"{ours / 1e6:.2f}M", f"{plain / 1e6:.2f}M", f"**{ours / plain:.2f}x**"]


if __name__ == "__main__":
    rows = table(["Envs", "From JAX", "From Python", "Ratio"], map(row, (16, 256, 1024, 4096)))
    text = f"{rows}\n\nMeasured on {describe_machine()}, with JAX {jax.__version__}."
    print(text)
    page = ROOT / "docs/performance.md"
    page.write_text(fill(page, jax=text))
