"""A Gymnasium vector env inside a user's wrappers, as the VecEnv that Stable-Baselines3 needs."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from jb_env.core.batch import batch_of
from jb_env.kernels.types import Array


class WrappedVecEnv(VecEnv):
    """The env must autoreset in the same step. Its episodes are logged with their own returns."""

    def __init__(self, envs: Any) -> None:
        self._envs, self._inner, self._batch = envs, envs.unwrapped, batch_of(envs)
        # Views and curricula go straight to the engine.
        self._engine = self._inner._engine
        self.set_levels, self.replace_levels = self._inner.set_levels, self._inner.replace_levels
        self._lengths = np.zeros(envs.num_envs, np.int64)
        super().__init__(envs.num_envs, *self._batch.single_spaces)

    def reset(self) -> Any:
        obs, _ = self._envs.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._lengths[:] = 0
        return obs

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        obs, rewards, terminated, truncated, all_infos = self._envs.step(self._actions)
        dones, infos = terminated | truncated, []
        self._lengths += 1
        returns = self._batch.views[0].true_returns()
        for env, done in enumerate(dones.tolist()):
            source = all_infos["final_info"] if done else all_infos
            infos.append({key: source[key][env] for key in self._engine.info_keys})
            if done:
                infos[env] |= {
                    "TimeLimit.truncated": not terminated[env],
                    "terminal_observation": all_infos["final_obs"][env],
                    "episode": {"r": returns[env], "l": self._lengths[env]},
                }
        self._lengths[dones] = 0
        return obs, np.asarray(rewards, np.float32), dones, infos

    def close(self) -> None:
        self._envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self.env_method(attr_name, indices=indices)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"{attr_name!r} cannot be set on the envs of a training")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        results = self._inner.call(method_name, *args, **kwargs)
        return [results[env] for env in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
