"""PPO's mathematics: sampling, advantages, and the gradient of the loss.

Logits and probabilities are (actions, batch). The work is done in a few kernels and not in many
calls of NumPy, because each call that ends makes its thread queue for Python's lock.
"""

import math

import numpy as np

from jb_agents.learners.fast.settings import FastSettings
from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array

_LOWEST_LOGIT = np.float32(-30)  # below the best. Any lower would give slow denormal numbers.
_FORBIDDEN = -1e9  # It is finite, as a finished board may allow no action at all.
DIAGNOSTICS = "entropy", "kl", "clip_fraction", "policy_loss", "value_loss"


def forbid(logits: Array, masks: Array) -> None:
    """Take away the probability of the actions that (batch, actions) masks do not allow."""
    np.copyto(logits, _FORBIDDEN, where=~masks.T)


def _shifted(logits: Array) -> Array:
    """With each column's best at 0."""
    shifted = np.empty(logits.shape, np.float32)
    _shift(logits, logits[0].copy(), shifted)
    return shifted


@kernel
def _shift(logits: Array, best: Array, shifted: Array) -> None:
    for action in range(len(logits)):
        for at in range(len(best)):
            best[at] = max(best[at], logits[action, at])
    for action in range(len(logits)):
        for at in range(len(best)):
            shifted[action, at] = max(logits[action, at] - best[at], _LOWEST_LOGIT)


def sample(logits: Array, rng: np.random.Generator, greedy: int = 0) -> tuple[Array, Array]:
    """An action for each column, and its log-probability. The first `greedy` get their best."""
    count: int = logits.shape[1]
    odds = np.exp(_shifted(logits))
    actions, probabilities = np.empty(count, np.int64), np.empty(count, np.float32)
    _sample(odds, rng.random(count), greedy, actions, probabilities)
    return actions, np.log(probabilities)


@kernel
def _sample(odds: Array, rolls: Array, greedy: int, actions: Array, probabilities: Array) -> None:
    for column in range(len(rolls)):
        total = 0.0
        for action in range(len(odds)):
            total += odds[action, column]
        passed, chosen = 0.0, 0
        if column < greedy:
            for action in range(len(odds)):
                chosen = action if odds[action, column] > odds[chosen, column] else chosen
        else:
            for action in range(len(odds) - 1):
                passed += odds[action, column]
                chosen += passed <= rolls[column] * total
        actions[column], probabilities[column] = chosen, odds[chosen, column] / total


def advantages(
    rewards: Array, values: Array, terminated: Array, done: Array, gamma: float, gae_lambda: float
) -> Array:
    """Generalized advantage estimation over (steps, envs). `values` has one step more.

    An episode's last step returns its last observation, and only the step after it resets the
    env. So the next value is the right one to bootstrap a truncated episode from.
    """
    errors = rewards + gamma * values[1:] * ~terminated - values[:-1]
    carried = np.float32(gamma * gae_lambda) * ~done
    for step in reversed(range(len(errors) - 1)):
        errors[step] += carried[step] * errors[step + 1]
    return np.asarray(errors)


def loss_gradient(
    outputs: Array,
    actions: Array,
    old_log_probs: Array,
    advantages: Array,
    returns: Array,
    is_real: Array,
    count: int,
    settings: FastSettings,
) -> tuple[Array, Array]:
    """The gradient of PPO's loss by the logits and the value (the last row), and DIAGNOSTICS.

    The loss is this term's sum over the real samples, divided by the whole minibatch's `count`:

    -min(ratio A, clip(ratio) A) - ent_coef x entropy + vf_coef x (value - return)² / 2
    """
    shifted, gradient = _shifted(outputs[:-1]), np.empty_like(outputs)
    np.exp(shifted, out=gradient[:-1])
    scratch, sums = np.zeros((3, len(actions)), np.float32), np.zeros(len(DIAGNOSTICS))
    samples = actions, old_log_probs, advantages, outputs[-1] - returns, is_real
    weights = float(settings.clip_range), float(settings.ent_coef), float(settings.vf_coef)
    _differentiate(shifted, samples, weights, 1 / count, scratch, gradient, sums)
    return gradient, sums / count


@kernel
def _differentiate(
    shifted: Array,
    samples: tuple[Array, ...],
    weights: tuple[float, ...],
    share: float,
    scratch: Array,
    gradient: Array,
    sums: Array,
) -> None:
    """`gradient` comes in with the odds, which are exp(shifted), in its rows of logits."""
    actions, old_log_probs, advantages, errors, is_real = samples
    clip_range, ent_coef, vf_coef = weights
    totals, offsets, pushes = scratch[0], scratch[1], scratch[2]
    for action in range(len(shifted)):
        for at in range(len(actions)):
            totals[at] += gradient[action, at]
            offsets[at] -= gradient[action, at] * shifted[action, at]
    for at in range(len(actions)):
        log_total, advantage, weight = math.log(totals[at]), advantages[at], share * is_real[at]
        log_ratio = shifted[actions[at], at] - log_total - old_log_probs[at]
        ratio, entropy = math.exp(log_ratio), offsets[at] / totals[at] + log_total
        # Once the ratio has moved far enough in the advantage's direction, the clip stops the push.
        push = ratio * advantage * ((ratio - 1) * np.sign(advantage) <= clip_range)
        offsets[at] = push + ent_coef * (entropy - log_total)
        totals[at], pushes[at] = weight / totals[at], weight * push
        gradient[len(shifted), at] = weight * vf_coef * errors[at]
        if is_real[at]:
            clipped = min(max(ratio, 1 - clip_range), 1 + clip_range)
            sums[0] += entropy
            sums[1] += ratio - 1 - log_ratio  # Schulman's estimate, as in SB3 and CleanRL
            sums[2] += clipped != ratio
            sums[3] -= min(ratio * advantage, clipped * advantage)
            sums[4] += errors[at] ** 2 / 2
    for action in range(len(shifted)):
        for at in range(len(actions)):
            slope = np.float32(ent_coef) * shifted[action, at] + offsets[at]
            gradient[action, at] *= totals[at] * slope
    for at in range(len(actions)):
        gradient[actions[at], at] -= pushes[at]


def add_safety(
    gradient: Array, outputs: Array, actions: Array, is_lost: Array, weights: Array
) -> None:
    """Add the gradient of the cross-entropy between sigmoid(the action's logit) and "not lost"."""
    taken = actions, np.arange(len(actions))
    gradient[taken] += weights * (0.5 * np.tanh(0.5 * outputs[taken]) - 0.5 + is_lost)
