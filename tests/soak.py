"""Random play on random valid levels, which change under it, with Numba's bounds checks on.

`NUMBA_BOUNDSCHECK=1 python tests/soak.py 10000000` plays that many steps of each game.
"""

import sys

import numba
import numpy as np
from kit import KINDS

import jb_env
from jb_agents.studies.review import review
from jb_env.core.settings import without_unused
from jb_env.core.snapshot import Snapshot
from jb_env.gamekit.registry import lookup
from jb_env.games.jumpyball.physics import PHYSICS_OPTIONS
from jb_env.games.jumpyball.state import OBSTACLES

ENVS, ROUND = 32, 500


def jumpyball(kind, rng):
    shares = rng.dirichlet([2, 4, 0.1])
    tiles = rng.choice(3, (rng.choice([16, 17, 75, 1019, 1020]), 16), p=shares).astype(np.uint8)
    tiles[0, 8] = 1
    options = {"auto_jump": rng.random() < 0.7, "lives": [None, 1][rng.integers(2)]}
    return options | {"level": kind(tiles)}


def mario_bros(kind, rng):
    def stage():
        cells = np.full((28, 120), "-")
        for row, column, length in rng.integers((28, 120, 120), size=(rng.integers(40), 3)):
            cells[row, column : column + 1 + length // rng.integers(1, 20)] = "p"
        marks = [*rng.choice(list("c1259"), rng.integers(9)), *"mb"[rng.integers(3) :], "c"]
        for mark in marks:
            cells[rng.integers(28), rng.choice([0, 119, rng.integers(120)])] = mark
        counts = f"{rng.integers(1, 17)} {rng.integers(17)} {rng.integers(3)}"
        return kind("\n".join([*map("".join, cells), counts]))

    return {"level": [stage() for _ in range(rng.integers(1, 4))]}


def megamania(kind, rng):
    def formation():
        lines = [" " * rng.integers(6) + "x"]
        for count in rng.integers(11, size=rng.integers(6)):
            lines.append("".join(" " * gap + "x" for gap in rng.integers(8, size=count)))
        return kind("\n".join([f"{rng.integers(1, 10)} {rng.choice(list('RLBS'))}", *lines]))

    return {"level": [formation() for _ in range(rng.integers(1, 4))]}


def minesweeper(kind, rng):
    rows, columns = rng.choice([2, 3, 4, 5, 9, 16, 63, 64], 2, p=[0.16] * 6 + [0.02] * 2)
    options = {"flags": rng.random() < 0.5}
    if rng.random() < 0.3:
        cells = rng.choice([".", "*"], (rows, columns), p=[0.9, 0.1])
        cells[0, :2] = [".", "*"]
        return options | {"level": kind("\n".join(map("".join, cells)))}
    rule = rng.choice(["safe", "any", "zero"][: 2 + (rows * columns > 9)])
    most = rows * columns - (9 if rule == "zero" else 1)
    mines = rng.choice([1, most, max(most // 8, 1)])
    return options | {"rows": rows, "columns": columns, "mines": mines, "first_click": str(rule)}


def generator_options(rng):
    kinds = rng.choice(OBSTACLES, rng.integers(1, 4), replace=False).tolist()
    return {
        "lives": 1,
        "rows": rng.choice([80, 81, 1020]),
        "obstacles": [kinds, None][rng.integers(2)],
    }


def rare_options(generated, rng):
    """JumpyBall's options that need kernels of their own, or strain the usual ones."""
    options = {
        option.name: rng.choice([0.1, 1, 5, rng.uniform(0.1, 5)]) for option in PHYSICS_OPTIONS
    }
    options |= {"patience": [None, 1, 30][rng.integers(3)], "visible_every": rng.integers(1, 4)}
    options |= {"landing_hint": rng.random() < 0.5, "camera": str(rng.choice(["behind", "above"]))}
    styles = {"style": str(rng.choice(["wild", "mixed"])), "obstacles": None}
    return options | (styles if generated else {})


def random_options(env_id, rng):
    entry = lookup(env_id)
    make = globals()[entry.game.name]
    options = generator_options(rng) if entry.generated else make(entry.game.level_type, rng)
    if isinstance(options.get("level"), list):
        options["level_order"] = ["run", "random"][rng.integers(2)]
    if entry.game.ticks_per_second:
        options |= {"frame_skip": rng.choice([1, 4, 4, 16]), "sticky_actions": rng.choice([0, 0.9])}
    return options


def play(envs, steps, rng):
    low, high = envs.single_observation_space.low, envs.single_observation_space.high
    for actions in rng.integers(envs.single_action_space.n, size=(steps, envs.num_envs)):
        obs, rewards, *_ = envs.step(actions)
        assert np.isfinite(rewards).all()
        assert ((low <= obs) & (obs <= high)).all(), np.argwhere(~((low <= obs) & (obs <= high)))[0]


def level_changer(env_id, envs, options, rng):
    """A function that makes one of the calls that change levels or states under running envs."""
    entry, envs = lookup(env_id), envs.unwrapped
    if entry.game.ticks_per_second:
        made = [globals()[entry.game.name](entry.game.level_type, rng)["level"] for _ in range(4)]
        spare = np.hstack([np.array(each, object) for each in made]).tolist()
    else:  # A pool's boards must be of one size.
        spare = [options["level"]] if "level" in options else []
    spare += [level.mutate(0) for level in spare if hasattr(level, "mutate")]
    size = 0

    def change():
        nonlocal size
        call = rng.integers(3) if spare else 0
        if call == 0:
            targets = rng.permutation(ENVS)[: rng.integers(1, ENVS)]
            envs.copy_states(rng.integers(ENVS, size=len(targets)), targets)
        elif call == 1 and size:
            envs.replace_levels([rng.integers(size)], [spare[rng.integers(len(spare))]])
        else:
            size, fresh = rng.integers(1, 6), {"fresh": rng.random()} if entry.generated else {}
            envs.set_levels(level=[spare[n] for n in rng.integers(len(spare), size=size)], **fresh)

    return change


def strain(snapshot, layout, rng):
    """The snapshot with a few fields anywhere within their bounds."""
    document = snapshot.to_json()
    for index in rng.integers(len(layout.fields), size=3):
        field = layout.fields[index]
        values = np.array(
            [field.low, field.high, field.low + (field.high - field.low) // 3], object
        )
        document["state"][field.name] = np.array(rng.choice(values, field.shape), object).tolist()
    return Snapshot.from_json(document)


def soak(env_id, steps, rng):
    for round_number in range(-(-steps // (ENVS * ROUND))):
        options = random_options(env_id, rng)
        if round_number % 10 > 6 and lookup(env_id).game.name == "jumpyball":
            options |= rare_options(lookup(env_id).generated, rng)
        size = rng.choice([16, 23, 64, 101], 2)
        grids = jb_env.make_vec(env_id, ENVS, **options)
        looks = {"obs_type": "pixels", "screen_size": size, "grayscale": rng.random() < 0.5}
        drawn = without_unused(lookup(env_id), options | looks)
        pixels = jb_env.make_vec(env_id, ENVS, **drawn)
        grids.reset(seed=int(rng.integers(2**31)))
        change = level_changer(env_id, grids, options, rng)
        play(grids, ROUND // 2, rng)
        for _ in range(ROUND // 20):
            change()
            play(grids, 10, rng)
        # Every state that play reaches must pass the checks that stored ones get.
        reached = [Snapshot.from_json(each.to_json()) for each in grids.get_state(range(4))]
        pixels.set_state(grids.get_state())
        grids.set_state(reached, range(4))
        for env in range(8):
            try:
                strained = strain(reached[env % 4], lookup(env_id).game.layout, rng)
                grids.set_state(strained, env), pixels.set_state(strained, env)
            except jb_env.FormatError:
                continue
        for actions in rng.integers(grids.single_action_space.n, size=(10, ENVS)):
            grids.step(actions)
        play(pixels, 10, rng)
        if round_number % 10 == 9:  # A short soak is spared the compiling.
            seen = drawn if round_number % 20 == 9 else options
            stacks = jb_env.make_vec(env_id, ENVS, frame_stack=rng.integers(2, 6), **seen)
            stacks.reset(seed=round_number)
            change = level_changer(env_id, stacks, options, rng)
            for _ in range(10):
                change()
                play(stacks, 3, rng)
        if round_number % 40 == 39 and "level" in options:  # Experts and analysts have kernels too.
            review(np.ravel(options["level"])[0], round_number, effort=0.01)


if __name__ == "__main__":
    assert numba.config.BOUNDSCHECK, "set NUMBA_BOUNDSCHECK=1"
    for env_id in KINDS:
        soak(env_id, int(sys.argv[1]), np.random.default_rng(0))
        print(env_id, flush=True)
