"""What the checks of a user's game cost: each game steps with them and without, in turns."""

import time
from pathlib import Path

import numpy as np

import jb_env
from jb_env.games.jumpyball.game import JumpyBall
from jb_env.kernels import jit

ROOT = Path(__file__).parent.parent


def register_twins(path, name):
    """The game as it is, and a copy that passes for one of ours. Returns their ids."""
    exec(compile(path.read_text(), path, "exec"), {"__name__": "checked"})
    source = (
        path.read_text().replace("@kernel", "@unchecked").replace(f"{name}-v0", f"Plain{name}-v0")
    )
    exec(compile(source, path, "exec"), {"__name__": "jb_env.games.copy", "unchecked": jit.kernel})
    return f"{name}-v0", f"Plain{name}-v0"


def nanoseconds(ids, count, **options):
    """The least CPU time of one env's step, for each id."""
    batches = [jb_env.make_vec(each, count, **options) for each in ids]
    actions = np.random.default_rng(0).integers(batches[0].single_action_space.n, size=(50, count))
    best = np.full(len(ids), np.inf)
    for _ in range(60):
        for at, envs in enumerate(batches):
            envs.reset(seed=0)
            start = time.thread_time()
            for each in actions:
                envs.step(each)
            best[at] = min(best[at], time.thread_time() - start)
    return best / actions.size * 1e9


class Subclass(JumpyBall):
    pass


if __name__ == "__main__":
    jb_env.register("Subclass-v0", game=Subclass, base="JB-Ice-v0")
    maze = register_twins(ROOT / "docs/examples/maze.py", "Maze")
    frog = register_twins(ROOT / "tests/frog.py", "Frog")
    cases = [(ids, count, "grid") for ids in (maze, frog) for count in (1, 256, 1024)]
    cases += [(frog, 8, "pixels"), (("Subclass-v0", "JB-Ice-v0"), 256, "grid")]
    for ids, count, obs_type in cases:
        checked, plain = nanoseconds(ids, count, obs_type=obs_type)
        print(
            f"{ids[0]}, {count} envs, {obs_type}: {checked:,.0f} ns with checks, "
            f"{plain:,.0f} ns without ({checked / plain - 1:+.0%})"
        )
