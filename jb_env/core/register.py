"""`register`: env ids of the user's own, for a variant or for a whole game."""

import re
from typing import Any

import gymnasium
from gymnasium.envs.registration import parse_env_id

from jb_env.core.engine import Engine
from jb_env.core.make import env_arguments
from jb_env.core.settings import recorded, step_limit
from jb_env.gamekit.game import Game, Kernels, Part
from jb_env.gamekit.level import NoLevel
from jb_env.gamekit.registry import ENTRIES, Entry, add, find
from jb_env.gamekit.state import Layout
from jb_env.kernels.jit import is_compiled
from jb_env.util.errors import UserError, brief

_OURS = frozenset(ENTRIES)


def register(
    id: str, *, base: str | None = None, game: type[Game] | None = None, **options: Any
) -> None:
    """Add an env id, which then works wherever the built-in ids do.

    Args:
        id: The new id, such as "Moon-v0". Registering it again replaces it.
        base: An id to start from. The new one has its levels, its options and its time limit.
        game: A subclass of `jb_env.gamekit.Game`. With `base`, it takes the place of that id's
            game, and must be a subclass of it.
        **options: New defaults for the env's options, and `max_episode_steps`.

    Example:
        >>> jb_env.register("Moon-v0", base="JB-Random-v0", gravity=0.4, lives=1)
        >>> env = jb_env.make("Moon-v0")
    """
    _check_id(id)
    if base is None and game is None:
        raise UserError(f"say what {id} is: give base (an env id), game (a class), or both")
    start = find(base) if game is None else _entry_of_game(id, game, base)
    plain = env_arguments(start, options)
    own = {name: value for name, value in plain.items() if name != "max_episode_steps"}
    settings = Engine(start, own).settings  # Mistakes are reported now, not at the first use.
    if own.get("level") is not None:  # The id keeps working if the file or the folder changes.
        plain |= recorded({"level": settings.game.levels})
    entry = start.variant(id, plain)
    if game is not None:
        entry = entry._replace(summary=start.summary, base=None)
    step_limit(entry.max_episode_steps)
    add(entry)


def _check_id(env_id: Any) -> None:
    try:
        is_valid = ":" not in env_id and "/" not in env_id and parse_env_id(env_id)[2] is not None
    except (TypeError, gymnasium.error.Error):
        is_valid = False
    if not is_valid:
        raise UserError(f"an env id is a name and a version, such as Moon-v0, not {brief(env_id)}")
    if env_id in _OURS or (env_id in gymnasium.registry and env_id not in ENTRIES):
        raise UserError(f"the id {env_id} is taken; choose another")


def _entry_of_game(env_id: str, game: type[Game], base: str | None) -> Entry:
    if not (isinstance(game, type) and issubclass(game, Game)):
        raise UserError(f"game must be a subclass of jb_env.gamekit.Game, not {brief(game)}")
    _check_class(game)
    summary = (game.__doc__ or game.title).strip().partition("\n")[0].rstrip(".")
    if base is None:
        entry = Entry(env_id, game, summary, generated=game.can_generate_in_step())
    elif issubclass(game, (start := find(base)).game):
        entry = start._replace(env_id=env_id, game_path=game, summary=summary, base=None)
        entry = entry._replace(ancestors=(start.env_id, *start.ancestors))
    else:
        raise UserError(f"{game.__name__} is not a subclass of {base}'s game; leave out base")
    if game.level_type is NoLevel:
        _check_instance(game({each.name: each.default for each in entry.options}, []))
    return entry


def _check_class(game: type[Game]) -> None:
    name = getattr(game, "name", None)
    if not (isinstance(name, str) and re.fullmatch("[a-z][a-z0-9_]*", name)):
        raise UserError(f'{game.__name__} needs a name in lower case, such as name = "my_game"')
    for attribute, kind in (("layout", Layout), ("kernels", Kernels)):
        if not isinstance(getattr(game, attribute, None), kind):
            raise UserError(f"{game.__name__} needs {attribute} = {kind.__name__}(...)")
    for role, function in game.kernels._asdict().items():
        if function is not None and not is_compiled(function):
            raise UserError(f"{game.__name__}'s {role} is a plain function; put @kernel above it")
    if bool(game.kernels.tick) != bool(game.ticks_per_second):
        raise UserError(
            f"{game.__name__} needs both a tick kernel and ticks_per_second, or neither"
        )


def _check_instance(game: Game) -> None:
    parts = getattr(game, "parts", None)
    if not (parts and all(isinstance(part, Part) for part in parts)):
        raise UserError(f"{game.title} needs parts, a tuple with at least one Part")
    if not getattr(game, "action_names", None):
        raise UserError(f"{game.title} needs action_names, with a name for each action")
