"""What a game gives the engine: a state layout, an observation, actions and three kernels."""

import math
from abc import ABC
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from jb_env.gamekit.generating import LevelGenerator
from jb_env.gamekit.level import BaseLevel, NoLevel
from jb_env.gamekit.state import Layout
from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array, Config, PackedLevel, Record, State
from jb_env.util.errors import UnsupportedError
from jb_env.util.options import Option

# expert(states, levels, level_of, configs) -> an int64 action per env. Env i is on the packed
# level levels[level_of[i]], under the config configs[0]. An expert writes to none of these,
# and never uses an env's `rng`, which would tell it the future.
Expert: TypeAlias = Callable[[Array, Array, Array, Array], Array]

Draw: TypeAlias = Callable[[State, PackedLevel, Config, tuple[Array, ...], Array], None]


@kernel
def _report_nothing(s: State, level: PackedLevel, config: Config, info: Record) -> None:
    pass


class Kernels(NamedTuple):
    """A game's rules, as functions that are compiled with `kernel`.

    The first three arguments of each are the state, the level and the config. Only `begin`, `act`
    and `observe` are required.

    Attributes:
        begin: Starts a level. On an episode's first level, the game's own fields are all zero.
        act: Also takes the step's action. It changes the state, and returns the reward.
        observe: Also takes a flat float32 array, and must write every number of it.
        report: Also takes a record, and fills it with the values that `Game.info` names.
        draw: Also takes a tuple of prepared arrays and a canvas, and paints every pixel.
        tick: In a real-time game, it runs `frame_skip` times after `act`, and returns a reward.
        mask: Also takes a bool array, and writes True for each allowed action.

    Example:
        >>> from jb_env.gamekit import Kernels, kernel
        >>> @kernel
        ... def begin(s, level, config):
        ...     s["position"] = 0
        >>> @kernel
        ... def act(s, level, config, action):
        ...     s["position"] = action
        ...     return 0.0
        >>> @kernel
        ... def observe(s, level, config, out):
        ...     out[0] = s["position"]
        >>> kernels = Kernels(begin, act, observe)
    """

    begin: Callable[[State, PackedLevel, Config], None]
    act: Callable[[State, PackedLevel, Config, int], float]
    observe: Callable[[State, PackedLevel, Config, Array], None]
    report: Callable[[State, PackedLevel, Config, Record], None] = _report_nothing
    draw: Draw | None = None
    tick: Callable[[State, PackedLevel, Config], float] | None = None
    mask: Callable[[State, PackedLevel, Config, Array], None] | None = None


class Part(NamedTuple):
    """One named part of a game's grid observation.

    Attributes:
        name: Its key when `obs_type` is "grid_dict".
        shape: Its shape.
        low: The smallest value, as one number or as an array of that shape.
        high: The largest value, in the same form.
        meaning: A description, which the inspector shows.
        nearest_first: Whether its rows lead away from the player. The inspector then draws the
            first row at the bottom.

    Example:
        >>> from jb_env.gamekit import Part
        >>> view = Part("view", (3, 17), 0, 1, "An open cell is 1, and a wall is 0.")
    """

    name: str
    shape: tuple[int, ...]
    low: ArrayLike
    high: ArrayLike
    meaning: str = ""
    nearest_first: bool = False


class Symmetry(NamedTuple):
    """In a mirror the flat grid is `obs[entries] * signs`, and the action a is `actions[a]`."""

    entries: Array
    signs: Array
    actions: Array

    @classmethod
    def of(
        cls, entries: Mapping[str, Array], signs: Mapping[str, Array], actions: Array
    ) -> "Symmetry":
        """From the changed results of `split_parts`."""
        entry_list, sign_list = (
            [part.ravel() for part in each.values()] for each in (entries, signs)
        )
        return cls(np.concatenate(entry_list), np.concatenate(sign_list), actions.ravel())


def split_parts(parts: Sequence[Part]) -> tuple[dict[str, Array], dict[str, Array]]:
    """For each part, in its shape: its entries' places in the flat grid, and signs of 1."""
    entries, start = {}, 0
    for part in parts:
        entries[part.name] = start + np.arange(math.prod(part.shape)).reshape(part.shape)
        start += entries[part.name].size
    return entries, {name: np.ones_like(places) for name, places in entries.items()}


class Game(ABC):
    """The base class of a game. Give your subclass to `jb_env.register`.

    A subclass must set `name`, `layout`, `parts`, `action_names` and `kernels`. Everything else is
    optional, and a tool that needs a missing part says so. The env creates the object, which holds
    nothing that changes during play.

    Args:
        options: A checked value for each of the env's options.
        levels: The env's levels, which may be none.

    Attributes:
        name: A name in lower case. Policy files store it.
        layout: The `Layout` of the state.
        parts: A tuple with each `Part` of the observation.
        action_names: A name for each action.
        kernels: The game's `Kernels`.
        options: A tuple with an `Option` for each env option of the game's own.
        interface_options: The names of the options that change what an agent observes or what its
            actions do. A trained policy stores them, and is refused in an env where they differ.
        config_fields: The options that kernels read from `config`, as (name, dtype) pairs.
        info: The keys that the `report` kernel adds to the info, each with int, float or bool.
        ticks_per_second: The speed of a real-time game, or None for a turn-based one.
        frame_size: The height and width of rendered frames.

    Example:
        >>> from jb_env.gamekit import Field, Game, Kernels, Layout, Outcome, Part, below, kernel
        >>> @kernel
        ... def begin(s, level, config):
        ...     s["side"] = below(s, 2)
        >>> @kernel
        ... def act(s, level, config, action):
        ...     s["outcome"] = Outcome.CLEARED if action == s["side"] else Outcome.LOST
        ...     return float(action == s["side"])
        >>> @kernel
        ... def observe(s, level, config, out):
        ...     out[0] = s["side"]
        >>> class Coin(Game):
        ...     name = "coin"
        ...     layout = Layout(Field("side", "i8", 0, 1))
        ...     parts = (Part("side", (1,), 0, 1),)
        ...     action_names = ("heads", "tails")
        ...     kernels = Kernels(begin, act, observe)
        >>> jb_env.register("Coin-v0", game=Coin)
    """

    name: ClassVar[str]  # It also names the recipe and the data folder.
    layout: ClassVar[Layout]
    parts: tuple[Part, ...]
    action_names: Sequence[str]
    kernels: ClassVar[Kernels]

    title: ClassVar[str]  # The class's name stands in for it.
    options: ClassVar[tuple[Option, ...]] = ()
    interface_options: ClassVar[tuple[str, ...]] = ()
    # The fields of the kernels' config record, as (name, dtype). See `config`.
    config_fields: ClassVar[tuple[tuple[str, str], ...]] = ()
    # The keys that `Kernels.report` adds to the info, each an int, a float or a bool.
    info: ClassVar[Mapping[str, type]] = {}
    rewards: ClassVar[Mapping[str, str]] = {}  # what earns what, for the manual
    highest_return: ClassVar[float] = math.inf  # that no episode can pass
    ticks_per_second: ClassVar[float | None] = None  # None in a turn-based game
    has_time_limit: ClassVar[bool] = False  # whether its rules set the state's `overdue`
    # The reset option that `check_start` and `start_at` serve, if there is one.
    start_option: ClassVar[str | None] = None

    level_type: ClassVar[type[BaseLevel]] = NoLevel
    # Whether several levels are played one after another, rather than one drawn per episode.
    levels_form_run: ClassVar[bool] = False
    generator_type: ClassVar[type[LevelGenerator[Any]] | None] = None

    frame_size: tuple[int, int] = (256, 256)  # the height and width of what `Kernels.draw` paints

    def __init_subclass__(cls) -> None:
        if not hasattr(cls, "title"):
            cls.title = cls.__name__

    def __init__(self, options: Mapping[str, Any], levels: Sequence[BaseLevel]) -> None:
        self.settings = dict(options)
        self.levels: list[BaseLevel] = [NoLevel()] if self.level_type is NoLevel else list(levels)

    @classmethod
    def is_built_in(cls) -> bool:
        """Our own games run without checks. A user's subclass of one does not."""
        return cls.__module__.startswith("jb_env.games.")

    @classmethod
    def refuse(cls, missing: str, use: str) -> NoReturn:
        """Say that something cannot be done, because the game lacks an optional part."""
        raise UnsupportedError(f"{cls.title} has no {missing}, so {use}")

    @classmethod
    def unused_options(cls, options: Mapping[str, Any]) -> dict[str, str]:
        """Those of its own options that have no effect beside these, each with the reason."""
        return {}

    def config(self) -> Mapping[str, Any]:
        """A value for each of `config_fields`. By default it is the option of the same name."""
        return {
            name: self.settings[name] for name, _ in self.config_fields if name in self.settings
        }

    def as_text(self, state: State, level: PackedLevel) -> str:
        """Draw the frame of `render_mode="ansi"`. Override this to draw your own.

        Args:
            state: The state record.
            level: The level, in the form that kernels read.

        Returns:
            The text. By default it lists the state's fields.
        """
        return "\n".join(f"{field.name}: {state[field.name]}" for field in self.layout.own_fields)

    def describe_failure(
        self, state: State, level: PackedLevel
    ) -> tuple[str, int | None, int | None]:
        """Say why and where an episode was lost. Override this, and studies name your places.

        Args:
            state: The state record at the end of the episode.
            level: The level, in the form that kernels read.

        Returns:
            A cause, a row and a column, such as ("a car", 3, 5). Either number may be None.
        """
        return "a lost game", None, None

    @classmethod
    def require_pictures(cls) -> None:
        if cls.kernels.draw is None:
            cls.refuse(
                "draw kernel",
                'it has no pixels, window or video; render_mode="ansi" gives its frames as text',
            )

    def draw_kernel(self) -> Draw:
        """A game with several cameras chooses one here."""
        self.require_pictures()
        assert self.kernels.draw
        return self.kernels.draw

    def art(self, height: int, width: int) -> tuple[Array, ...]:
        """The arrays that `draw` needs at this size. Their types never depend on the size."""
        return ()

    def annotate(self, canvas: Array, state: State, level: PackedLevel) -> None:  # noqa: B027
        """Add the score display to a rendered frame of any size. Observations go without."""

    def expert(self) -> Expert:
        """A new expert, for one batch of envs."""
        self.refuse("expert", 'choose another agent, such as "random" or a run folder')

    @classmethod
    def generator(cls, **options: Any) -> LevelGenerator[Any]:
        """The game's level generator, with some of its options."""
        if cls.generator_type is None:
            cls.refuse("level generator", "its levels cannot be generated or mutated")
        return cls.generator_type(**options)

    @classmethod
    def can_generate_in_step(cls) -> bool:
        """Whether its generator is compiled, so that every episode can get a new level."""
        return cls.generator_type is not None and cls.generator_type.kernel is not None

    def fitting_generator(self) -> LevelGenerator[Any]:
        """A generator whose levels this env can play, with those options that the env has."""
        names = [option.name for option in self.generator().options]
        return self.generator(**{k: v for k, v in self.settings.items() if k in names})

    def symmetry(self) -> Symmetry | None:
        """How left and right trade places, if the game plays about the same in a mirror."""
        return None

    def check_level(self, level: BaseLevel) -> None:  # noqa: B027
        """Raise LevelError if a level, valid in itself, does not fit this env."""

    def check_state(self, state: State, level: PackedLevel) -> None:  # noqa: B027
        """Raise FormatError if stored fields, each within bounds, are impossible together."""

    def check_start(self, value: Any, levels: Sequence[BaseLevel]) -> Any:
        """The `start_option`, checked against each level that may come (none: generated)."""
        raise NotImplementedError

    def start_at(self, state: State, level: PackedLevel, value: Any) -> None:
        """Apply a checked `start_option` to a state that has just begun."""
        raise NotImplementedError
