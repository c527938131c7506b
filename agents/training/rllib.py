"""RLlib's PPO, whose remote runners each step a native vector env."""

import math
import shutil
import time
from typing import Any

import torch
from ray.rllib.algorithms.ppo import PPOConfig

from jb_agents.networks.network import Network
from jb_agents.parallel.ray_cluster import connected
from jb_agents.training.run import POLICY_FILE, Run
from jb_env.gamekit.registry import lookup
from jb_env.util.errors import UserError
from jb_env.util.progress import progress_bar


def learn_on_ray(run: Run, where: bool | str, *, progress: bool) -> None:
    """Take a new or stopped run on to its recipe's number of steps."""
    config, total = _configure(run), run.recipe["steps"]
    run.steps_left()
    with connected(where), progress_bar(f"Training on {run.env_id}", total, shown=progress) as bar:
        algorithm, began = config.build_algo(), time.perf_counter()
        if run.progress["steps"]:
            algorithm.restore_from_path(str(_checkpoint(run).resolve()))
        try:
            while run.progress["steps"] < total:
                mean = algorithm.train()["env_runners"].get("episode_return_mean", math.nan)
                run.progress["steps"] += config.total_train_batch_size
                if not math.isnan(mean):
                    run.progress["curve"].append(
                        [run.progress["steps"], round(float(mean), 3), None]
                    )
                bar(run.progress["steps"], "" if math.isnan(mean) else f"return {mean:.1f}")
        finally:  # Ctrl-C too
            run.progress["seconds"] += round(time.perf_counter() - began, 2)
            _save(run, algorithm)
            algorithm.stop()


def _configure(run: Run) -> Any:
    recipe, settings = run.recipe, dict(run.recipe["rllib"])
    is_plain = run.options.get("obs_type", "grid") == "grid" and not recipe["curriculum"]
    if not is_plain or lookup(run.env_id).game.kernels.mask or recipe["anneal"]:
        raise UserError("RLlib trains on grids, without masks, annealing or a curriculum; use SB3")
    config = (
        PPOConfig()
        # The prefix makes each runner import jb_env.
        .environment(f"jb_env:{run.env_id}", env_config=recipe["shaping"] | run.options)
        .env_runners(
            num_env_runners=settings.pop("num_env_runners", 2),
            num_envs_per_env_runner=recipe["n_envs"],
            gym_env_vectorize_mode="vector_entry_point",
        )
        .rl_module(model_config=recipe["policy"] | {"fcnet_activation": "relu"})
        .debugging(seed=run.seed, log_sys_usage=False)
    )
    try:
        return config.training(lr=recipe["learning_rate"], **settings)
    except (TypeError, ValueError) as error:
        raise UserError(f"RLlib refuses these settings: {error}") from None


def _checkpoint(run: Run) -> Any:
    return run.folder / "checkpoints" / str(run.progress["steps"])


def _save(run: Run, algorithm: Any) -> None:
    # The run's file is written last, so it never names a checkpoint that is not whole.
    if not _checkpoint(run).exists():
        scratch = run.folder.resolve() / "checkpoints" / "unfinished"
        shutil.rmtree(scratch, ignore_errors=True)
        algorithm.save_to_path(str(scratch))
        scratch.rename(_checkpoint(run))
    module = algorithm.get_module()
    actor = getattr(module.encoder, "actor_encoder", module.encoder)
    layers = [
        m for part in (actor, module.pi) for m in part.modules() if isinstance(m, torch.nn.Linear)
    ]
    Network.from_layers(layers, lookup(run.env_id).game.name).save(run.folder / POLICY_FILE)
    run.save()
