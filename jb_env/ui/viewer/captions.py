"""What the viewer says about where an agent plays, and about what its values mean."""

from pathlib import Path

from jb_agents.learners import BUILT_IN
from jb_agents.policies.loading import AgentLike, _shipped_weights, run_behind
from jb_agents.recipes.loading import load_recipe
from jb_agents.runs.stored import Recipe
from jb_env.core.view import EnvView

_LIBRARY_GAMMA = 0.99  # the default of both Stable-Baselines3 and RLlib
_UNKNOWN = "The agent's own estimate. Its discount and its rewards in training are not recorded."


def place_of(view: EnvView) -> str:
    """The name of a user's level, or else the id."""
    if not view.has_users_level:
        return view.entry.env_id
    levels = view.game.levels
    return Path(levels[0].name).name if len(levels) == 1 else f"{len(levels):,} levels"


def value_note(agent: AgentLike, view: EnvView) -> str:
    """A value is a discounted sum of the rewards in training, which may not be this env's."""
    if (recipe := _recipe_of(agent, view)) is None:
        return _UNKNOWN
    shaping = [f"{name}={value}" for name, value in recipe.shaping.items() if name != "num_threads"]
    gamma = recipe.settings.get("gamma", _LIBRARY_GAMMA if recipe.learner in BUILT_IN else None)
    if not isinstance(gamma, int | float):
        return _UNKNOWN
    if recipe.learner == "fast" and recipe.settings.get("caution"):
        shaping.append("the learner's prize for a win and cost of a failure")
    if run := run_behind(agent):
        shaping += run.wrappers
    return f"Discount {gamma:g}. Shaping in training: {', '.join(shaping) or 'none'}."


def _recipe_of(agent: AgentLike, view: EnvView) -> Recipe | None:
    if agent == "ppo":  # A shipped policy comes from the recipe of its id.
        if view.options["obs_type"] == "pixels":
            return load_recipe(view.entry.root, options={"obs_type": "pixels"})
        return load_recipe(_shipped_weights(view).stem)
    return run.recipe if (run := run_behind(agent)) else None
