"""Whether a command with `resume` asks for the run that is stored."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from jb_agents.training.learner import (
    Learner,
    class_name,
    defined_learner,
    file_name,
    name_of_learner,
)
from jb_agents.training.recipe import change_recipe, load_recipe
from jb_agents.training.run import Run
from jb_agents.training.settings import FastRecipe, Recipe
from jb_env.core.settings import recorded
from jb_env.gamekit.registry import Entry
from jb_env.util import files
from jb_env.util.errors import UserError, brief

_FREE = ("steps", "shaping.num_threads")


class Request(NamedTuple):
    """What the user asked for. None, False and an empty table leave the choice to us."""

    entry: Entry
    options: dict[str, Any]  # portable
    fast: bool
    seed: int | None
    recipe: files.PathLike | None
    settings: Mapping[str, Any]  # with "steps", if they were given
    learner: type[Learner] | None

    def new_recipe(self) -> Recipe:
        return load_recipe(
            self.entry,
            self.recipe,
            self.settings,
            fast=self.fast,
            options=self.options,
            defaults=self.learner.defaults if self.learner else None,
        )

    def differences(self, run: Run) -> list[str]:
        """Each thing in which the run is not what was asked for, in words."""
        name = self.learner and class_name(name_of_learner(self.learner))
        if (name and name != class_name(run.learner or "")) or (
            self.fast and not isinstance(run.recipe, FastRecipe)
        ):
            return [f"its learner is {run.learner or run.recipe.algorithm}"]
        found = (
            [] if self.seed in (None, run.seed) else [f"its seed is {run.seed}, not {self.seed}"]
        )
        found += [
            "its levels are others" if key == "level" else _differs(key, run.options, value)
            for key, value in self.options.items()
            if not run.has({key: value})
        ]
        wanted = self.new_recipe() if self.recipe else change_recipe(run.recipe, self.settings)
        own, asked = _flat(run.recipe), _flat(wanted)
        own |= {f"env.{key}": run.options.get(key) for key in wanted.env}
        return found + [
            _differs(key, own, asked.get(key))
            for key in own | asked
            if own.get(key) != asked.get(key) and not self._is_free(key, run, own)
        ]

    def _is_free(self, key: str, run: Run, own: Mapping[str, Any]) -> bool:
        table, _, option = key.partition(".")
        if table == "env":  # The user's options had the last word, and levels are spelled out.
            return option in self.options or option == "level" or option not in run.options
        return key in _FREE or (table == "shaping" and key not in own and option in run.options)

    def matches(self, run: Run) -> bool:
        try:
            return not self.differences(run)
        except UserError:  # The settings are those of another learner.
            return False

    def resumed(self, run: Run) -> tuple[Recipe, type[Learner] | None]:
        """The run's recipe with the steps asked for, and the class of a user's learner."""
        kind = self.learner or defined_learner(run)
        if run.learner and not kind:
            name = class_name(run.learner)
            raise UserError(
                f"{run.folder} was trained by your learner {name}; resume it with "
                f"--learner {file_name(run.learner)}:{name}, or with learner={name} in Python"
            )
        if differences := self._replace(learner=kind).differences(run):
            raise UserError(
                f"{run.folder} is not this training: {'; '.join(differences)}. A resumed run keeps "
                f"its learner, seed, recipe and options; change only steps"
            )
        steps = {key: value for key, value in self.settings.items() if key == "steps"}
        recipe, reached = change_recipe(run.recipe, steps), run.progress["steps"]
        # A job that is queued again repeats its command, and may find its work done.
        is_repeated = recipe.steps == run.recipe.steps and (
            self.fast or self.recipe or self.settings or self.learner or self.seed is not None
        )
        if reached >= recipe.steps and not is_repeated:
            raise UserError(f"{run.folder} has {reached:,} steps; ask for more")
        return recipe, kind


def _differs(key: str, own: Mapping[str, Any], asked: Any) -> str:
    return f"its {key} is {brief(own[key]) if key in own else 'not set'}, not {brief(asked)}"


def _flat(recipe: Recipe) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in recorded(msgspec.to_builtins(recipe)).items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": each for inner, each in value.items()}
        if key == "level_replay":
            flat[key] = "off" if value is None else "on"
        elif not isinstance(value, dict):
            flat[key] = value
    return flat
