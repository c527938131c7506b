"""Where a curriculum's new levels come from: the env, its game, or a user's function."""

from collections.abc import Callable

from jb_env.core.level_sampler import TRAINING_SEEDS
from jb_env.core.view import EnvView
from jb_env.gamekit.level import BaseLevel, NoLevel
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError, brief

_DIFFICULTIES = 101  # A seed's remainder picks the difficulty, in steps of 0.01.


class LevelSource:
    def __init__(
        self, view: EnvView, generate: Callable[[int], BaseLevel] | None, *, mutates: bool
    ) -> None:
        self._view, self._generate = view, generate
        game = view.game
        if game.level_type is NoLevel:
            game.refuse("levels", "a LevelReplay has nothing to choose from")
        if view.options.get("level_order") == "run":
            raise UserError(
                "a LevelReplay draws one level for each episode; "
                'make the envs with level_order="random"'
            )
        if generate is not None and not callable(generate):
            raise UserError(
                f"generate must be a function from a seed to a level, not {brief(generate)}"
            )
        if generate is None or mutates:
            self._generator = game.fitting_generator()
        if generate is None and view.has_users_level:
            raise UserError(
                "these envs were made with levels of your own, which a LevelReplay would replace; "
                "leave out level, or give generate, a function from a seed to a level"
            )
        if generate is None and view.game.can_generate_in_step() and not view.generated:
            raise UserError(
                f"a LevelReplay needs generated levels, and {view.entry.env_id} has a fixed one; "
                f"use an id such as JB-Gauntlet-v0, or give generate"
            )

    @property
    def is_envs_own(self) -> bool:
        """Whether the env can make such levels by itself, as an episode begins."""
        return self._generate is None and self._view.generated

    def new_levels(self, rolls: Array) -> list[BaseLevel]:
        """A level for each of some random numbers from 0 to 1."""
        if self.is_envs_own:
            return self._view.generate_levels(rolls)
        return [self._level_of(int(roll * len(TRAINING_SEEDS))) for roll in rolls.tolist()]

    def _level_of(self, seed: int) -> BaseLevel:
        level: BaseLevel
        if self._generate is None:
            level = self._generator.make(seed, seed % _DIFFICULTIES / (_DIFFICULTIES - 1))
        elif not isinstance(level := self._generate(seed), self._view.game.level_type):
            raise UserError(
                f"generate must return a level of {self._view.game.title}, not {brief(level)}"
            )
        return level

    def mutate(self, level: BaseLevel, seed: int) -> BaseLevel:
        mutant: BaseLevel = self._generator.mutate(level, seed)
        return mutant
