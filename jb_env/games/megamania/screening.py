"""Whether a map can be won without looking, by the game's own rules."""

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.gamekit.stepping import DEFAULT_TICKING, action_sticks, make_config, step_routine
from jb_env.games.megamania.level import Level
from jb_env.games.megamania.rules import Action, act, begin, tick
from jb_env.games.megamania.state import LAYOUT
from jb_env.kernels.jit import kernel
from jb_env.kernels.rng import below, mix
from jb_env.kernels.types import Array, Config, PackedLevel

_RANDOM, _ACTIONS = -1, len(Action)
_POLICIES = (_RANDOM, Action.FIRE.value, Action.LEFT_FIRE.value, Action.RIGHT_FIRE.value)
_CONFIG = make_config((), DEFAULT_TICKING)

_step = step_routine(act, tick)


def resists_blind_play(level: Level, games: int, most_wins: int) -> bool:
    """Whether neither random play nor a held action wins more than so many of so many games."""
    states = np.zeros(2, LAYOUT.dtype)
    return all(
        _wins(states, level.packed[0], _CONFIG[0], policy, games, most_wins) <= most_wins
        for policy in _POLICIES
    )


@kernel
def _wins(
    states: Array, level: PackedLevel, config: Config, policy: int, games: int, most: int
) -> int:
    """Count wins until there are more than `most`. The second state stays blank."""
    s, wins = states[0], 0
    for game in range(games):
        states[0] = states[1]
        s["rng"], action = mix(game), np.int64(0)
        begin(s, level, config)
        while s["outcome"] == Outcome.PLAYING:
            if not action_sticks(s, config):
                action = np.int64(below(s, _ACTIONS) if policy == _RANDOM else policy)
            _step(s, level, config, int(action))
        wins += s["outcome"] == Outcome.CLEARED
        if wins > most:
            break
    return wins
