import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import run_python
from PIL import Image

import jb_agents
import jb_env
from jb_env.cli import main
from jb_env.games.jumpyball import Level, generate_level
from jb_env.util.errors import UserError

SEEDS = st.integers(0, 2**63 - 1)


def wild(seed, difficulty=0.7, rows=100):
    return generate_level(seed, difficulty, rows=rows, style="wild")


DIGEST = """
    import hashlib
    from jb_env.games.jumpyball import generate_level
    levels = [generate_level(n, 0.7, rows=99, style=s) for s in ("wild", "mixed") for n in range(8)]
    print(hashlib.sha256(b"".join(level.tiles.tobytes() for level in levels)).hexdigest()[:16])
"""


@pytest.mark.parametrize("uncompiled", [0, 1])
def test_the_levels_are_frozen(uncompiled):
    assert run_python(DIGEST, NUMBA_DISABLE_JIT=uncompiled) == "526c422221b0db98"


@given(SEEDS, st.floats(0, 1), st.integers(80, 1020))
def test_a_level_has_its_length_and_a_start_pad_and_can_be_mutated(seed, difficulty, rows):
    level = wild(seed, difficulty, rows)
    assert level.tiles.shape == (rows, 16)
    assert level.tiles[:12, 4:12].all()
    assert not level.obstacles
    assert level.mutate(seed) != level
    assert Level.from_json(level.to_json()) == level


def test_the_difficulty_is_the_probability_of_starting_empty():
    for difficulty in (0, 0.3, 1):
        empty = np.mean([wild(seed, difficulty).tiles.mean() < 0.5 for seed in range(300)])
        assert empty == pytest.approx(difficulty, abs=0.2)  # Many strokes can cover the ground.


def test_most_levels_are_trivial_or_hopeless():
    envs = jb_env.make_vec("JB-Gauntlet-v0", 60, style="wild", rows=100, patience=80)
    assert 0.25 < jb_agents.evaluate("expert", envs, 60).success_rate < 0.7


@pytest.mark.parametrize("style", ["wild", "mixed"])
def test_an_env_plays_the_generators_level_and_its_snapshot_keeps_it(style):
    env = jb_env.make("JB-Random-v0", style=style, rows=100)
    plain, pool = jb_env.make("JB-Random-v0"), jb_env.make("JB-Random-v0")
    plain.reset(seed=0)
    for seed in range(4):
        env.reset(seed=0, options={"level_seed": seed, "difficulty": 0.7})
        pool.reset(seed=0, options={"level": generate_level(seed, 0.7, rows=100, style=style)})
        plain.unwrapped.set_state(env.unwrapped.get_state())
        for _ in range(30):
            first, *others = (each.step(3)[0] for each in (env, plain, pool))
            assert all(np.array_equal(first, other) for other in others)


def test_mixed_levels_are_of_both_styles():
    levels = [generate_level(seed, 0.7, rows=200, style="mixed") for seed in range(60)]
    for seed, level in enumerate(levels):
        own = generate_level(seed, 0.7, rows=200, style="sections" if level.obstacles else "wild")
        assert level == own
    assert 20 <= sum(bool(level.obstacles) for level in levels) <= 40


def test_obstacles_are_refused_where_they_would_be_ignored():
    with pytest.raises(UserError, match="a wild level has no obstacles"):
        jb_env.make("JB-Random-v0", style="wild", obstacles=["stairs"])


def test_the_command_writes_wild_levels(tmp_path):
    path = tmp_path / "wild.png"
    assert not main(["generate", str(path), "--seed", "3", "-O", "style=wild", "-O", "rows=100"])
    assert np.array_equal(np.asarray(Image.open(path))[..., 0] == 0, wild(3, 0.5).tiles)
