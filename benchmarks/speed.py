"""Measure speed beside the peers in one run, and write docs/performance.md.

Needs `pip install envpool`, whose Procgen needs Debian's libqt5gui5. Run it on a quiet machine.
"""

import contextlib
import functools
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import envpool
import gymnasium
import numpy as np
from experiments import ROOT, fill, table

import jb_agents
import jb_env
from jb_agents.learners.sb3.vec_env import AsVecEnv
from jb_agents.runs.run import Run
from jb_env.gamekit.registry import one_entry_per_game
from jb_env.games.jumpyball import generate_level
from jb_env.util.machine import describe_machine
from jb_env.util.timing import steps_per_second

RANDOM, PIXELS = "JB-Random-v0", {"obs_type": "pixels"}
ATARI = PIXELS | {"screen_size": 84, "grayscale": True, "frame_stack": 4}
SECONDS, REPEATS = 0.4, 7


def ours(env_id, count, **options):
    return functools.partial(steps_per_second, jb_env.make_vec(env_id, count, **options))


def peer(task, count):
    envs = envpool.make_gymnasium(task, num_envs=count, num_threads=1)
    return functools.partial(steps_per_second, envs, num_envs=count)


def single(env):
    return functools.partial(steps_per_second, env)


def numpy_cartpole(count):
    envs = gymnasium.make_vec("CartPole-v1", count, "vector_entry_point")
    return f"NumPy CartPole-v1, {count:,}", functools.partial(steps_per_second, envs)


@contextlib.contextmanager
def on_one_core():
    """Every thread of this process, as unpinned EnvPool's rate varies twofold."""
    cores = os.sched_getaffinity(0)

    def pin(chosen):
        for thread in Path("/proc/self/task").iterdir():
            os.sched_setaffinity(int(thread.name), chosen)

    pin({max(cores)})
    yield
    pin(cores)


def in_turns(*timers):
    """The median rate of each. They take turns, so that a slow moment hurts all alike."""
    rounds = [[timer(SECONDS) for timer in timers] for _ in range(REPEATS)]
    return [statistics.median(rates) for rates in zip(*rounds, strict=True)]


def rate(value):
    return f"{value / 1e6:.2f}M" if value >= 1e6 else f"{value / 1e3:.0f}k"


def ratios():
    cartpole = "EnvPool CartPole-v1", peer("CartPole-v1", 1024)
    coinrun = "EnvPool CoinrunEasy-v0", peer("CoinrunEasy-v0", 256)
    doorkey = "EnvPool MiniGrid-DoorKey-8x8-v0", peer("MiniGrid-DoorKey-8x8-v0", 1024)
    mines = "EnvPool Minesweeper-v0", peer("Minesweeper-v0", 1024)
    gym_cartpole = "Gymnasium CartPole-v1", single(gymnasium.make("CartPole-v1"))
    one_thread = "the same on 1 thread", ours(RANDOM, 1024, **PIXELS)
    board = {"rows": 10, "columns": 10, "mines": 10}
    pairs = [
        *(
            (f"`{RANDOM}`, grid, {n:,} envs", ours(RANDOM, n), numpy_cartpole(n))
            for n in (16, 128, 1024)
        ),
        (f"`{RANDOM}`, grid, 1,024 envs", ours(RANDOM, 1024), cartpole),
        (f"`{RANDOM}`, pixels, 256 envs", ours(RANDOM, 256, **PIXELS), coinrun),
        ("the same, 4 colour frames", ours(RANDOM, 256, frame_stack=4, **PIXELS), coinrun),
        ("the same, 4 grey frames of 84 x 84", ours(RANDOM, 256, **ATARI), coinrun),
        (f"`{RANDOM}`, one env through `make`", single(jb_env.make(RANDOM)), gym_cartpole),
        (
            f"`{RANDOM}`, pixels, 1,024 envs, 2 threads",
            ours(RANDOM, 1024, num_threads=2, **PIXELS),
            one_thread,
        ),
        (
            "`JB-Minesweeper-v0`, 10 x 10, 1,024 envs",
            ours("JB-Minesweeper-v0", 1024, **board),
            mines,
        ),
    ]
    for env_id in ("JB-MarioBros-v0", "JB-Megamania-v0"):
        pairs.append((f"`{env_id}`, grid, 1,024 envs", ours(env_id, 1024), numpy_cartpole(1024)))
        pairs.append((f"`{env_id}`, grid, 1,024 envs", ours(env_id, 1024), doorkey))
        pairs.append((f"`{env_id}`, pixels, 256 envs", ours(env_id, 256, **PIXELS), coinrun))
    rows = []
    for work, timer, (name, other) in pairs:
        with contextlib.nullcontext() if "2 threads" in work else on_one_core():
            mine, theirs = in_turns(timer, other)
        rows.append([work, rate(mine), name, rate(theirs), f"**{mine / theirs:.3g}x**"])
    return table(["Work", "Steps/s", "Peer", "Steps/s", "Ratio"], rows)


def per_second(call, seconds):
    start, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        call()
        calls += 1
    return calls / elapsed


def copying(observations, seconds):
    observations.copy()  # as the env gets a step to warm up
    return per_second(observations.copy, seconds) * len(observations)


def scaling():
    rows = []
    for count in (1, 16, 256, 1024, 4096, 16_384, 65_536):
        row = [f"{count:,}"]
        for options in ({}, PIXELS):
            envs = jb_env.make_vec(RANDOM, count, **options)
            limit = copying(envs.reset(seed=0)[0], SECONDS / 2)
            row += [rate(steps_per_second(envs, SECONDS)), rate(limit)]
        rows.append([*row, rate(peer("CartPole-v1", count)(SECONDS))])
    columns = ["Envs", "Grid", "Copying it", "Pixels", "Copying them", "EnvPool CartPole-v1"]
    return table(columns, rows)


def generation():
    """Over 8,000 steps an env, so that resets count."""
    actions, rows = np.random.default_rng(0).integers(18, size=(500, 1024)), []
    for lives in (None, 1):
        both = [jb_env.make_vec(env_id, 1024, lives=lives) for env_id in (RANDOM, "JB-Ice-v0")]
        spent = np.zeros(2)
        for envs in both:
            envs.reset(seed=0)
        for turn in range(2 * 8002 // 100):
            start = time.perf_counter()
            for row in actions[turn // 2 % 5 * 100 :][:100]:
                both[turn % 2].step(row)
            spent[turn % 2] += time.perf_counter() - start
        rates = 8000 * 1024 / spent
        rows.append([f"`lives={lives}`", *map(rate, rates), f"{rates[0] / rates[1]:.0%}"])
    return table(["Options", f"`{RANDOM}`", "`JB-Ice-v0`", "Share"], rows)


def level_calls():
    pool = [generate_level(seed) for seed in range(4000)]
    spare = itertools.cycle([[pool[n].mutate(seed) for n in range(32)] for seed in range(200)])
    envs, tree = (jb_env.make_vec(RANDOM, 256) for _ in range(2))
    envs.set_levels(level=pool)
    envs.reset(seed=0)
    tree.reset(seed=0, options={"level_seed": 0})
    sources, actions = np.random.default_rng(0).integers(256, size=256), np.arange(256) % 18
    targets, root = np.arange(256), tree.get_state()

    def send_all():
        pool[:32] = next(spare)
        envs.set_levels(level=pool)

    def by_snapshots():
        tree.set_state([root[n] for n in sources])
        tree.step(actions)
        root[:] = tree.get_state()

    def by_copies():
        tree.copy_states(sources, targets)
        tree.step(actions)

    pairs = {
        "Changing 32 of 4,000 levels: `replace_levels`, or `set_levels`": (
            lambda: envs.replace_levels(targets[:32], next(spare)),
            send_all,
        ),
        "Expanding 256 nodes: `copy_states` and `step`, or `set_state`, `step` and `get_state`": (
            by_copies,
            by_snapshots,
        ),
    }
    rows = []
    for work, calls in pairs.items():
        quick, slow = in_turns(*(functools.partial(per_second, call) for call in calls))
        rows.append([work, f"{1e3 / quick:.2f}", f"{1e3 / slow:.2f}", f"**{quick / slow:.0f}x**"])
    return table(["Work", "The first, ms", "The second, ms", "Ratio"], rows)


def start_up():
    code = (
        "import time; start = time.perf_counter(); import jb_env\n"
        "env = jb_env.make({!r}, obs_type={!r}); env.reset(); env.step(0)\n"
        "print(time.perf_counter() - start)"
    )

    def seconds(env_id, obs_type, cache):
        command = [sys.executable, "-c", code.format(env_id, obs_type)]
        return float(subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}))

    rows = []
    for env_id in ("JB-Sky-v0", RANDOM, *(each.env_id for each in one_entry_per_game()[1:])):
        row = [f"`{env_id}`"]
        for obs_type in ("grid", "pixels"):
            with tempfile.TemporaryDirectory() as cache:
                cold, *warm = (seconds(env_id, obs_type, cache) for _ in range(3))
            row += [f"{cold:.1f}", f"{statistics.median(warm):.2f}"]
        rows.append(row)
    return table(
        ["Id", "Grid, no cache", "Grid, cached", "Pixels, no cache", "Pixels, cached"], rows
    )


def share_of_training():
    spent = [0.0]

    def timed(*arguments, step=AsVecEnv.step):
        start = time.perf_counter()
        result = step(*arguments)
        spent[0] += time.perf_counter() - start
        return result

    AsVecEnv.step = timed
    with tempfile.TemporaryDirectory() as folder:
        run = Run.open(
            jb_agents.train(RANDOM, 200_000, learner="sb3", folder=folder, progress=False)
        )
    share = spent[0] / run.progress["seconds"]
    return f"The SB3 env takes {share:.1%} of the time of a PPO run with `{RANDOM}`'s recipe."


def memory():
    def resident():
        with open("/proc/self/statm") as statm:  # noqa: PTH123
            return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    tracemalloc.start()
    envs = jb_env.make_vec(RANDOM, 1024)
    envs.reset(seed=0)
    held = tracemalloc.get_traced_memory()[0] / 1024
    tracemalloc.stop()
    actions, sizes = np.random.default_rng(0).integers(18, size=(1000, 1024)), []
    for _ in range(100):
        for row in actions:
            envs.step(row)
        sizes.append(resident())
    return (
        f"A `{RANDOM}` env holds {held / 1000:.1f} KB beyond its observations. Over 100M steps "
        f"the process grew by {max(sizes) - sizes[0]:.1f} MB."
    )


if __name__ == "__main__":
    measures = [ratios, scaling, generation, level_calls, start_up, memory, share_of_training]
    parts = {"machine": f"Measured on {describe_machine()}, with EnvPool {envpool.__version__}."}
    for measure in measures:
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            parts[measure.__name__] = measure()
            print(parts[measure.__name__], end="\n\n", flush=True)
    page = ROOT / "docs/performance.md"
    page.write_text(fill(page, **parts))
