"""What a recipe may say: a struct for each learner."""

from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta, field

Table = dict[str, Any]


class _Settings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class Recipe(_Settings, tag_field="algorithm"):
    """The keys that every learner has."""

    learner: ClassVar[str]  # "module:function" of a context manager from a run to its learner
    extra: ClassVar[str] = ""  # that the learner needs
    arguments: ClassVar[str]  # the table that takes the overrides which are not keys

    steps: Annotated[
        int, Meta(ge=1, le=10**15, description="The total number of env steps to train for.")
    ] = 1_000_000
    n_envs: Annotated[
        int, Meta(ge=1, le=65_536, description="The number of envs that step together.")
    ] = 256
    learning_rate: Annotated[
        float, Meta(ge=0, le=1, description="The learning rate at the start of the run.")
    ] = 1e-3
    anneal: Annotated[bool, Meta(description="Whether the learning rate falls linearly to 0.")] = (
        False
    )
    env: Annotated[Table, Meta(description="Env options for training and for scoring.")] = {}
    shaping: Annotated[Table, Meta(description="Env options for training only.")] = {}
    level_replay: Annotated[
        Table | None,
        Meta(
            description="The arguments of a `LevelReplay` curriculum. With None, there is no "
            "curriculum."
        ),
    ] = None

    @property
    def algorithm(self) -> str:
        return str(self.__struct_config__.tag)


class FastSettings(_Settings):
    net_arch: Annotated[
        list[Annotated[int, Meta(ge=2, le=2048)]],
        Meta(
            min_length=1,
            max_length=32,
            description="The widths of the hidden layers. On a board, they are each convolution's"
            " channels.",
        ),
    ] = field(default_factory=lambda: [128, 128])
    memory: Annotated[
        int,
        Meta(
            ge=0,
            le=2048,
            description="The size of the recurrent state. With 0, the policy has no memory.",
        ),
    ] = 0
    patches: Annotated[
        list[Annotated[list[Annotated[int, Meta(ge=1, le=256)]], Meta(min_length=2, max_length=2)]],
        Meta(
            min_length=1,
            max_length=8,
            description="For pixels, the side length and the number of channels of each layer of "
            "patches.",
        ),
    ] = field(default_factory=lambda: [[4, 16], [2, 24]])
    n_steps: Annotated[
        int,
        Meta(ge=1, le=10**9, description="The number of steps that each env takes in a rollout."),
    ] = 32
    batch_size: Annotated[
        int, Meta(ge=1, le=10**9, description="The number of samples in a minibatch.")
    ] = 2048
    n_epochs: Annotated[
        int, Meta(ge=1, le=100, description="The number of passes over each rollout.")
    ] = 1
    gamma: Annotated[float, Meta(ge=0, le=1, description="The discount factor.")] = 0.99
    gae_lambda: Annotated[
        float, Meta(ge=0, le=1, description="The lambda of generalized advantage estimation.")
    ] = 0.8
    clip_range: Annotated[
        float,
        Meta(
            ge=0,
            le=1e9,
            description="PPO's clipping range for the ratio of new to old action probabilities.",
        ),
    ] = 0.2
    ent_coef: Annotated[
        float, Meta(ge=0, le=1e9, description="The weight of the entropy bonus.")
    ] = 0.003
    vf_coef: Annotated[float, Meta(ge=0, le=1e9, description="The weight of the value loss.")] = 0.5
    adam_rate: Annotated[
        float,
        Meta(
            ge=0,
            le=1,
            description="Adam's learning rate, for the output layer and the biases. Muon trains "
            "the hidden layers, at `learning_rate`.",
        ),
    ] = 0.003
    weight_decay: Annotated[
        float,
        Meta(
            ge=0,
            le=1,
            description="The weight decay of the hidden layers, relative to Muon's learning rate.",
        ),
    ] = 0.0
    whitening: Annotated[
        float,
        Meta(
            ge=0,
            le=1,
            description="How strongly the first layer's updates correct for correlations between "
            "its inputs.",
        ),
    ] = 0.3
    equalizing: Annotated[
        float,
        Meta(
            ge=0,
            le=1,
            description="How strongly the later hidden layers' updates favour inputs that vary "
            "little, such as small things in a picture.",
        ),
    ] = 0.0
    penalty_scale: Annotated[
        float,
        Meta(
            ge=0,
            le=1e6,
            description="A factor on the penalty for a fall or a lost life, and on any reward "
            "below -0.5. It grows from 1 to this value over the first half of the "
            "run.",
        ),
    ] = 1.0
    mirror: Annotated[
        bool,
        Meta(description="Whether to also learn from the left-right mirror image of the game."),
    ] = False


class FastRecipe(Recipe, tag="fast"):
    learner, arguments = "jb_agents.training.fast.learner:fast_learner", "fast"

    fast: Annotated[FastSettings, Meta(description="The fast learner's settings.")] = field(
        default_factory=FastSettings
    )


class SB3Recipe(Recipe, tag="ppo"):
    learner, arguments = "jb_agents.training.sb3:sb3_learner", "sb3"
    extra = "train"

    curriculum: Annotated[
        bool, Meta(description="Whether the levels' difficulty rises as the agent succeeds.")
    ] = False
    policy: Annotated[
        Table, Meta(description="SB3's `policy_kwargs`, or RLlib's model config.")
    ] = {}
    sb3: Annotated[Table, Meta(description="The other arguments of the SB3 algorithm.")] = {}


class DQNRecipe(SB3Recipe, tag="dqn"):
    pass


class RLlibRecipe(Recipe, tag="rllib"):
    learner, arguments = "jb_agents.training.rllib:rllib_learner", "rllib"
    extra = "ray"

    policy: Annotated[
        Table, Meta(description="SB3's `policy_kwargs`, or RLlib's model config.")
    ] = {}
    rllib: Annotated[
        Table, Meta(description="RLlib's training settings, and `num_env_runners`.")
    ] = {}


RECIPE_TYPES: dict[str, type[Recipe]] = {
    kind().algorithm: kind for kind in (FastRecipe, SB3Recipe, DQNRecipe, RLlibRecipe)
}
