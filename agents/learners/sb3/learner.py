"""Stable-Baselines3's algorithms as `Learner`s."""

import contextlib
import copy
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.save_util import load_from_zip_file

from jb_agents.learner import DivergedError, Learner
from jb_agents.learners.sb3.model import build_model, copy_into, dense_layers, export
from jb_agents.learners.sb3.vec_env import AsVecEnv
from jb_agents.networks.network import Network
from jb_agents.networks.sb3_model import SavedModel
from jb_agents.parallel.variables import flushes_denormals
from jb_agents.runs.run import MODEL_FILE
from jb_env.core.view import view_of
from jb_env.util.errors import UserError

# A resumed run resets its envs and starts with an empty buffer.
_MADE_ANEW = ["_last_obs", "replay_buffer_class", "replay_buffer_kwargs"]


@contextlib.contextmanager
def _lean_torch() -> Iterator[None]:
    """Without argument checks and denormal numbers, which cost much in a small network."""
    distribution = torch.distributions.Distribution
    validating = distribution._validate_args
    distribution.set_default_validate_args(False)
    was_flushing = flushes_denormals(torch)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
        distribution.set_default_validate_args(validating)


class PPOLearner(Learner):
    """PPO, or MaskablePPO in a game with action masks. Its other settings are SB3's arguments."""

    defaults = {"learning_rate": 1e-3, "anneal": False, "policy": {}}
    suffix, _latest_copy, _autoreset_mode = ".zip", MODEL_FILE, "SameStep"
    _starts_from_policies = True
    _diagnostics = {
        "entropy": "train/entropy_loss",
        "kl": "train/approx_kl",
        "clip_fraction": "train/clip_fraction",
        "policy_loss": "train/policy_gradient_loss",
        "value_loss": "train/value_loss",
        "explained_variance": "train/explained_variance",
    }

    @classmethod
    def _checked(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        return dict(settings)  # Building the model checks them.

    @classmethod
    def _settings_to_start_from(
        cls, start: Network | Path, theirs: Mapping[str, Any], view: Any
    ) -> dict[str, Any]:
        if isinstance(start, Network):
            return {"policy.net_arch": [len(each.bias) for each in dense_layers(start, view)[:-1]]}
        return {f"policy.{name}": value for name, value in theirs.get("policy", {}).items()}

    def __init__(self, envs: Any, settings: Mapping[str, Any], seed: int) -> None:
        super().__init__(envs, settings, seed)
        self._view = view = view_of(envs)
        if view.options["obs_type"] != "pixels":
            # More threads gain little, and on a busy machine they spin for each other.
            torch.set_num_threads(1)
        self.model = build_model(self._algorithm(), AsVecEnv(envs), view, settings, seed)
        self.model.set_logger(Logger(None, []))

    def _algorithm(self) -> type:
        return MaskablePPO if self._view.has_masks else PPO

    @_lean_torch()
    def learn(self, steps: int, total: int) -> Mapping[str, float]:
        model = self.model
        model.num_timesteps = steps
        try:
            with contextlib.suppress(_NextRolloutError):
                callback = _OneRollout(self, total)
                model.learn(total - steps, callback, log_interval=None, reset_num_timesteps=False)
        except (RuntimeError, ValueError):
            if self.is_finite():
                raise
            raise DivergedError from None
        found = model.logger.name_to_value
        numbers = {ours: found[name] for ours, name in self._diagnostics.items() if name in found}
        if "entropy" in numbers:
            numbers["entropy"] *= -1  # SB3 logs it as a loss.
        return numbers

    def agent(self) -> Any:
        return export(self.model, self._view) or _TorchAgent(self.model)

    def _stored_agent(self) -> Any:
        """SB3's own form also has the values and the probabilities, and can travel."""
        self.model.save(content := io.BytesIO(), exclude=_MADE_ANEW)
        saved = SavedModel("the run's model", self._algorithm().__name__, content.getvalue())
        return export(self.model, self._view) or saved

    def save(self, path: Path) -> None:
        self.model.save(path, exclude=_MADE_ANEW)

    def restore(self, path: Path) -> None:
        self.model.set_parameters(str(path), device=self.model.device)  # This unpickles nothing.
        with zipfile.ZipFile(path) as archive:
            data = json.loads(archive.read("data"))
        self.model.num_timesteps = int(data["num_timesteps"])
        if isinstance(self.model, DQN):
            self.model.exploration_rate = float(data["exploration_rate"])

    def _start_from(self, start: Network | Path) -> None:
        if isinstance(start, Network):
            copy_into(self.model, start, self._view)
            return
        try:  # Without its data, the file is read as plain tensors, and nothing is unpickled.
            weights = load_from_zip_file(start, load_data=False, device=self.model.device)[1]
            self.model.policy.load_state_dict(weights["policy"])
        except Exception:  # torch and zipfile raise a dozen kinds.
            raise UserError(
                "it is damaged, or has other observations or another network; give the options "
                "and the policy settings that it trained with"
            ) from None

    def _steps_in(self, checkpoint: Path) -> int:
        is_copy = checkpoint.name == self._latest_copy
        return int(self.model.num_timesteps) if is_copy else super()._steps_in(checkpoint)

    def is_finite(self) -> bool:
        return all(weights.isfinite().all() for weights in self.model.policy.parameters())


class DQNLearner(PPOLearner):
    _diagnostics, _has_critic = {"value_loss": "train/loss"}, False
    _starts_from_policies = False  # Their outputs are not the values of actions.

    def _algorithm(self) -> type:
        if self._view.has_masks:
            raise UserError("DQN cannot use action masks; train this game with another learner")
        return DQN


class _NextRolloutError(Exception):
    pass


class _OneRollout(BaseCallback):
    """Ends a `learn` after one update. Asking for only that would cut SB3's schedules short."""

    def __init__(self, learner: Learner, total: int) -> None:
        super().__init__()
        self._learner, self._total = learner, total

    def _on_rollout_start(self) -> None:
        if self.n_calls:
            raise _NextRolloutError

    def _on_step(self) -> bool:
        # SB3 would fill its last rollout. One that is whole anyway is still learned from.
        model: Any = self.model
        length = model.train_freq.frequency if hasattr(model, "train_freq") else model.n_steps
        return self.num_timesteps < self._total or self.n_calls == length

    def _on_rollout_end(self) -> None:
        if buffer := getattr(self.model, "rollout_buffer", None):
            self._learner.advantages, self._learner.values = buffer.advantages, buffer.values


class _TorchAgent:
    """A copy of a policy that NumPy cannot run."""

    def __init__(self, model: Any) -> None:
        policy, self._is_masked = model.policy, isinstance(model, MaskablePPO)
        # Its last distribution holds tensors that cannot be copied.
        last = getattr(getattr(policy, "action_dist", None), "distribution", None)
        self._policy = copy.deepcopy(policy, {id(last): None})

    def __call__(self, obs: Any, action_mask: Any = None, deterministic: bool = True) -> Any:
        masks = {"action_masks": action_mask} if self._is_masked else {}
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # On such small batches, more only wait for each other.
        try:
            return self._policy.predict(obs, deterministic=deterministic, **masks)[0]
        finally:
            torch.set_num_threads(threads)
