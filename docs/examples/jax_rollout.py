"""Step jb_env's envs from compiled JAX code. Run this file to collect a rollout."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback

import jb_env


class JaxEnvs:
    """A vector env whose `step` works inside `jax.jit` and `jax.lax.scan`."""

    def __init__(self, env_id, num_envs, **options):
        # With "SameStep", no step is spent on a reset, so every transition is a real one.
        self.envs = jb_env.make_vec(env_id, num_envs, autoreset_mode="SameStep", **options)
        space = self.envs.observation_space
        obs = jax.ShapeDtypeStruct(space.shape, space.dtype)
        rewards = jax.ShapeDtypeStruct((num_envs,), jnp.float32)
        flags = jax.ShapeDtypeStruct((num_envs,), jnp.bool_)
        self._step_shapes = obs, rewards, flags, flags

    def reset(self, seed):
        """Return the first observations. Call this from outside compiled code."""
        return jnp.asarray(self.envs.reset(seed=seed)[0])

    def step(self, actions):
        """Return the observations, the rewards, `terminated` and `truncated`."""
        # The envs have a state that JAX cannot see, so the calls must stay in order.
        return io_callback(self._step, self._step_shapes, actions, ordered=True)

    def _step(self, actions):
        obs, rewards, terminated, truncated, _ = self.envs.step(np.asarray(actions))
        return obs, rewards.astype(np.float32), terminated, truncated


def make_rollout(envs, policy, steps):
    """Compile a function that plays `steps` steps, with logits from `policy(params, obs)`."""

    @jax.jit
    def rollout(params, obs, key):
        def one_step(obs, key):
            actions = jax.random.categorical(key, policy(params, obs))
            next_obs, rewards, terminated, truncated = envs.step(actions)
            return next_obs, {
                "obs": obs,
                "actions": actions,
                "rewards": rewards,
                "terminated": terminated,
                "truncated": truncated,
            }

        return jax.lax.scan(one_step, obs, jax.random.split(key, steps))

    return rollout


def linear_policy(weights, obs):
    return obs @ weights


if __name__ == "__main__":
    envs = JaxEnvs("JB-Random-v0", 256, lives=1)
    rollout = make_rollout(envs, linear_policy, steps=128)
    obs = envs.reset(seed=0)
    weights = jnp.zeros((obs.shape[1], envs.envs.single_action_space.n))  # Put your network here.
    obs, batch = rollout(weights, obs, jax.random.key(0))
    print(f"{batch['rewards'].size:,} steps, in which {batch['terminated'].sum()} episodes ended")
