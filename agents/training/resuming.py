"""Whether a command with `resume` asks for the run that is stored."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jb_agents.learner import Learner, class_name, file_name
from jb_agents.learners import class_of, name_of
from jb_agents.learners.stored import class_for
from jb_agents.recipes.loading import change_recipe, load_recipe
from jb_agents.runs.run import Run
from jb_agents.runs.side_jobs import warn
from jb_agents.runs.stored import Origin, Recipe
from jb_env.gamekit.registry import Entry
from jb_env.util import files
from jb_env.util.errors import UserError, brief


class Request(NamedTuple):
    """What the user asked for. None and an empty table leave the choice to us."""

    entry: Entry
    options: dict[str, Any]  # portable
    learner: str | type[Learner] | None
    seed: int | None
    recipe: files.PathLike | None
    settings: Mapping[str, Any]  # with "steps", if they were given
    source: str | None = None  # to start from
    given: tuple[str, ...] = ()  # those of the options that are not just a variant's

    def inheriting(self, origin: Origin | None) -> "Request":
        """With the settings that a source decides, under the user's own."""
        return self._replace(settings={**origin.settings, **self.settings}) if origin else self

    def new_recipe(self) -> Recipe:
        return load_recipe(
            self.entry,
            self.recipe,
            self.settings,
            learner=self.learner,
            options=self.options,
            given=self.given,
        )

    def differences(self, run: Run) -> list[str]:
        """Each thing in which the run is not what was asked for, in words."""
        if self.learner and class_name(name_of(self.learner)) != class_name(run.learner):
            return [f"its learner is {run.learner}"]
        found = (
            [] if self.seed in (None, run.seed) else [f"its seed is {run.seed}, not {self.seed}"]
        )
        found += [
            "its levels are others" if key == "level" else _differs(key, run.options, value)
            for key, value in self.options.items()
            if not run.has({key: value})
        ]
        source = run.origin and run.origin.source
        if self.source and not (source and Path(source) == Path(self.source)):
            found.append(f"it started from {source or 'nothing'}, not from {self.source}")
        if not (self.recipe or self.settings.keys() - {"steps"}):
            return found
        kind = self._class_for(run)
        if self.recipe:
            is_own = class_name(run.learner) == kind.__name__
            own_request = self._replace(learner=kind) if is_own else self
            wanted = own_request.inheriting(run.origin).new_recipe()
        else:
            wanted = change_recipe(run.recipe, kind, self.settings)
        if class_name(wanted.learner) != class_name(run.learner):
            return [f"its learner is {run.learner}"]
        own, asked = change_recipe(run.recipe, kind, {}).by_name(), wanted.by_name()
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
        is_overruled = table == "shaping" and key not in own and option in run.options
        return key == "steps" or key in run.recipe.retired or is_overruled

    def matches(self, run: Run) -> bool:
        try:
            return not self.differences(run)
        except UserError:  # The settings are those of another learner.
            return False

    def _class_for(self, run: Run) -> type[Learner]:
        if kind := class_of(self.learner) if self.learner else class_for(run):
            return kind
        name = class_name(run.learner)
        raise UserError(
            f"{run.folder} was trained by your learner {name}; resume it with "
            f"--learner {file_name(run.learner)}:{name}, or with learner={name} in Python"
        )

    def resumed(self, run: Run) -> tuple[Recipe, type[Learner]]:
        """The run's recipe with the steps asked for, and its learner's class."""
        if differences := self.differences(run):
            raise UserError(
                f"{run.folder} is not this training: {'; '.join(differences)}. A resumed run keeps "
                f"its learner, seed, recipe and options; change only steps"
            )
        steps = {key: value for key, value in self.settings.items() if key == "steps"}
        kind, reached = self._class_for(run), run.progress["steps"]
        recipe = change_recipe(run.recipe, kind, steps)
        # A job that is queued again repeats its command, and may find its work done.
        is_repeated = recipe.steps == run.recipe.steps and (
            self.learner or self.recipe or self.settings or self.source or self.seed is not None
        )
        if reached >= recipe.steps and not is_repeated:
            raise UserError(f"{run.folder} has {reached:,} steps; ask for more")
        for name, value in recipe.retired.items():
            warn(
                f"{run.folder} began with {name}={brief(value)}. That setting no longer exists, "
                f"so the run goes on without it; CHANGELOG.md says what has taken its place"
            )
        return recipe, kind


def _differs(key: str, own: Mapping[str, Any], asked: Any) -> str:
    return f"its {key} is {brief(own[key]) if key in own else 'not set'}, not {brief(asked)}"
