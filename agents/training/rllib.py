"""RLlib's PPO, whose remote runners each step a native vector env."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from ray.rllib.algorithms.ppo import PPOConfig

from jb_agents.networks.network import Network
from jb_agents.parallel.ray_cluster import connected
from jb_agents.training.backend import Backend, Supervisor
from jb_agents.training.context import TrainingContext
from jb_agents.training.global_state import kept_global_state
from jb_agents.training.rllib_env import RUNNER_ID
from jb_agents.training.run import Run
from jb_agents.training.settings import RLlibRecipe
from jb_env.core.make import env_arguments
from jb_env.gamekit.registry import lookup
from jb_env.util.errors import FormatError, UserError

_DIAGNOSTICS = {
    "entropy": "entropy",
    "kl": "mean_kl_loss",
    "policy_loss": "policy_loss",
    "value_loss": "vf_loss",
    "explained_variance": "vf_explained_var",
}


@contextlib.contextmanager
def rllib_learner(run: Run, context: TrainingContext) -> Iterator["RLlibLearner"]:
    if context.wrappers or not isinstance(lookup(run.env_id).game_path, str):
        raise UserError("RLlib's runners have none of your wrappers or games; use --fast or SB3")
    config = _configure(run)
    with kept_global_state(), connected(context.ray or True):
        algorithm = config.build_algo()
        try:
            yield RLlibLearner(algorithm, lookup(run.env_id).game.name)
        finally:
            algorithm.stop()


class RLlibLearner(Backend):
    suffix = ""  # Its checkpoints are folders.
    plays_curve = False

    def __init__(self, algorithm: Any, game: str) -> None:
        self._algorithm, self._game = algorithm, game

    def learn(self, trainer: Supervisor) -> None:
        while self.steps < trainer.total and trainer.checkpoint_and_continue():
            result = self._algorithm.train()
            self.steps += self._algorithm.config.total_train_batch_size
            mean = result["env_runners"].get("episode_return_mean", math.nan)
            found = result.get("learners", {}).get("default_policy", {})
            trainer.record(
                {ours: float(found[name]) for ours, name in _DIAGNOSTICS.items() if name in found},
                [] if math.isnan(mean) else [float(mean)],
            )

    def save(self, path: Path) -> None:
        self._algorithm.save_to_path(str(path))

    def restore(self, path: Path) -> None:
        try:
            self._algorithm.restore_from_path(str(path.resolve()))
        except Exception as error:  # A pickle can raise anything.
            raise FormatError(f"{path}: RLlib cannot load it: {error}") from error
        self.steps = int(path.name)

    def network(self) -> Network:
        module = self._algorithm.get_module()
        actor = getattr(module.encoder, "actor_encoder", module.encoder)
        modules = [each for part in (actor, module.pi) for each in part.modules()]
        return Network.from_layers(
            [m for m in modules if isinstance(m, torch.nn.Linear)], self._game
        )


def _configure(run: Run) -> Any:
    assert isinstance(run.recipe, RLlibRecipe)
    recipe, settings = run.recipe, dict(run.recipe.rllib)
    is_plain = run.options.get("obs_type", "grid") == "grid"
    if (
        not is_plain
        or lookup(run.env_id).game.kernels.mask
        or recipe.anneal
        or recipe.level_replay is not None
    ):
        raise UserError("RLlib trains on grids, without masks, annealing or a curriculum; use SB3")
    config = (
        PPOConfig()
        .environment(
            RUNNER_ID,
            env_config={"env_id": run.env_id, **env_arguments(run.env_id, run.training_options)},
        )
        .env_runners(
            num_env_runners=settings.pop("num_env_runners", 2),
            num_envs_per_env_runner=recipe.n_envs,
            gym_env_vectorize_mode="vector_entry_point",
        )
        .rl_module(model_config=recipe.policy | {"fcnet_activation": "relu"})
        .debugging(seed=run.seed, log_sys_usage=False)
    )
    try:
        return config.training(lr=recipe.learning_rate, **settings)
    except (TypeError, ValueError) as error:
        raise UserError(f"RLlib refuses these settings: {error}") from None
