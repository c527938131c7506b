"""`register`: env ids of the user's own, for a variant or for a whole game."""

import contextlib
import math
import multiprocessing
from typing import Any

import cloudpickle
import gymnasium
from gymnasium.envs.registration import parse_env_id

from jb_env.core.engine import Engine
from jb_env.core.make import NOT_OPTIONS, env_arguments
from jb_env.core.settings import recorded, step_limit
from jb_env.gamekit.definition import check_class, require_new_names
from jb_env.gamekit.game import Game
from jb_env.gamekit.registry import ENTRIES, Entry, add, find
from jb_env.util.errors import UserError, brief
from jb_env.util.options import real

_OURS = frozenset(ENTRIES)


def register(
    id: str,
    *,
    base: str | None = None,
    game: type[Game] | None = None,
    reward_threshold: float | None = None,
    **options: Any,
) -> None:
    """Add an env id, which then works wherever the built-in ids do.

    Args:
        id: The new id, such as "Moon-v0". Registering it again replaces it.
        base: An id to start from. The new one has its levels, its options and its time limit.
        game: A subclass of `jb_env.gamekit.Game`. With `base`, it takes the place of that id's
            game, and must be a subclass of it.
        reward_threshold: The mean return that counts as solved, which some libraries read from the
            env's spec. None keeps that of `base`.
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
    if reward_threshold is not None:
        threshold = real(-math.inf, math.inf).check("reward_threshold", reward_threshold)
        entry = entry._replace(reward_threshold=threshold)
    step_limit(entry.max_episode_steps)
    add(entry)
    # Multiprocessing copies this private table into each process that it spawns.
    vars(multiprocessing.current_process()).get("_config", {})["jb_env_ids"] = _UsersIds()


class _UsersIds:
    """Unpickling it registers the ids that the user had registered when it was pickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        packed = []
        for entry in (each for each in ENTRIES.values() if each.env_id not in _OURS):
            with contextlib.suppress(Exception):  # The child may have no use for the id.
                packed.append(cloudpickle.dumps(entry))
        return _register_packed, (packed,)


def _register_packed(packed: list[bytes]) -> _UsersIds:
    for each in packed:
        with contextlib.suppress(Exception):
            add(cloudpickle.loads(each))
    return _UsersIds()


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
    check_class(game)
    summary = (game.__doc__ or game.title).strip().partition("\n")[0].rstrip(".")
    if base is None:
        entry = Entry(env_id, game, summary, generated=game.can_generate_in_step())
    elif issubclass(game, (start := find(base)).game):
        entry = start._replace(env_id=env_id, game_path=game, summary=summary, base=None)
        entry = entry._replace(ancestors=(start.env_id, *start.ancestors))
    else:
        raise UserError(f"{game.__name__} is not a subclass of {base}'s game; leave out base")
    names = [option.name for option in entry.options]  # The game's own come last.
    engines = (*names[: len(names) - len(game.options)], *NOT_OPTIONS)
    require_new_names(game, "options", [option.name for option in game.options], engines)
    return entry
