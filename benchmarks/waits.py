"""Time what people wait for, and write docs/performance.md.

With --rejax, training is also compared with
Rejax's PPO, which needs an older JAX and so a Python of its own:

    python -m venv .venv-rejax && .venv-rejax/bin/pip install rejax==0.1.3 gymnax==0.0.9
    python benchmarks/waits.py --rejax .venv-rejax/bin/python
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from experiments import ROOT, fill, table

from jb_env.util.machine import describe_machine

PAGE = ROOT / "docs/performance.md"
STEPS = 4_000_000
# It runs its work twice, and times the second, when all is compiled.
TIMED = """
import tempfile, time, warnings
import jb_agents, jb_env
warnings.simplefilter("ignore")
def work(size):
    {}
work(0.01)
start = time.process_time()
work(1)
print(time.process_time() - start)
"""
STUDY = "jb_agents.study({!r}, effort=size, progress=False)"
TRAINING = TIMED.format(
    "with tempfile.TemporaryDirectory() as folder: jb_agents.train("
    f"'JB-Gauntlet-v0', int({STEPS} * size), folder=folder + '/run', progress=False)"
)
FIRST_STEPS = """
import os, tempfile, time
with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
    import jb_env
    for name in ("Ice", "Random", "MarioBros", "Megamania", "Minesweeper"):
        env = jb_env.make(f"JB-{name}-v0")
        env.reset()
        env.step(0)
    print(time.process_time())
"""
WAITS = {
    "The first step of five ids, with no cache": FIRST_STEPS,
    f"Training on the Gauntlet for {STEPS / 1e6:g}M steps": TRAINING,
    "A study of `JB-Forest-v0`": TIMED.format(STUDY.format("JB-Forest-v0")),
    "A study of Mario's fourth stage": TIMED.format(
        STUDY.format(str(ROOT / "levels/mario_bros/stage_4.txt"))
    ),
    '`run_gauntlet("ppo")`': TIMED.format('jb_agents.run_gauntlet("ppo")'),
}
REJAX_STEPS = 2**20
# The layers, envs, rollouts and minibatches of fast/JB-Gauntlet-v0.
REJAX = f"""
import time, jax, rejax
ppo = rejax.PPO.create(
    env="Breakout-MinAtar", total_timesteps={REJAX_STEPS}, eval_freq={REJAX_STEPS}, num_envs=256,
    num_steps=16, num_minibatches=4, num_epochs=1, skip_initial_evaluation=True,
    agent_kwargs={{"hidden_layer_sizes": (64, 64), "activation": "relu"}},
).replace(eval_callback=lambda *_: ())
key = jax.random.PRNGKey(0)
train = jax.jit(ppo.train).lower(key).compile()
start = time.process_time()
jax.block_until_ready(train(key))
print(time.process_time() - start)
"""


def seconds(code, folder, python=sys.executable):
    return float(subprocess.check_output([python, "-c", code], cwd=folder))


def in_turns(rounds, first, second):
    """The median of each, and the median, the least and the greatest of their ratios."""
    pairs = [(first(), second()) for _ in range(rounds)]
    ratios = [one / other for one, other in pairs]
    spread = f"**{statistics.median(ratios):.2f}x** ({min(ratios):.2f} to {max(ratios):.2f})"
    return *map(statistics.median, zip(*pairs, strict=True)), spread


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rejax", type=Path, help="a Python that has rejax")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    machine = f"Measured on {describe_machine()}."
    with tempfile.TemporaryDirectory() as empty:
        rows = []
        for name, code in WAITS.items():
            times = [seconds(code, empty) for _ in range(arguments.rounds)]
            rows.append([name, f"{statistics.median(times):.1f}"])
            print(*rows[-1], flush=True)
        waits = table(["Wait", "CPU seconds"], rows)
        PAGE.write_text(fill(PAGE, waits=f"{waits}\n\n{machine}"))
        if python := arguments.rejax:
            ours, theirs, ratio = in_turns(
                arguments.rounds,
                lambda: STEPS / seconds(TRAINING, empty),
                lambda: REJAX_STEPS / seconds(REJAX, empty, python.absolute()),
            )
            row = [f"{ours / 1e3:.0f}k", f"{theirs / 1e3:.0f}k", ratio]
            print(*row)
            PAGE.write_text(fill(PAGE, rejax=table(["Ours, steps/s", "Rejax", "Ratio"], [row])))


if __name__ == "__main__":
    main()
