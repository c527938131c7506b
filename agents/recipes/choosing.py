"""The one rule that picks a recipe."""

import functools
from pathlib import Path

from jb_env.gamekit.registry import Entry


@functools.cache
def shipped_recipes() -> dict[str, Path]:
    folder = Path(__file__).parent
    paths = sorted(folder.rglob("*.toml"))
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}


def default_recipe(entry: Entry, learner: str, obs_type: str) -> str | None:
    """The id's recipe, else its base id's, else its game's, else the learner's default.

    DQN and RLlib have one recipe each, and a user's learner has none.
    """
    folder = {"fast": "fast/pixels/" if obs_type == "pixels" else "fast/", "sb3": ""}.get(learner)
    stems = (entry.env_id, *entry.ancestors, entry.game.name, "default")
    names = [learner] if folder is None else [folder + stem for stem in stems]
    return next(filter(shipped_recipes().get, names), None)
