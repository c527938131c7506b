"""`symmetry()` says what the mirror image of a real game looks like."""

import numpy as np

import jb_env
from jb_env.core.view import view_of
from jb_env.games.mario_bros import Level
from jb_env.games.mario_bros.bodies import body_box
from jb_env.games.mario_bros.state import BODIES, MARIO_WIDTH, WIDTH

_LEDGES = {10: (0, 45), 15: (30, 60), 20: (0, 38)}


def symmetric_stage():
    rows = [["-"] * 120 for _ in range(28)]
    for row, (first, end) in _LEDGES.items():
        rows[row][first:end] = rows[row][120 - end : 120 - first] = "p" * (end - first)
    rows[6][10] = rows[6][109] = "c"
    return Level("\n".join([*map("".join, rows), "4 4 1"]))


def mirrored(state, level):
    image = np.array([state])[0]
    image["x"], image["steer"] = WIDTH - MARIO_WIDTH - state["x"], -state["steer"]
    widths = np.array([body_box(state, level, slot)[2] for slot in range(BODIES)])
    image["body_x"], image["body_vx"] = WIDTH - widths - state["body_x"], -state["body_vx"]
    return image


def test_it_gives_the_observation_of_the_mirrored_state():
    env = jb_env.make("JB-MarioBros-v0", level=symmetric_stage(), max_episode_steps=-1)
    view, rng, errors, changes = view_of(env), np.random.default_rng(0), [], []
    symmetry, expert = view.game.symmetry(), view.expert()
    env.reset(seed=0)
    for _ in range(1500):
        obs, _, terminated, *_ = env.step(expert()[0] if rng.random() < 0.5 else rng.integers(6))
        seen = np.empty_like(obs)
        view.game.kernels.observe(
            mirrored(view.state(), view.level()), view.level(), view.config, seen
        )
        errors.append(abs(obs[symmetry.entries] * symmetry.signs - seen) > 0.02)
        changes.append(abs(obs - seen) > 0.02)
        if terminated:
            env.reset()
    # The probes of the terrain lie a pixel apart in the mirror, so at a ledge's end they differ.
    assert np.mean(errors, axis=0).max() < 0.03
    assert not np.any(errors, axis=0)[26:].any()
    assert (np.mean(changes, axis=0) > 0.03).sum() > 50  # so that it is no trivial symmetry


def test_it_gives_the_actions_that_steer_the_other_way():
    env = jb_env.make("JB-MarioBros-v0", sticky_actions=0).unwrapped
    keys = []
    for action in range(6):
        env.reset(seed=0)
        env.step(action)
        keys.append((env.state["steer"], env.state["jump"]))
    actions = view_of(env).game.symmetry().actions
    assert [keys[action] for action in actions] == [(-steer, jump) for steer, jump in keys]
