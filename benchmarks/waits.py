"""Time what people wait for, and write docs/performance.md. It needs a quiet Linux with two cores.

With --rejax, training is also compared with Rejax's PPO, which needs an older JAX and so a Python
of its own:

    python -m venv .venv-rejax && .venv-rejax/bin/pip install rejax==0.1.3 gymnax==0.0.9
    python benchmarks/waits.py --rejax .venv-rejax/bin/python
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from experiments import ROOT, fill, table

from jb_env.util.machine import describe_machine

PAGE = ROOT / "docs/performance.md"
# It runs its work twice, and times the second, when all is compiled.
TIMED = """
import tempfile, time, warnings
import jb_agents, jb_env
warnings.simplefilter("ignore")
def work(size):
    {}
work(0.01)
start = time.perf_counter()
work(1)
print(time.perf_counter() - start)
"""
STUDY = "jb_agents.study({!r}, effort=size, progress=False)"
TRAINING = (
    "with tempfile.TemporaryDirectory() as folder: jb_agents.train("
    "{!r}, int({} * size), recipe={!r}, folder=folder + '/run', progress=False)"
)
# the id, the steps and the recipe
TRAININGS = {
    "Grid": ("JB-Gauntlet-v0", 4_000_000, "fast/JB-Gauntlet-v0"),
    "Pixels with memory": ("JB-GauntletPixels-v0", 500_000, "fast/pixels/recurrent"),
    "Boards": ("JB-GauntletMines-v0", 100_000, "fast/minesweeper"),
}
FIRST_STEPS = """
import os, tempfile, time
start = time.perf_counter()
with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
    import jb_env
    for name in ("Ice", "Random", "MarioBros", "Megamania", "Minesweeper"):
        env = jb_env.make(f"JB-{name}-v0")
        env.reset()
        env.step(0)
    print(time.perf_counter() - start)
"""
WAITS = {
    "The first step of five ids, with no cache": FIRST_STEPS,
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
    env="Breakout-MinAtar", total_timesteps={REJAX_STEPS}, eval_freq={REJAX_STEPS}, num_envs=512,
    num_steps=16, num_minibatches=4, num_epochs=1, skip_initial_evaluation=True,
    agent_kwargs={{"hidden_layer_sizes": (96, 96), "activation": "relu"}},
).replace(eval_callback=lambda *_: ())
key = jax.random.PRNGKey(0)
train = jax.jit(ppo.train).lower(key).compile()
start = time.perf_counter()
jax.block_until_ready(train(key))
print(time.perf_counter() - start)
"""


def seconds(code, cores=2, python=sys.executable):
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    with tempfile.TemporaryDirectory() as empty:
        command = [python, "-c", code]
        return float(
            subprocess.check_output(
                command, cwd=empty, preexec_fn=lambda: os.sched_setaffinity(0, chosen)
            )
        )


def rate(name, cores=2):
    return TRAININGS[name][1] / seconds(TIMED.format(TRAINING.format(*TRAININGS[name])), cores)


def in_turns(rounds, first, second):
    """The median of each, and the median, the least and the greatest of their ratios."""
    pairs = [(first(), second()) for _ in range(rounds)]
    ratios = [one / other for one, other in pairs]
    spread = f"**{statistics.median(ratios):.2f}x** ({min(ratios):.2f} to {max(ratios):.2f})"
    return *map(statistics.median, zip(*pairs, strict=True)), spread


def waits(rounds):
    rows = [
        [name, f"{statistics.median(seconds(code) for _ in range(rounds)):.1f}"]
        for name, code in WAITS.items()
    ]
    return f"{table(['Wait', 'Seconds'], rows)}\n\nMeasured on {describe_machine()}."


def threads(rounds):
    rows = []
    for name in TRAININGS:
        two, one, ratio = in_turns(rounds, partial(rate, name), partial(rate, name, 1))
        serial = 2 * one / two - 1  # by Amdahl's law
        eight = 1 / (serial + (1 - serial) / 8)
        rows.append(
            [
                name,
                f"{one / 1e3:.0f}k",
                f"{two / 1e3:.0f}k",
                ratio,
                f"{serial:.0%}",
                f"{eight:.1f}x",
            ]
        )
    return table(["Steps/s", "One core", "Two", "Ratio", "Serial share", "Eight, estimated"], rows)


def rejax(rounds, python):
    ours, theirs, ratio = in_turns(
        rounds, partial(rate, "Grid"), lambda: REJAX_STEPS / seconds(REJAX, python=python)
    )
    row = [f"{ours / 1e3:.0f}k", f"{theirs / 1e3:.0f}k", ratio]
    return table(["Ours, steps/s", "Rejax", "Ratio"], [row])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rejax", type=Path, help="a Python that has rejax")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    measures = {"waits": waits, "threads": threads}
    if arguments.rejax:
        measures["rejax"] = partial(rejax, python=arguments.rejax.absolute())
    for name, measure in measures.items():
        print(result := measure(arguments.rounds), flush=True)
        PAGE.write_text(fill(PAGE, **{name: result}))


if __name__ == "__main__":
    main()
