"""Episodes of one level without an env, for tools whose players need no observation.

An episode is the one that an env plays from the same seed with the same actions.
"""

from collections.abc import Sequence

import numpy as np

from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.stepping import start_step, tick_loop
from jb_env.kernels.jit import Array, Pinned, Record, placeholder, specialize
from jb_env.kernels.rng import stream_for, uniform

begin = act = play_ticks = mask = placeholder


class Trials:
    def __init__(self, game: Game, level: BaseLevel, configs: Array, seeds: Sequence[int]) -> None:
        kernels = game.kernels
        self.states = np.zeros(len(seeds), game.layout.dtype)
        self.states["rng"] = np.array([stream_for(seed) for seed in seeds], np.uint64)
        self._world = level.packed, configs
        self._actions, self._mask = len(game.action_names), kernels.mask
        callees = {"act": kernels.act, "play_ticks": tick_loop(kernels.tick)}
        self._step = Pinned(specialize(_step, callees))
        specialize(_begin, {"begin": kernels.begin})(self.states, *self._world)

    def step(self, episodes: Array, actions: Array) -> Array:
        """Step some episodes that go on, each with its valid action. Returns their rewards."""
        rewards = np.empty(len(episodes))
        self._step.call(episodes, self.states, *self._world, actions, rewards)
        return rewards

    def ticks(self, before: Array, action: int) -> list[Record]:
        """A one-element state, and where each tick of a step with this action takes it."""
        levels, configs = self._world
        configs, passed = configs.copy(), [before[0]]
        for ticks in range(1, int(configs["frame_skip"][0]) + 1):
            configs["frame_skip"], state = ticks, before.copy()
            first, actions = np.zeros(1, np.int64), np.array([action], np.int64)
            self._step.call(first, state, levels, configs, actions, np.empty(1))
            passed.append(state[0])
        return passed

    def any_actions(self, episodes: Array, rolls: Array) -> Array:
        """An allowed action for each of some episodes, from numbers in [0, 1)."""
        if self._mask is None:
            return (rolls * self._actions).astype(np.int64)
        masks = np.zeros((len(episodes), self._actions), bool)
        specialize(_write_masks, {"mask": self._mask})(episodes, self.states, *self._world, masks)
        allowed = masks.cumsum(axis=1)
        return np.asarray((allowed > rolls[:, None] * allowed[:, -1:]).argmax(axis=1), np.int64)


def _begin(states: Array, levels: Array, configs: Array) -> None:
    for s in states:
        uniform(s)  # An env draws its level first.
        begin(s, levels[0], configs[0])


def _step(
    episodes: Array, states: Array, levels: Array, configs: Array, actions: Array, rewards: Array
) -> None:
    level, config = levels[0], configs[0]
    for place in range(len(episodes)):
        s = states[episodes[place]]
        action = start_step(s, config, actions[place])
        reward = np.float64(act(s, level, config, action))
        rewards[place] = play_ticks(s, level, config, config["frame_skip"], reward)[1]


def _write_masks(episodes: Array, states: Array, levels: Array, configs: Array, out: Array) -> None:
    for place in range(len(episodes)):
        mask(states[episodes[place]], levels[0], configs[0], out[place])
