"""The Stable-Baselines3 learner: PPO, MaskablePPO or DQN."""

import contextlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import flatten
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from jb_agents.curricula.difficulty_ramp import DifficultyRamp
from jb_agents.curricula.scores import refuse_without_critic
from jb_agents.networks.network import Network
from jb_agents.networks.sb3_model import read_model
from jb_agents.training.backend import Backend, DivergedError, Supervisor, level_replay_for
from jb_agents.training.context import TrainingContext
from jb_agents.training.global_state import kept_global_state
from jb_agents.training.recipe import as_count, check_buffer
from jb_agents.training.run import MODEL_FILE, Run
from jb_agents.training.settings import SB3Recipe
from jb_agents.training.side_jobs import warn
from jb_agents.training.wrapped_vec_env import WrappedVecEnv
from jb_env.core.view import view_of
from jb_env.sb3 import make_vec_env
from jb_env.util.errors import UserError
from jb_env.util.options import int_range, real

_SHARES, _COUNTS = ("gamma", "gae_lambda"), ("n_steps", "n_epochs", "batch_size", "train_freq")
_BOARD_KEYS, _WIDEST = ("rounds", "width"), 8192
_DIAGNOSTICS = {
    "entropy": "train/entropy_loss",
    "kl": "train/approx_kl",
    "clip_fraction": "train/clip_fraction",
    "policy_loss": "train/policy_gradient_loss",
    "value_loss": "train/value_loss",
    "explained_variance": "train/explained_variance",
}
_SMALLEST_CNN_SIDE = 36
# A resumed run resets its envs and starts with an empty buffer.
_MADE_ANEW = ["_last_obs", "replay_buffer_class", "replay_buffer_kwargs"]


@contextlib.contextmanager
def sb3_learner(run: Run, context: TrainingContext) -> Iterator["SB3Learner"]:
    venv: VecEnv
    if context.wrappers:
        venv = WrappedVecEnv(context.make_envs(run, autoreset_mode="SameStep"))
    else:
        venv = make_vec_env(run.env_id, run.recipe.n_envs, **run.training_options)
    with (
        contextlib.closing(venv),
        kept_global_state(),
        _lean_torch(is_small=_device(venv) == "cpu"),
    ):
        yield SB3Learner(run, venv)


class SB3Learner(Backend):
    suffix, latest_copy = ".zip", MODEL_FILE

    def __init__(self, run: Run, venv: VecEnv) -> None:
        assert isinstance(run.recipe, SB3Recipe)
        self._run, self._venv, self._has_ramp = run, venv, run.recipe.curriculum
        self.curriculum = level_replay_for(run, venv)
        self._callbacks = [self.curriculum.callback()] if self.curriculum else []
        if self._has_ramp:
            DifficultyRamp(venv, {})  # Refused here, if at all, before anything is written.
        self._model = build_model(run, venv)
        if self.curriculum and isinstance(self._model, DQN):
            refuse_without_critic((run.recipe.level_replay or {}).get("score"))

    def learn(self, trainer: Supervisor) -> None:
        run, model = self._run, self._model
        callbacks: list[BaseCallback] = [_Reporter(self, trainer, self._rollout_steps())]
        callbacks += [DifficultyRamp(self._venv, run.progress)] if self._has_ramp else []
        callbacks += self._callbacks
        model.set_logger(Logger(None, [_Writer(trainer)]))
        try:
            model.learn(trainer.total - self.steps, callbacks, reset_num_timesteps=False)
        except (RuntimeError, ValueError):
            if self.is_finite():
                raise
            raise DivergedError from None
        finally:
            self.steps = model.num_timesteps
            model.logger.close()

    def _rollout_steps(self) -> int:
        model = self._model
        each = model.train_freq.frequency if hasattr(model, "train_freq") else model.n_steps
        return int(model.n_envs * each)

    def save(self, path: Path) -> None:
        self._model.save(path, exclude=_MADE_ANEW)

    def restore(self, path: Path) -> None:
        self._model = read_model(path).load(env=self._venv, device=_device(self._venv))
        self.steps = self._model.num_timesteps
        self._model.set_random_seed((self._run.seed + self.steps) % 2**32)

    def network(self) -> Network | None:
        return export(self._model, view_of(self._venv).game.name)

    def agent(self) -> Any:
        model = self._model

        def play(obs: Any, action_mask: Any = None) -> Any:
            masks = {"action_masks": action_mask} if isinstance(model, MaskablePPO) else {}
            threads = torch.get_num_threads()
            torch.set_num_threads(1)  # On the curve's small batches, more only wait for each other.
            try:
                return model.predict(obs, deterministic=True, **masks)[0]
            finally:
                torch.set_num_threads(threads)

        return self.network() or play

    def is_finite(self) -> bool:
        return all(weights.isfinite().all() for weights in self._model.policy.parameters())


def build_model(run: Run, venv: VecEnv) -> Any:
    recipe, view = run.recipe, view_of(venv)
    assert isinstance(recipe, SB3Recipe)
    is_board = view.game.name == "minesweeper"
    obs_type, is_dqn = view.options["obs_type"], recipe.algorithm == "dqn"
    if is_dqn and view.has_masks:
        raise UserError("DQN cannot use action masks; train this game with PPO")
    if obs_type == "pixels" and np.min(view.options["screen_size"]) < _SMALLEST_CNN_SIDE:
        raise UserError(f"SB3's CnnPolicy needs a screen_size of {_SMALLEST_CNN_SIDE} or more")
    policy: Any = {"grid": "MlpPolicy", "grid_dict": "MultiInputPolicy", "pixels": "CnnPolicy"}
    policy, shape = policy[obs_type], {"activation_fn": torch.nn.ReLU, **recipe.policy}
    if is_board and obs_type == "grid":
        from jb_agents.board_policy import BoardPolicy

        policy = BoardPolicy
        shape = {"board_shape": view.game.parts[0].shape[-2:], **recipe.policy}
    elif is_board:  # The shipped recipe's [policy] table describes the board network.
        shape = {key: value for key, value in recipe.policy.items() if key not in _BOARD_KEYS}
    rate = recipe.learning_rate
    algorithm = DQN if is_dqn else MaskablePPO if view.has_masks else PPO
    settings = _checked(algorithm, recipe.sb3, venv)
    _check_widths(recipe.policy)
    try:
        return algorithm(
            policy,
            venv,
            learning_rate=LinearSchedule(rate, 0.0, 1.0) if recipe.anneal else rate,
            policy_kwargs=shape,
            seed=run.seed,
            device=_device(venv),
            **settings,
        )
    except (TypeError, AssertionError, ValueError) as error:
        raise UserError(f"Stable-Baselines3 refuses these settings: {error}") from None


def _checked(algorithm: type, given: dict[str, Any], venv: VecEnv) -> dict[str, Any]:
    """SB3 itself would only stumble over a wrong number, or run out of memory, once it trains."""
    settings, parameters = dict(given), inspect.signature(algorithm).parameters
    for name in filter(settings.get, ("verbose", "tensorboard_log")):
        warn(f"{name} has no effect, as a run keeps its own logs in its folder; remove it")
    for name, parameter in parameters.items():
        if name in settings and type(parameter.default) is float:
            real(0, 1 if name in _SHARES else 1e9).check(name, settings[name])
        elif name in settings and type(parameter.default) is int:
            allowed = int_range(1 if name in _COUNTS else -1, 10**12)
            settings[name] = allowed.check(name, as_count(settings[name]))
    size = np.asarray(flatten(venv.observation_space, venv.observation_space.sample())).nbytes
    if algorithm is DQN:
        check_buffer(
            "buffer_size", 2 * settings.get("buffer_size", parameters["buffer_size"].default), size
        )
        check_buffer("batch_size", settings.get("batch_size", 1), size)
    else:
        steps = settings.get("n_steps", parameters["n_steps"].default)
        check_buffer("a rollout of n_envs x n_steps", venv.num_envs * steps, size)
    return settings


def _check_widths(value: Any) -> None:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            _check_widths(each)
    elif type(value) is int:
        int_range(-_WIDEST, _WIDEST).check("a size in the policy table", value)


def _device(venv: VecEnv) -> str:
    """Small networks run faster on the CPU than they travel to a GPU."""
    return "auto" if view_of(venv).options["obs_type"] == "pixels" else "cpu"


@contextlib.contextmanager
def _lean_torch(*, is_small: bool) -> Iterator[None]:
    """Without argument checks and denormal numbers, which cost much in a small network.

    That also gets one thread: more gain little, and on a busy machine they spin for each other
    until training is many times slower.
    """
    if is_small:
        torch.set_num_threads(1)
    distribution = torch.distributions.Distribution
    validating = distribution._validate_args
    distribution.set_default_validate_args(False)
    was_flushing = bool(torch.tensor(1e-30) * 1e-10 == 0)  # torch has no way to ask.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
        distribution.set_default_validate_args(validating)


def export(model: Any, game: str) -> Network | None:
    """The model's greedy part as plain arrays, if NumPy can run it."""
    policy = model.policy
    if hasattr(policy, "export_arrays"):
        return Network("board", game, policy.export_arrays())
    if len(model.observation_space.shape or ()) != 1:
        return None
    if isinstance(model, DQN):
        modules = list(policy.q_net.q_net)
    else:
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
    return Network.from_layers(modules[::2], game)


class _Writer(KVWriter):
    """Passes SB3's own numbers on to the run's log for TensorBoard."""

    def __init__(self, trainer: Supervisor) -> None:
        self._log = trainer.log

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, Any], step: int = 0
    ) -> None:
        numbers = {
            key: float(value)
            for key, value in key_values.items()
            if "tensorboard" not in (key_excluded.get(key) or ()) and not isinstance(value, str)
        }
        self._log.write(step, numbers)

    def close(self) -> None:
        pass


class _Reporter(BaseCallback):
    """Keeps the trainer up to date, and stops SB3 on the step that was asked for."""

    def __init__(self, learner: Backend, trainer: Supervisor, rollout_steps: int) -> None:
        super().__init__()
        self._learner, self._trainer, self._rollout_steps = learner, trainer, rollout_steps
        self._returns: list[float] = []

    def _on_rollout_start(self) -> None:
        self._record()
        self._trainer.checkpoint_and_continue()

    def _on_step(self) -> bool:
        ended, infos = np.flatnonzero(self.locals["dones"]), self.locals["infos"]
        self._returns += [float(infos[env]["episode"]["r"]) for env in ended]
        # SB3 would fill its last rollout. One that is whole anyway is still learned from.
        is_whole = self.num_timesteps - self._learner.steps == self._rollout_steps
        return not self._trainer.is_stopping and (
            is_whole or self.num_timesteps < self._trainer.total
        )

    def _on_training_end(self) -> None:
        if not self._trainer.is_stopping:
            self._record()

    def _record(self) -> None:
        if self._learner.steps == self.model.num_timesteps:
            return
        self._learner.steps, found = self.model.num_timesteps, self.logger.name_to_value
        names = {"value_loss": "train/loss"} if isinstance(self.model, DQN) else _DIAGNOSTICS
        numbers = {ours: float(found[name]) for ours, name in names.items() if name in found}
        if "entropy" in numbers:
            numbers["entropy"] *= -1  # SB3 logs it as a loss.
        self._trainer.record(numbers, self._returns)
        self._returns = []
