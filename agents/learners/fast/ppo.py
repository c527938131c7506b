"""PPO (Schulman et al. 2017): play a short rollout in every env, learn from it, repeat.

A minibatch is cut into shards, whose gradients threads work out side by side. The shards depend on
the work alone and are added in their order, so the number of threads never changes a result.
"""

import functools
import threading
from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from jb_agents.learners.fast import loss
from jb_agents.learners.fast.architecture import build_model
from jb_agents.learners.fast.mirror import Mirror
from jb_agents.learners.fast.optimizer import Optimizer
from jb_agents.learners.fast.rollouts import Collector, Experience
from jb_agents.learners.fast.settings import FastSettings
from jb_agents.networks.layers.layer import Memory
from jb_env.core.view import view_of
from jb_env.kernels.types import Array
from jb_env.util.threads import ThreadPool

_FIT_EVERY = 400  # updates
_FIT_GRIDS, _FIT_IMAGES = 2048, 128  # An image or a board has many rows for the first layer.
_NO_SCALE = 1e-12  # until returns have been seen, so that random first values count for nothing
_FEATURE_STRIDE = 7  # Every seventh sample of a shard is enough.
# Each shard costs time in Python, so n shards need n * n times so many multiplications in a layer.
_SHARD_WORK = 1.5e6
_MOST_SHARDS = 8

_Shard: TypeAlias = tuple[Array, Memory | None]  # samples, and the memory that they begin with


class _Gradient(NamedTuple):
    of_weights: list[Array]
    of_biases: list[Array]
    diagnostics: Array
    tape: list[Any]


class PPO:
    def __init__(self, envs: Any, settings: FastSettings, rng: np.random.Generator) -> None:
        self.settings, self.rng, self.threads = settings, rng, ThreadPool(1)
        view = view_of(envs)
        self.net = build_model(view, settings, rng)
        symmetry = view.symmetry() if settings.mirror else None
        self.mirror = symmetry and Mirror(symmetry, self.net)
        if self.mirror:
            self.mirror.tie(self.net.weights, self.net.biases)
        self.optimizer, self.collector = Optimizer(self.net), Collector(envs, settings, self.net)
        self.value_scale = _NO_SCALE  # The network's value is in units of this.
        self._next_fit = 0
        # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise the
        # page faults of each minibatch's arrays take a quarter of the time on boards and pixels.
        np.empty(30 * 2**20, np.uint8)

    @np.errstate(all="ignore")  # Each thread has its own.
    def update(
        self,
        rollout: Experience,
        rate_share: float = 1,
        entropy_share: float = 1,
        is_unwanted: threading.Event | None = None,
    ) -> dict[str, float]:
        """Learn from a rollout, one minibatch at a time, and return the diagnostics.

        They are the means of `loss.DIAGNOSTICS` over the minibatches, and "explained_variance".
        A rollout in which every step only reset its env has none.
        """
        settings = self.settings._replace(ent_coef=self.settings.ent_coef * entropy_share)
        rates = rate_share * settings.learning_rate, rate_share * settings.adam_rate
        if not len(samples := np.flatnonzero(rollout.is_real)):
            return {}
        if self.optimizer.updates >= self._next_fit:
            self._fit_inputs(rollout, samples)
        advantages, returns = rollout.advantages.ravel(), rollout.returns.ravel()
        error_spread, return_spread = advantages[samples].std(), float(returns[samples].std())
        advantages = (advantages - advantages[samples].mean()) / (error_spread + 1e-8)
        self._follow_returns(max(return_spread, rollout.least_scale, _NO_SCALE))
        job = functools.partial(
            self._gradient, settings, rollout, advantages, returns / self.value_scale
        )
        measured = []
        for shards, count in self._minibatches(rollout, samples):
            if is_unwanted and is_unwanted.is_set():
                return {}
            total, *others = self.threads.map(functools.partial(job, count), shards)
            for other in others:
                for sums, terms in zip(total[:2], other[:2], strict=True):
                    for each, term in zip(sums, terms, strict=True):
                        each += term
            if self.mirror:
                self.mirror.tie(total.of_weights, total.of_biases)
            if settings.equalizing:
                self._follow_features(total.tape)
            self.optimizer.step(total.of_weights, total.of_biases, *rates, settings.weight_decay)
            measured.append(sum((each.diagnostics for each in others), total.diagnostics))
        means = dict(zip(loss.DIAGNOSTICS, np.mean(measured, axis=0).tolist(), strict=True))
        unexplained = (float(error_spread) / return_spread) ** 2 if return_spread else 1.0
        return means | {"explained_variance": 1 - unexplained}

    @np.errstate(all="ignore")
    def _gradient(
        self,
        settings: FastSettings,
        rollout: Experience,
        advantages: Array,
        returns: Array,
        count: int,
        shard: _Shard,
    ) -> _Gradient:
        """A shard's share in the gradient of a minibatch with so many real samples."""
        samples, memory = shard
        outputs, tape = self.net.forward(_pick(rollout.obs, samples), memory)
        if rollout.masks is not None:
            loss.forbid(outputs[:-1], _pick(rollout.masks, samples))
        targets = rollout.actions, rollout.log_probs, advantages, returns, rollout.is_real
        actions, log_probs, advantages, returns, is_real = (x.take(samples) for x in targets)
        gradient, diagnostics = loss.loss_gradient(
            outputs, actions, log_probs, advantages, returns, is_real, count, settings
        )
        if settings.safety_coef:
            weights = is_real * (settings.safety_coef / count)
            loss.add_safety(gradient, outputs, actions, rollout.is_lost.take(samples), weights)
        return _Gradient(*self.net.backward(tape, gradient), diagnostics, tape)

    def _minibatches(
        self, rollout: Experience, samples: Array
    ) -> Iterator[tuple[list[_Shard], int]]:
        """Shuffled samples, and how many are real. With memory, all the steps of shuffled envs."""
        count = max(round(len(samples) / self.settings.batch_size), 1)
        work = len(samples) / count * fmean(layer.work for layer in self.net.layers)
        shards = min(max(round((work / _SHARD_WORK) ** 0.5), 1), _MOST_SHARDS)
        places = np.arange(rollout.is_real.size).reshape(rollout.is_real.shape)
        playing, (state, starting) = np.flatnonzero(rollout.is_real.any(axis=0)), rollout.memory
        for _ in range(self.settings.n_epochs):
            if not self.net.state_size:
                for batch in _split(self.rng.permutation(samples), count):
                    yield [(each, None) for each in _split(batch, shards)], len(batch)
                continue
            for envs in _split(self.rng.permutation(playing), count):
                parts: list[_Shard] = [
                    (places[:, each].ravel(), Memory(state[each], starting.take(each, axis=1)))
                    for each in _split(envs, shards)
                ]
                yield parts, int(rollout.is_real[:, envs].sum())

    def _fit_inputs(self, rollout: Experience, samples: Array) -> None:
        """Show the optimizer what the first layer sees: often at first, and then more rarely."""
        first, updates = self.net.layers[0], self.optimizer.updates
        count = _FIT_GRIDS if len(first.inputs) == 1 else _FIT_IMAGES
        obs = _pick(rollout.obs, self.rng.choice(samples, count))
        self.optimizer.fit_inputs(self._rows(0, obs), self.settings.whitening)
        self._next_fit = min(2 * updates + 8, updates + _FIT_EVERY)

    def _follow_features(self, tape: list[Any]) -> None:
        """Show the optimizer some of what the later hidden layers have just seen."""
        for depth, (inputs, *_) in enumerate(tape[1:-1], 1):
            rows = self._rows(depth, inputs[::_FEATURE_STRIDE])
            self.optimizer.follow_features(depth, rows, self.settings.equalizing)

    def _rows(self, depth: int, inputs: Array) -> Array:
        rows = self.net.layers[depth].rows(inputs)
        return np.vstack([rows, self.mirror.image(rows, depth)]) if self.mirror else rows

    def _follow_returns(self, wanted: float) -> None:
        """Keep the value's targets near 1 whatever the rewards, without changing its values."""
        old = self.value_scale if self.optimizer.updates else wanted
        self.value_scale = max(old + 0.05 * (wanted - old), wanted / 4)
        self.net.weights[-1][:, -1] *= old / self.value_scale
        self.net.biases[-1][-1] *= old / self.value_scale


def _pick(array: Array, samples: Array) -> Array:
    """From (steps, envs, ...) to (samples, ...)."""
    return array.reshape(-1, *array.shape[2:]).take(samples, axis=0)


def _split(items: Array, most: int) -> list[Array]:
    count, size = min(most, len(items)), len(items)
    return [items[size * n // count : size * (n + 1) // count] for n in range(count)]
