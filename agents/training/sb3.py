"""The training loop, on Stable-Baselines3."""

import contextlib
import inspect
import shutil
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.utils import LinearSchedule

from jb_agents.curricula.difficulty_ramp import DifficultyRamp
from jb_agents.networks.network import Network
from jb_agents.networks.sb3_model import read_model
from jb_agents.training.run import MODEL_FILE, POLICY_FILE, Run
from jb_env.core.view import view_of
from jb_env.sb3 import NativeVecEnv, make_vec_env
from jb_env.util import files
from jb_env.util.errors import UserError
from jb_env.util.options import real, whole
from jb_env.util.progress import Report, progress_bar

_SHARES, _COUNTS = ("gamma", "gae_lambda"), ("n_steps", "n_epochs", "batch_size", "train_freq")
_CHECKPOINTS = 5
_CURVE_POINTS = 50
_SMALLEST_CNN_SIDE = 36
# A resumed run resets its envs and starts with an empty buffer.
_MADE_ANEW = ["_last_obs", "replay_buffer_class", "replay_buffer_kwargs"]


def learn(run: Run, *, progress: bool) -> None:
    """Take a new or stopped run on to its recipe's number of steps."""
    venv = make_vec_env(run.env_id, run.recipe["n_envs"], **run.recipe["shaping"] | run.options)
    with contextlib.closing(venv), _lean_torch(is_small=_device(venv) == "cpu"):
        _learn_on(venv, run, progress=progress)


def _learn_on(venv: NativeVecEnv, run: Run, *, progress: bool) -> None:
    if (run.folder / MODEL_FILE).exists():
        model = read_model(run.folder / MODEL_FILE).load(env=venv, device=_device(venv))
        model.set_random_seed((run.seed + model.num_timesteps) % 2**32)
    else:
        model = build_model(run, venv)
    helpers = [DifficultyRamp(venv, run.progress)] if run.recipe["curriculum"] else []
    total, left = run.recipe["steps"], run.steps_left()
    run.save()
    model.set_logger(configure(str(run.folder / "tensorboard"), ["tensorboard"]))
    with progress_bar(f"Training {run.folder.name}", total, shown=progress) as report:
        recorder = _Recorder(run, venv, report)
        recorder.init_callback(model)
        try:
            model.learn(left, [recorder, *helpers], reset_num_timesteps=False)
        finally:  # Ctrl-C too
            recorder.save()
            model.logger.close()


def build_model(run: Run, venv: NativeVecEnv) -> Any:
    recipe, view = run.recipe, view_of(venv)
    obs_type, is_dqn = view.options["obs_type"], recipe["algorithm"] == "dqn"
    if is_dqn and view.has_masks:
        raise UserError("DQN cannot use action masks; train this game with PPO")
    if obs_type == "pixels" and np.min(view.options["screen_size"]) < _SMALLEST_CNN_SIDE:
        raise UserError(f"SB3's CnnPolicy needs a screen_size of {_SMALLEST_CNN_SIDE} or more")
    policy: Any = {"grid": "MlpPolicy", "grid_dict": "MultiInputPolicy", "pixels": "CnnPolicy"}
    policy, shape = policy[obs_type], {"activation_fn": torch.nn.ReLU, **recipe["policy"]}
    if view.has_masks and obs_type == "grid":
        from jb_agents.board_policy import BoardPolicy

        policy = BoardPolicy
        shape = {"board_shape": view.game.parts[0].shape[-2:], **recipe["policy"]}
    elif view.has_masks:
        shape = {}  # The recipe's [policy] table describes the board network.
    rate = recipe["learning_rate"]
    algorithm = DQN if is_dqn else MaskablePPO if view.has_masks else PPO
    _check_numbers(algorithm, recipe["sb3"])
    try:
        return algorithm(
            policy,
            venv,
            learning_rate=LinearSchedule(rate, 0.0, 1.0) if recipe["anneal"] else rate,
            policy_kwargs=shape,
            seed=run.seed,
            device=_device(venv),
            **recipe["sb3"],
        )
    except (TypeError, AssertionError, ValueError) as error:
        raise UserError(f"Stable-Baselines3 refuses these settings: {error}") from None


def _check_numbers(algorithm: type, settings: dict[str, Any]) -> None:
    """SB3 itself would only stumble over a wrong number once it is training."""
    for name, parameter in inspect.signature(algorithm).parameters.items():
        if name in settings and type(parameter.default) is float:
            real(0, 1 if name in _SHARES else 1e9).check(name, settings[name])
        elif name in settings and type(parameter.default) is int:
            whole(1 if name in _COUNTS else -1, 10**12).check(name, settings[name])


def _device(venv: NativeVecEnv) -> str:
    """Small networks run faster on the CPU than they travel to a GPU."""
    return "auto" if view_of(venv).options["obs_type"] == "pixels" else "cpu"


@contextlib.contextmanager
def _lean_torch(*, is_small: bool) -> Iterator[None]:
    """Without argument checks and denormal numbers, which cost much in a small network.

    That also gets one thread: more gain little, and on a busy machine they spin for each other
    until training is many times slower.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if is_small else threads)
    distribution = torch.distributions.Distribution
    validating = distribution._validate_args
    distribution.set_default_validate_args(False)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(False)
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


class _Recorder(BaseCallback):
    """Keeps the progress bar, the learning curve and the run folder up to date."""

    def __init__(self, run: Run, venv: NativeVecEnv, report: Report) -> None:
        super().__init__()
        self._run, self._game, self._report = run, view_of(venv).game.name, report
        self._clocks = time.perf_counter(), time.process_time()
        self._seen = run.progress["steps"]

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        steps, total = self.model.num_timesteps, self._run.recipe["steps"]
        if steps * _CURVE_POINTS // total > self._seen * _CURVE_POINTS // total:
            self._note_curve()
        if steps * _CHECKPOINTS // total > self._seen * _CHECKPOINTS // total:
            self.save()
        self._seen = steps
        curve = self._run.progress["curve"]
        self._report(steps, f"return {curve[-1][1]:.1f}" if curve else "")

    def _on_training_end(self) -> None:
        self._note_curve()
        self._report(self.model.num_timesteps, "")

    def _note_curve(self) -> None:
        if episodes := self.model.ep_info_buffer:
            means = (
                np.mean([each["r"] for each in episodes]),
                np.mean(self.model.ep_success_buffer or [0]),
            )
            point = [self.model.num_timesteps, *(round(float(mean), 3) for mean in means)]
            self._run.progress["curve"].append(point)

    def save(self) -> None:
        folder, progress, steps = self._run.folder, self._run.progress, self.model.num_timesteps
        with files.replacing(folder / MODEL_FILE) as scratch:
            self.model.save(scratch, exclude=_MADE_ANEW)
        with files.replacing(folder / "checkpoints" / f"{steps}.zip") as scratch:
            shutil.copyfile(folder / MODEL_FILE, scratch)
        if network := export(self.model, self._game):
            network.save(folder / POLICY_FILE)
        clocks = time.perf_counter(), time.process_time()
        for key, now, then in zip(("seconds", "cpu_seconds"), clocks, self._clocks, strict=True):
            progress[key] = round(progress[key] + now - then, 2)
        self._clocks, progress["steps"] = clocks, steps
        self._run.save()
