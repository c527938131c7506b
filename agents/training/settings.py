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

    steps: Annotated[int, Meta(ge=1, le=10**15, description="env steps in all")] = 1_000_000
    n_envs: Annotated[int, Meta(ge=1, le=65_536, description="envs that step together")] = 256
    learning_rate: Annotated[float, Meta(ge=0, le=1, description="at the start")] = 1e-3
    anneal: Annotated[bool, Meta(description="whether the rate falls linearly to 0")] = False
    env: Annotated[Table, Meta(description="env options")] = {}
    shaping: Annotated[
        Table, Meta(description="env options for training alone, not for scoring")
    ] = {}
    level_replay: Annotated[
        Table | None, Meta(description="the arguments of a LevelReplay, if there is to be one")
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
            description="the widths of the hidden layers; on a board, each convolution's channels",
        ),
    ] = field(default_factory=lambda: [128, 128])
    memory: Annotated[
        int, Meta(ge=0, le=2048, description="units of recurrent state; 0 is no memory")
    ] = 0
    patches: Annotated[
        list[Annotated[list[Annotated[int, Meta(ge=1, le=256)]], Meta(min_length=2, max_length=2)]],
        Meta(
            min_length=1,
            max_length=8,
            description="for pixels, the side and the channels of each layer of patches",
        ),
    ] = field(default_factory=lambda: [[4, 16], [2, 24]])
    n_steps: Annotated[int, Meta(ge=1, le=10**9, description="each env's steps in a rollout")] = 32
    batch_size: Annotated[int, Meta(ge=1, le=10**9, description="samples in a minibatch")] = 2048
    n_epochs: Annotated[int, Meta(ge=1, le=100, description="passes over a rollout")] = 1
    gamma: Annotated[float, Meta(ge=0, le=1, description="the discount")] = 0.99
    gae_lambda: Annotated[
        float, Meta(ge=0, le=1, description="how far an advantage looks ahead")
    ] = 0.8
    clip_range: Annotated[
        float,
        Meta(ge=0, le=1e9, description="how far an action's probability may move in an update"),
    ] = 0.2
    ent_coef: Annotated[
        float, Meta(ge=0, le=1e9, description="the weight of the entropy bonus")
    ] = 0.003
    vf_coef: Annotated[float, Meta(ge=0, le=1e9, description="the weight of the value loss")] = 0.5
    adam_rate: Annotated[
        float,
        Meta(
            ge=0, le=1, description="for the output layer and the biases; learning_rate is Muon's"
        ),
    ] = 0.003
    weight_decay: Annotated[
        float, Meta(ge=0, le=1, description="of the hidden layers, as a share of Muon's rate")
    ] = 0.0
    whitening: Annotated[
        float,
        Meta(
            ge=0,
            le=1,
            description="how far the first layer's updates undo the inputs' correlations",
        ),
    ] = 0.3
    equalizing: Annotated[
        float,
        Meta(
            ge=0,
            le=1,
            description="how far the later hidden layers' updates make up for inputs that vary "
            "little, such as small things in a picture",
        ),
    ] = 0.0
    penalty_scale: Annotated[
        float,
        Meta(
            ge=0,
            le=1e6,
            description="what the penalty for a fall or a lost life, and any reward below -0.5, is "
            "multiplied by; it grows from 1 over the first half of the run",
        ),
    ] = 1.0
    mirror: Annotated[
        bool, Meta(description="whether what is learned for left also holds for right")
    ] = False


class FastRecipe(Recipe, tag="fast"):
    learner, arguments = "jb_agents.training.fast.learner:fast_learner", "fast"

    fast: Annotated[FastSettings, Meta(description="the fast learner's settings")] = field(
        default_factory=FastSettings
    )


class SB3Recipe(Recipe, tag="ppo"):
    learner, arguments = "jb_agents.training.sb3:sb3_learner", "sb3"
    extra = "train"

    curriculum: Annotated[bool, Meta(description="whether difficulty rises with success")] = False
    policy: Annotated[Table, Meta(description="SB3's policy_kwargs, or RLlib's model config")] = {}
    sb3: Annotated[Table, Meta(description="the SB3 algorithm's other arguments")] = {}


class DQNRecipe(SB3Recipe, tag="dqn"):
    pass


class RLlibRecipe(Recipe, tag="rllib"):
    learner, arguments = "jb_agents.training.rllib:rllib_learner", "rllib"
    extra = "ray"

    policy: Annotated[Table, Meta(description="SB3's policy_kwargs, or RLlib's model config")] = {}
    rllib: Annotated[Table, Meta(description="RLlib's training settings, and num_env_runners")] = {}


RECIPE_TYPES: dict[str, type[Recipe]] = {
    kind().algorithm: kind for kind in (FastRecipe, SB3Recipe, DQNRecipe, RLlibRecipe)
}
