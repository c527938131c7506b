"""The checks of how a user has defined her game. Each mistake gets one line with its fix."""

import inspect
import numbers
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from jb_env.gamekit.game import Game, Kernels, Part
from jb_env.gamekit.state import Layout, is_number_type, is_shape
from jb_env.gamekit.stepping import make_config
from jb_env.kernels.jit import is_compiled
from jb_env.util.errors import UserError, brief
from jb_env.util.options import Option, Values

_MORE_ARGUMENTS = {
    "act": ["action"],
    "observe": ["out"],
    "report": ["info"],
    "draw": ["art", "canvas"],
    "mask": ["out"],
}
_ENGINES_INFO = (
    "reward", "terminated", "truncated", "is_success", "executed_action", "level_seed",
    "difficulty", "level_index", "action_mask", "episode", "final_obs", "final_info",
)  # fmt: skip


def _require(holds: Any, game: type[Game] | Game, problem: str) -> None:
    if not holds:
        raise UserError(f"{game.title}{problem}")


def _require_tuple(game: type[Game] | Game, name: str, kind: type, example: str) -> None:
    value = getattr(game, name)
    _require(
        isinstance(value, Sequence)
        and not isinstance(value, str)
        and all(isinstance(each, kind) for each in value),
        game,
        f"'s {name} must be a tuple such as ({example},), with a comma after each item, "
        f"not {brief(value)}",
    )


def require_new_names(
    game: type[Game] | Game, what: str, names: Iterable[Any], taken: Collection[str] = ()
) -> None:
    seen = set()
    for name in names:
        _require(isinstance(name, str) and name, game, f"'s {what} need names, not {brief(name)}")
        _require(name not in taken, game, f"'s {what} use the engine's name {name!r}; rename it")
        _require(name not in seen, game, f"'s {what} have the name {name!r} twice; rename one")
        seen.add(name)


def check_class(game: type[Game]) -> None:
    name = getattr(game, "name", None)
    is_named = isinstance(name, str) and re.fullmatch("[a-z][a-z0-9_]*", name)
    _require(is_named, game, ' needs a name in lower case, such as name = "my_game"')
    for attribute, kind in (("layout", Layout), ("kernels", Kernels)):
        is_there = isinstance(getattr(game, attribute, None), kind)
        _require(is_there, game, f" needs {attribute} = {kind.__name__}(...)")
    _check_kernels(game)
    _check_options(game)
    _require(
        isinstance(game.info, Mapping)
        and all(kind in (int, float, bool, np.int64, np.float64) for kind in game.info.values()),
        game,
        f"'s info must be a dict whose values are int, float or bool, not {brief(game.info)}",
    )
    require_new_names(game, "info keys", game.info, _ENGINES_INFO)
    has_report = game.kernels.report is not Kernels._field_defaults["report"]
    _require(has_report or not game.info, game, " has info keys, so it needs a report kernel")


def _check_kernels(game: type[Game]) -> None:
    for role, function in game.kernels._asdict().items():
        if function is None and role in ("draw", "tick", "mask"):
            continue
        is_kernel = callable(function) and is_compiled(function)
        _require(is_kernel, game, f"'s {role} is not a kernel; put @kernel above it")
    rate = game.ticks_per_second
    _require(
        isinstance(rate, numbers.Real) and rate > 0 if game.kernels.tick else not rate,
        game,
        " needs both a tick kernel and a positive ticks_per_second, or neither",
    )
    for role, function in game.kernels._asdict().items():
        arguments = ["s", "level", "config", *_MORE_ARGUMENTS.get(role, ())]
        try:
            function and inspect.signature(function).bind(*arguments)
        except TypeError:
            raise UserError(
                f"{game.title}'s {role} kernel must take ({', '.join(arguments)}), which "
                f"{function.__name__} does not; give optional kernels by name, as in draw=draw"
            ) from None


def _check_options(game: type[Game]) -> None:
    _require_tuple(game, "options", Option, "Option(...)")
    for option in game.options:
        problem = f"'s option {option.name} needs values from real(...) or int_range(...)"
        _require(isinstance(option.values, Values), game, problem)
        if option.default is not None:
            option.values.check(f"the default of {game.title}'s {option.name}", option.default)
    _require_tuple(game, "interface_options", str, '"sight"')
    names = [option.name for option in game.options]
    for name in (*game.interface_options, *filter(None, (f.option for f in game.layout.fields))):
        _require(name in names, game, f" refers to an option {name!r}, which is not in its options")
    _require_tuple(game, "config_fields", tuple | list, '("speed", "f8")')  # type: ignore[arg-type]
    for pair in game.config_fields:
        problem = f"'s config_fields must be pairs of a name and a number type, not {brief(pair)}"
        _require(len(pair) >= 2 and is_number_type(pair[1]), game, problem)
    engines = make_config((), {}).dtype.names or ()
    require_new_names(game, "config_fields", [pair[0] for pair in game.config_fields], engines)


def check_instance(game: Game) -> None:
    """What may depend on the env's options."""
    _require(getattr(game, "parts", None), game, " needs parts, a tuple with at least one Part")
    _require_tuple(game, "parts", Part, "Part(...)")
    require_new_names(game, "parts", [part.name for part in game.parts])
    for part in game.parts:
        _check_part(game, part)
    has_actions = getattr(game, "action_names", None)
    _require(has_actions, game, " needs action_names, with a name for each action")
    _require_tuple(game, "action_names", str, '"jump"')
    _require(
        is_shape(game.frame_size) and len(game.frame_size) == 2,
        game,
        f"'s frame_size must be (height, width), not {brief(game.frame_size)}",
    )
    _check_config(game)


def _check_part(game: Game, part: Part) -> None:
    _require(
        is_shape(part.shape),
        game,
        f"'s part {part.name} needs a shape such as (5,) or (3, 4), not {brief(part.shape)}",
    )
    try:
        low, high = (np.broadcast_to(bound, part.shape) for bound in (part.low, part.high))
        are_valid = bool((low.astype(float) <= high.astype(float)).all())
    except (TypeError, ValueError):
        are_valid = False
    _require(
        are_valid,
        game,
        f"'s part {part.name} needs a low and then a high, as numbers or arrays of its shape",
    )


def _check_config(game: Game) -> None:
    """A kernel would silently read 0, or a rounded number."""
    values, kinds = game.config(), {pair[0]: pair[1] for pair in game.config_fields}
    allowed = {option.name: option.values for option in game.options}
    for name in values.keys() - kinds.keys():
        raise UserError(f"{game.title}'s config() gives {name!r}; add it to its config_fields")
    for name, kind in kinds.items():
        problem = f"'s config_fields has {name!r}, but no option has that name; use the same name"
        _require(name in values, game, problem)
        value, is_float = values[name], np.dtype(kind).kind == "f"
        try:
            stored = np.array(value, kind)
            fits = np.allclose(stored, value, atol=0) if is_float else np.all(stored == value)
        except (TypeError, ValueError, OverflowError):
            fits = False
        is_real = name in allowed and value == game.settings[name] and allowed[name].is_real
        _require(
            fits and (is_float or not is_real),
            game,
            f"'s config_fields declares {name} as {kind!r}, which cannot hold "
            f'{"fractions" if fits else brief(value)}; use "f8" for a float and "i8" for an '
            f"integer",
        )
