"""The fast learner as a run's learner: its checks, checkpoints and learning curve."""

import contextlib
import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

import jb_env
from jb_agents.networks.arrays import MAX_BYTES, read_arrays, write_arrays
from jb_agents.networks.network import Network
from jb_agents.training.context import TrainingContext
from jb_agents.training.fast.mirror import Mirror
from jb_agents.training.fast.ppo import PPO
from jb_agents.training.recipe import FAST_LIMITS, check_buffer
from jb_agents.training.run import Run
from jb_agents.training.scalar_log import ScalarLog
from jb_agents.training.settings import FastRecipe
from jb_agents.training.trainer import DivergedError, Learner, Trainer, level_replay_for
from jb_env.core.rollout import Rollout
from jb_env.core.view import view_of
from jb_env.kernels.types import Array
from jb_env.util import documents
from jb_env.util.errors import FormatError, UserError
from jb_env.util.machine import one_blas_thread

VERSION = 1
# The curve plays the greedy policy, without shaping, on seeds apart from the test's.
_CURVE_SEED, _CURVE_EPISODES, _LONGEST_EPISODE = 2_000_000, 16, 10_000
_STEPS_PER_POINT, _FEWEST_POINTS, _MOST_POINTS = 250_000, 10, 50


class _Header(msgspec.Struct):
    steps: Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
    updates: Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
    value_scale: Annotated[float, msgspec.Meta(gt=0, lt=1e30)]


@contextlib.contextmanager
def fast_learner(run: Run, context: TrainingContext) -> Iterator["FastLearner"]:
    envs = context.make_envs(run)
    # The number of threads would also change the result.
    with contextlib.closing(envs), one_blas_thread(), np.errstate(all="ignore"):
        yield FastLearner(run, envs)


class FastLearner(Learner):
    suffix = ".npz"

    def __init__(self, run: Run, envs: Any) -> None:
        view, recipe = view_of(envs), run.recipe
        if view.has_masks or view.options["obs_type"] != "grid":
            raise UserError(FAST_LIMITS)
        assert isinstance(recipe, FastRecipe)
        settings = recipe.fast
        size = envs.single_observation_space.low.nbytes
        check_buffer("a rollout of n_envs x n_steps", envs.num_envs * settings.n_steps, size)
        batch = min(settings.batch_size, envs.num_envs * settings.n_steps)
        check_buffer("a minibatch", batch, size + 8 * sum(settings.net_arch))
        symmetry = view.game.symmetry()
        if settings.mirror and not symmetry:
            raise UserError(f"{view.game.title} has no left-right symmetry; leave out mirror")
        self._run, self._game = run, view.game
        self.curriculum = level_replay_for(run, envs)
        rng = np.random.default_rng(run.seed)
        self._ppo = PPO(envs, settings, rng, symmetry and Mirror(symmetry))

    def learn(self, trainer: Trainer) -> None:
        ppo, recipe, total = self._ppo, self._run.recipe, trainer.total
        count = ppo.envs.num_envs
        points = min(max(total // _STEPS_PER_POINT, _FEWEST_POINTS), _MOST_POINTS)
        ppo.rng = np.random.default_rng([self._run.seed, self.steps])
        ppo.reset()
        with self._curve_writer(trainer) as add_point:
            if not self._run.progress["curve"]:
                add_point()
            while self.steps < total and trainer.checkpoint_and_continue():
                before, left = self.steps, total - self.steps
                # A large penalty from the start would teach the agent to stand still.
                penalty_scale = 1 + (ppo.settings.penalty_scale - 1) * min(2 * before / total, 1)
                rollout = ppo.collect(
                    min(ppo.settings.n_steps, math.ceil(left / count)), penalty_scale
                )
                rollout.is_real.flat[left:] = False  # The last step may not need every env.
                share = left / total if recipe.anneal else 1
                self.steps += min(rollout.is_real.size, left)
                if not np.isfinite(rollout.returns).all():
                    raise DivergedError
                ppo.update(rollout, share * recipe.learning_rate, share * ppo.settings.adam_rate)
                if self.curriculum:
                    levels, wins = (
                        [info[key] for info in rollout.infos]
                        for key in ("level_index", "is_success")
                    )
                    self.curriculum.update(levels, rollout.done, wins, rollout.advantages)
                if trainer.has_passed(before, points):
                    add_point()

    @contextlib.contextmanager
    def _curve_writer(self, trainer: Trainer) -> Iterator[Any]:
        run = self._run
        envs = jb_env.make_vec(run.env_id, _CURVE_EPISODES, **run.options)
        with contextlib.closing(ScalarLog(run.folder / "tensorboard")) as log:

            def add_point() -> None:
                mean, success = self._play(envs)
                trainer.add_to_curve(mean, success)
                log.write(self.steps, {"eval/mean_reward": mean, "eval/success_rate": success})

            yield add_point

    def _play(self, envs: Any) -> tuple[float, float]:
        """The mean return and the success rate of one greedy episode in each env."""
        rollout, wins = Rollout(envs, _CURVE_SEED), 0
        steps = rollout.play(lambda obs: self._ppo.net.forward(obs)[-1][:-1].argmax(axis=0))
        for step in itertools.islice(steps, _LONGEST_EPISODE):
            wins += sum(step.info_of(env)["is_success"] for env in rollout.ending)
        return rollout.returns.mean(), wins / envs.num_envs

    def _arrays(self) -> dict[str, Array]:
        net, optimizer = self._ppo.net, self._ppo.optimizer
        groups = {
            "weight": net.weights,
            "bias": net.biases,
            "mean": optimizer.means,
            "square": optimizer.squares,
        }
        return {
            f"{name}_{n}": each for name, group in groups.items() for n, each in enumerate(group)
        }

    def is_finite(self) -> bool:
        return self._ppo.value_scale < 1e30 and all(
            np.isfinite(each).all() for each in self._arrays().values()
        )

    def save(self, path: Path) -> None:
        stored = _Header(self.steps, self._ppo.optimizer.updates, self._ppo.value_scale)
        header = documents.header("checkpoint", VERSION) | msgspec.structs.asdict(stored)
        write_arrays(path, header, self._arrays(), 3 * MAX_BYTES)

    def restore(self, path: Path) -> None:
        header, found = read_arrays(path, "checkpoint", VERSION, 3 * MAX_BYTES)
        stored, arrays = documents.convert(header, _Header), self._arrays()
        if {k: v.shape for k, v in found.items()} != {k: v.shape for k, v in arrays.items()}:
            raise FormatError("the checkpoint does not fit the run's network")
        for name, array in arrays.items():
            array[:] = found[name]
        self.steps, self._ppo.value_scale = stored.steps, stored.value_scale
        self._ppo.optimizer.updates = stored.updates

    def network(self) -> Network:
        net, scale = self._ppo.net, np.float32(self._ppo.value_scale)
        arrays = {
            "value_weight": net.weights[-1][:, -1] * scale,
            "value_bias": net.biases[-1][-1:] * scale,
        }
        for name, group in (("weight", [each.T for each in net.weights]), ("bias", net.biases)):
            arrays |= {
                f"{name}_{n}": each.copy() for n, each in enumerate([*group[:-1], group[-1][:-1]])
            }
        return Network("mlp", self._game.name, arrays)
