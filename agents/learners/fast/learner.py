"""The fast learner as a `Learner`: its checks, its schedules and its checkpoints."""

import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from jb_agents.learner import DivergedError, Learner
from jb_agents.learners.fast.objective import Measures
from jb_agents.learners.fast.ppo import PPO
from jb_agents.learners.fast.rollouts import Experience
from jb_agents.learners.fast.settings import OPTIONS, FastSettings
from jb_agents.learners.fast.starting import copy_weights, settings_of
from jb_agents.learners.limits import check_buffer
from jb_agents.networks.arrays import MAX_BYTES, read_arrays, write_arrays
from jb_agents.networks.inputs import flat_or_pixel_shape, sees_pixels
from jb_agents.networks.network import Network
from jb_env.core.view import view_of
from jb_env.kernels.types import Array
from jb_env.util import documents
from jb_env.util.errors import FormatError, UserError
from jb_env.util.machine import one_blas_thread
from jb_env.util.options import refuse_unknown, resolve
from jb_env.util.threads import ThreadPool

VERSION = 2  # 2 added the objective.


class _Header(msgspec.Struct):
    steps: Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
    updates: Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
    value_scale: Annotated[float, msgspec.Meta(gt=0, lt=1e30)]
    objective: Measures = msgspec.field(default_factory=Measures)


class FastLearner(Learner):
    defaults = FastSettings()._asdict()
    suffix, _starts_from_policies = ".npz", True

    @classmethod
    def _checked(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        refuse_unknown(settings, cls.defaults, "setting of the fast learner")
        return resolve(OPTIONS, super()._checked(settings))

    @classmethod
    def _settings_to_start_from(
        cls, start: Network, theirs: Mapping[str, Any], view: Any
    ) -> dict[str, Any]:
        return settings_of(start, view)

    def __init__(self, envs: Any, given: Mapping[str, Any], seed: int) -> None:
        super().__init__(envs, given, seed)
        view, settings = view_of(envs), FastSettings(*map(given.__getitem__, self.defaults))
        if settings.mirror and not view.game.symmetry():
            raise UserError(f"{view.game.title} has no left-right symmetry; leave out mirror")
        samples = envs.num_envs * settings.n_steps
        size = math.prod(flat_or_pixel_shape(view)) * (1 if sees_pixels(view) else 4)
        check_buffer("a rollout of n_envs x n_steps", samples, size)
        self._view, self._steps, self._has_begun = view, 0, False
        self._ppo = PPO(envs, settings, np.random.default_rng(seed))
        self._unlearned: Experience | None = None  # with `overlap`, the last rollout
        # With memory, a minibatch holds all of an env's steps.
        batch = max(settings.batch_size, settings.n_steps if settings.memory else 0)
        check_buffer("a minibatch", min(batch, samples), 4 * self._ppo.net.footprint)

    @one_blas_thread()  # The number of threads would also change the result.
    @np.errstate(all="ignore")
    def learn(self, steps: int, total: int) -> Mapping[str, float]:
        ppo, collector, left = self._ppo, self._ppo.collector, total - steps
        settings, count = ppo.settings, collector.envs.num_envs
        if not self._has_begun:
            ppo.rng, self._has_begun = np.random.default_rng([self.seed, steps]), True
            collector.reset(ppo.rng)
        if steps >= settings.mirror_until * total:
            ppo.mirror = None
        length = min(settings.n_steps, math.ceil(left / count))
        greedy = int(settings.greedy_share * count * steps / total)
        rate_share = left / total if settings.anneal else 1
        entropy_share = left / total if settings.fade_entropy else 1
        entropy_share *= collector.objective.entropy_factor
        earlier, self._unlearned = self._unlearned, None
        collector.follow(ppo.net, ppo.value_scale)
        if earlier:
            update = partial(ppo.update, earlier, rate_share, entropy_share)
            rollout, numbers = ppo.threads.both(partial(collector.collect, length, greedy), update)
        else:
            rollout, numbers = collector.collect(length, greedy), {}
        rollout.is_real.flat[left:] = False  # The last step may not need every env.
        if not np.isfinite(rollout.returns).all():
            raise DivergedError
        self._steps = steps + min(rollout.is_real.size, left)
        self.advantages, self.values = rollout.advantages, rollout.returns - rollout.advantages
        collector.objective.adapt(steps / total, self._steps / total)
        if settings.overlap and self._steps < total:
            self._unlearned = rollout
        else:
            numbers = ppo.update(rollout, rate_share, entropy_share) or numbers
        return numbers | (
            {"caution": collector.objective.measures.caution} if settings.caution else {}
        )

    def _use_threads(self, count: int) -> None:
        self._ppo.threads = ThreadPool(count)

    def _close(self) -> None:
        self._ppo.threads.close()

    def _start_from(self, start: Network) -> None:
        net = self._ppo.net
        copy_weights(start, self._view, net)
        self._ppo.collector.magnifier.unfold(net.weights[0], net.biases[0])
        net.weights[-1][:, -1] = net.biases[-1][-1] = 0  # Its values were of other rewards.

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
        ppo = self._ppo
        stored = _Header(
            self._steps, ppo.optimizer.updates, ppo.value_scale, ppo.collector.objective.measures
        )
        header = documents.header("checkpoint", VERSION) | msgspec.to_builtins(stored)
        write_arrays(path, header, self._arrays(), 3 * MAX_BYTES)

    def restore(self, path: Path) -> None:
        header, found = read_arrays(path, "checkpoint", VERSION, 3 * MAX_BYTES)
        stored, arrays = documents.convert(header, _Header), self._arrays()
        if {k: v.shape for k, v in found.items()} != {k: v.shape for k, v in arrays.items()}:
            raise FormatError("the checkpoint does not fit the run's network")
        for name, array in arrays.items():
            array[:] = found[name]
        self._steps, self._ppo.value_scale = stored.steps, stored.value_scale
        self._ppo.optimizer.updates = stored.updates
        self._ppo.collector.objective.measures = stored.objective

    def agent(self) -> Network:
        network = Network.from_model(self._ppo.net, self._view, self._ppo.value_scale)
        self._ppo.collector.magnifier.fold_into(
            network.arrays["weight_0"], network.arrays["bias_0"]
        )
        return network
