import numpy as np
import pytest

import jb_agents
import jb_env
from jb_env.gamekit.level import shipped
from jb_env.games.jumpyball import load_level
from jb_env.games.jumpyball.rules import JUMP, THROTTLE_STRIDE
from jb_env.games.jumpyball.state import THEMES

pytestmark = pytest.mark.parametrize("theme", THEMES)


@pytest.mark.filterwarnings("error::jb_env.LevelWarning")
def test_a_level_has_a_gentle_opening_and_regular_checkpoints(theme):
    level = load_level(shipped(f"jumpyball/{theme}.bmp"))
    assert (level.theme, level.tiles.shape) == (theme, (1020, 16))
    assert level.tiles[:40, 2:14].all()
    rows, columns = np.nonzero(level.tiles == 2)
    assert np.diff([0, *rows, 1000]).max() <= 60
    assert level.tiles[rows + 1, columns].all()


@pytest.mark.parametrize("action", [THROTTLE_STRIDE, THROTTLE_STRIDE + JUMP, None])
def test_holding_forward_with_or_without_jump_and_random_play_do_not_finish(theme, action):
    envs = jb_env.make_vec(f"JB-{theme.title()}-v0", num_envs=40)
    policy = jb_agents.load("random", envs) if action is None else lambda _: np.full(40, action)
    results = jb_agents.evaluate(policy, envs, episodes=40).episodes
    assert np.mean([episode["success"] for episode in results]) <= 0.05
