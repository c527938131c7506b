"""A learner's Gymnasium vector env as the VecEnv that Stable-Baselines3 needs."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from jb_env.core.view import view_of
from jb_env.kernels.types import Array


class AsVecEnv(VecEnv):
    """The env must autoreset in the same step. The infos hold only what the algorithms read."""

    def __init__(self, envs: Any) -> None:
        self._envs, self._view = envs, view_of(envs)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        # Env i gets the seed plus i, so runs with neighbouring seeds would share their episodes.
        first = int(np.random.default_rng(self._seeds[0]).integers(2**62))
        self._reset_seeds()
        return self._envs.reset(seed=first)[0]

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        obs, rewards, terminated, truncated, all_infos = self._envs.step(self._actions)
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in dones]
        for env in np.flatnonzero(dones):
            infos[env]["TimeLimit.truncated"] = not terminated[env]
            infos[env]["terminal_observation"] = all_infos["final_obs"][env]
        return obs, np.asarray(rewards, np.float32), dones, infos

    def close(self) -> None:
        """The envs belong to the training."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return list(self._envs.unwrapped.get_attr(attr_name))

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "action_masks"

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"{attr_name!r} cannot be set on the envs of a training")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        assert self.has_attr(method_name)
        return list(self._view.masks())

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * self.num_envs
