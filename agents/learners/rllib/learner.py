"""RLlib's PPO as a `Learner`. Its remote runners each step a native vector env."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from ray.rllib.algorithms.ppo import PPOConfig

from jb_agents.learner import Learner
from jb_agents.networks.network import Network
from jb_agents.runs.run import TRAINING_RETURN
from jb_env.core.view import view_of
from jb_env.util.errors import UserError
from jb_env.util.options import TABLE, real, refuse_unknown

# Naming the module makes each runner import it. RLlib's checkpoints hold this name.
RUNNER_ID = "jb_agents.training.rllib_env:RLlibRunner-v0"
# With any other key, such as use_lstm, the policy file could play otherwise than RLlib's module.
_SHAPE_KEYS = ("fcnet_hiddens", "head_fcnet_hiddens", "vf_share_layers")
_DIAGNOSTICS = {
    "entropy": "entropy",
    "kl": "mean_kl_loss",
    "policy_loss": "policy_loss",
    "value_loss": "vf_loss",
    "explained_variance": "vf_explained_var",
}


class RLlibLearner(Learner):
    """Its other settings are RLlib's training settings. Ray must be running."""

    defaults = {"learning_rate": 1e-3, "policy": {}, "num_env_runners": 2}
    suffix, _uses_ray = "", True  # Its checkpoints are folders.

    @classmethod
    def _checked(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        return dict(settings)  # RLlib checks them.

    def __init__(self, envs: Any, settings: Mapping[str, Any], seed: int) -> None:
        super().__init__(envs, settings, seed)
        view = view_of(envs)
        if not isinstance(view.entry.game_path, str):
            raise UserError("RLlib's runners do not have your game; choose another learner")
        if view.options["obs_type"] != "grid" or view.has_masks:
            raise UserError("RLlib trains on grids without action masks; choose another learner")
        self._view, self._algorithm = view, self._configure().build_algo()
        self._remote_steps = self._algorithm.config.total_train_batch_size

    def _configure(self) -> Any:
        settings, spec = dict(self.settings), self.envs.unwrapped.spec
        ours = ("num_envs", "vectorization_mode", "autoreset_mode")
        options = {name: value for name, value in spec.kwargs.items() if name not in ours}
        del settings["steps"]
        shape = TABLE.check("policy", settings.pop("policy"))
        model = shape | {"fcnet_activation": "relu"}
        keys = [k for k in shape if "initializer" not in k and shape[k] != "relu"]
        refuse_unknown(keys, _SHAPE_KEYS, "key of the policy table")
        rate = real(0, 1).check("learning_rate", settings.pop("learning_rate"))
        config = (
            PPOConfig()
            .environment(RUNNER_ID, env_config=options)
            .env_runners(
                num_env_runners=settings.pop("num_env_runners"),
                num_envs_per_env_runner=settings.pop("n_envs"),
                gym_env_vectorize_mode="vector_entry_point",
            )
            .rl_module(model_config=model)
            .debugging(seed=self.seed, log_sys_usage=False)
        )
        try:
            return config.training(lr=rate, **settings)
        except (TypeError, ValueError) as error:
            raise UserError(f"RLlib refuses these settings: {error}") from None

    def learn(self, steps: int, total: int) -> Mapping[str, float]:
        result = self._algorithm.train()
        found = result.get("learners", {}).get("default_policy", {})
        numbers = {ours: found[name] for ours, name in _DIAGNOSTICS.items() if name in found}
        if "episode_return_mean" in result["env_runners"]:
            numbers[TRAINING_RETURN] = result["env_runners"]["episode_return_mean"]
        return numbers

    def agent(self) -> Network:
        module = self._algorithm.get_module()
        actor = getattr(module.encoder, "actor_encoder", module.encoder)
        modules = [each for part in (actor, module.pi) for each in part.modules()]
        return Network.from_layers(
            [each for each in modules if isinstance(each, torch.nn.Linear)], self._view
        )

    def save(self, path: Path) -> None:
        self._algorithm.save_to_path(str(path))

    def restore(self, path: Path) -> None:
        self._algorithm.restore_from_path(str(path.resolve()))

    def is_finite(self) -> bool:
        return all(each.isfinite().all() for each in self._algorithm.get_module().parameters())

    def _close(self) -> None:
        self._algorithm.stop()
