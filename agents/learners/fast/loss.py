"""PPO's mathematics: sampling, advantages, and the gradient of the loss.

Logits and probabilities are (actions, batch).
"""

import numpy as np

from jb_agents.learners.fast.settings import FastSettings
from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array

_LOWEST_LOGIT = -30  # below the best. Any lower would give denormal numbers, which are slow.
_FORBIDDEN = -1e9  # It is finite, as a finished board may allow no action at all.
DIAGNOSTICS = "entropy", "kl", "clip_fraction", "policy_loss", "value_loss"


def forbid(logits: Array, masks: Array) -> None:
    """Take away the probability of the actions that (batch, actions) masks do not allow."""
    np.copyto(logits, _FORBIDDEN, where=~masks.T)


def log_softmax(logits: Array) -> Array:
    shifted = np.maximum(logits - logits.max(axis=0), _LOWEST_LOGIT)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=0)))


def sample(logits: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """An action for each column, and its log-probability."""
    count: int = logits.shape[1]
    odds = np.exp(np.maximum(logits - logits.max(axis=0), _LOWEST_LOGIT))
    actions, probabilities = np.empty(count, np.int64), np.empty(count, np.float32)
    _sample(odds, rng.random(count), actions, probabilities)
    return actions, np.log(probabilities)


@kernel
def _sample(odds: Array, rolls: Array, actions: Array, probabilities: Array) -> None:
    for column in range(len(rolls)):
        total = 0.0
        for action in range(len(odds)):
            total += odds[action, column]
        passed, chosen = 0.0, 0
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
    settings: FastSettings,
) -> tuple[Array, Array]:
    """The gradient of PPO's loss by the logits and the value (the last row), and DIAGNOSTICS.

    The loss is the mean, over the real samples, of

    -min(ratio A, clip(ratio) A) - ent_coef x entropy + vf_coef x (value - return)² / 2
    """
    clip_range, ent_coef = settings.clip_range, settings.ent_coef
    gradient, columns = np.empty_like(outputs), np.arange(len(actions))
    log_probs = log_softmax(outputs[:-1])
    probs = np.exp(log_probs)

    # Once the ratio has moved far enough in the advantage's direction, the clip stops the push.
    log_ratio = log_probs[actions, columns] - old_log_probs
    ratio = np.exp(log_ratio)
    push = ratio * advantages * ((ratio - 1) * np.sign(advantages) <= clip_range)
    entropy = -(probs * log_probs).sum(axis=0)
    np.multiply(probs, ent_coef * log_probs + (push + ent_coef * entropy), out=gradient[:-1])
    gradient[actions, columns] -= push

    errors = outputs[-1] - returns
    gradient[-1] = settings.vf_coef * errors
    if (count := int(np.count_nonzero(is_real))) < len(actions):
        gradient *= is_real
    gradient /= count

    sums = np.zeros(len(DIAGNOSTICS))
    _add_diagnostics(entropy, ratio, log_ratio, advantages, errors, is_real, clip_range, sums)
    return gradient, sums / count


@kernel
def _add_diagnostics(
    entropy: Array,
    ratios: Array,
    log_ratios: Array,
    advantages: Array,
    errors: Array,
    is_real: Array,
    clip_range: float,
    sums: Array,
) -> None:
    for at in range(len(ratios)):
        if is_real[at]:
            ratio = ratios[at]
            clipped = min(max(ratio, 1 - clip_range), 1 + clip_range)
            sums[0] += entropy[at]
            sums[1] += ratio - 1 - log_ratios[at]  # Schulman's estimate, as in SB3 and CleanRL
            sums[2] += clipped != ratio
            sums[3] -= min(ratio * advantages[at], clipped * advantages[at])
            sums[4] += errors[at] ** 2 / 2
