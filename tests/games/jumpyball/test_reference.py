import csv

import numpy as np
import pytest
from kit import FIXTURES

import jb_env

REFERENCE = FIXTURES / "reference"
RUNS = sorted(path.stem for path in REFERENCE.glob("*.csv"))
OPTIONS = {"course-no-auto-jump": {"auto_jump": False}, "course-single-ticks": {"frame_skip": 1}}


def test_all_nine_runs_are_here():
    assert len(RUNS) == 9


@pytest.mark.filterwarnings("ignore::jb_env.LevelWarning")
@pytest.mark.parametrize("run", RUNS)
def test_run_matches_the_original_bit_for_bit(run):
    level = REFERENCE / f"{run.split('-')[0]}.png"
    env = jb_env.make("JB-Ice-v0", level=level, sticky_actions=0, **OPTIONS.get(run, {}))
    env.reset(seed=0)
    with (REFERENCE / f"{run}.csv").open() as file:
        for number, line in enumerate(csv.DictReader(file)):
            _, reward, terminated, _, info = env.step(int(line["action"]))
            state = env.unwrapped.state
            for name in ("x", "y", "row", "vx", "vy", "vz"):
                assert state[name].tobytes() == np.float32(line[name]).tobytes(), (number, name)
            assert state["falling"] == int(line["falling"]), number
            assert info["falls"] == int(line["falls"]), number
            assert terminated == info["is_success"] == int(line["finished"]), number
            assert info["progress"] == pytest.approx(float(line["progress"]), abs=1e-4), number
            assert reward == pytest.approx(float(line["reward"]), abs=1e-4), number
