"""The fast learner's settings, each with its allowed values and its meaning."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from jb_env.util.options import FLAG, Option, int_range, list_of, real

_SHARE, _WEIGHT, _COUNT = real(0, 1), real(0, 1e9), int_range(1, 10**9)


class FastSettings(NamedTuple):
    learning_rate: Annotated[float, _SHARE, "Muon's learning rate, for the hidden layers."] = 0.02
    adam_rate: Annotated[
        float, _SHARE, "Adam's learning rate, for the output layer and the biases."
    ] = 0.003
    anneal: Annotated[bool, FLAG, "Whether both learning rates fall linearly to 0."] = True
    net_arch: Annotated[
        Sequence[int],
        list_of(int_range(2, 2048), 1, 32),
        "The widths of the hidden layers. On a board, they are each convolution's channels.",
    ] = [128, 128]
    memory: Annotated[
        int,
        int_range(0, 2048),
        "The size of the recurrent state. With 0, the policy has no memory.",
    ] = 0
    patches: Annotated[
        Sequence[Sequence[int]],
        list_of(list_of(int_range(1, 256), 2, 2), 1, 8),
        "For pixels, the side length and the number of channels of each layer of patches.",
    ] = [[4, 16], [2, 24]]
    n_steps: Annotated[int, _COUNT, "The number of steps that each env takes in a rollout."] = 32
    batch_size: Annotated[int, _COUNT, "The number of samples in a minibatch."] = 2048
    n_epochs: Annotated[int, int_range(1, 100), "The number of passes over each rollout."] = 1
    overlap: Annotated[
        bool,
        FLAG,
        "Whether to play the next rollout while it learns from the last. That is quicker on "
        "several cores, but the network that plays is then one update behind.",
    ] = False
    gamma: Annotated[float, _SHARE, "The discount factor."] = 0.99
    gae_lambda: Annotated[float, _SHARE, "The lambda of generalized advantage estimation."] = 0.8
    clip_range: Annotated[
        float, _WEIGHT, "PPO's clipping range for the ratio of new to old action probabilities."
    ] = 0.2
    ent_coef: Annotated[float, _WEIGHT, "The weight of the entropy bonus."] = 0.003
    fade_entropy: Annotated[bool, FLAG, "Whether that weight falls linearly to 0."] = False
    greedy_share: Annotated[
        float,
        _SHARE,
        "The share of the envs that take the most probable action, as the agent does when it is "
        "scored. It rises from 0 to this value, so that the agent meets the places where that "
        "gets stuck.",
    ] = 0.0
    vf_coef: Annotated[float, _WEIGHT, "The weight of the value loss."] = 0.5
    safety_coef: Annotated[
        float,
        _WEIGHT,
        "The weight of a loss that makes an action's logit the log-odds that the episode is not "
        "lost in that very step. It suits games in which one wrong move loses at once.",
    ] = 0.0
    weight_decay: Annotated[
        float, _SHARE, "The weight decay of the hidden layers, relative to Muon's learning rate."
    ] = 0.0
    whitening: Annotated[
        float,
        _SHARE,
        "How strongly the first layer's updates correct for correlations between its inputs.",
    ] = 0.3
    equalizing: Annotated[
        float,
        _SHARE,
        "How strongly the later hidden layers' updates favour inputs that vary little, such as "
        "small things in a picture.",
    ] = 0.0
    caution: Annotated[
        float,
        real(0, 100),
        "The most that a failure may cost, as a multiple of what going on would earn. With 0, the "
        "learner leaves out its objective, and learns from the env's rewards as they are.",
    ] = 2.5
    magnified: Annotated[
        Sequence[int],
        list_of(int_range(0, 2**31), 0, 64),
        "The places in the flat grid of numbers from 0 to 1 that the network must read finely.",
    ] = []
    mirror: Annotated[
        bool, FLAG, "Whether to also learn from the left-right mirror image of the game."
    ] = False
    mirror_until: Annotated[
        float,
        _SHARE,
        "The share of the run after which `mirror` ends, so that the agent can learn that a "
        "level's left and right differ where they look alike.",
    ] = 1.0


OPTIONS = tuple(
    Option(name, default, *FastSettings.__annotations__[name].__metadata__)
    for name, default in FastSettings._field_defaults.items()
)
