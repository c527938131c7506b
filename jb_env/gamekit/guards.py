"""What surrounds the kernels of a user's game: each result is checked before anything uses it."""

import math
import numbers
import types
from typing import Any

import numba
import numpy as np
from numba import literal_unroll
from numba.extending import overload

from jb_env.gamekit.game import Game
from jb_env.gamekit.state import Outcome
from jb_env.kernels.checked import checked
from jb_env.kernels.intrinsics import BLOCK, is_finite_block
from jb_env.kernels.jit import inline_kernel, placeholder
from jb_env.kernels.private_api import known_options
from jb_env.kernels.types import Array, Config, Kernel, PackedLevel, State
from jb_env.util.errors import GameError

_UNPAINTED = 0xDEADBEEF  # Colours have only three bytes.

# `_guard` gives each guard its own values of these.
users_kernel = placeholder
SIZE = 0
FLOATS = ("steps",)  # and the state's fields of one float; Numba cannot unroll an empty tuple
BAD_RESULT = BAD_OUTCOME = ""


def kernels_of(game: Game, *roles: str) -> dict[str, Kernel]:
    """Those of these kernels that a game has, as the engine is to call them.

    Beside its `Kernels`, each game has `check_grid`, which looks at what `observe` wrote.
    """
    kernels = game.kernels._asdict() | {"check_grid": _trust_grid}
    if "draw" in roles:
        kernels["draw"] = game.draw_kernel()
    chosen = {role: kernels[role] for role in roles if kernels.get(role)}
    if game.is_built_in():
        return chosen
    return {role: _guard(role, function, game) for role, function in chosen.items()}


def _guard(role: str, function: Kernel, game: Game) -> Kernel:
    guards = dict(_GUARDS)
    if game.kernels.observe.__module__.startswith("jb_env.games."):
        # A look at every grid would slow a subclass of JumpyBall by an eighth.
        guards["observe"] = _observe_inherited, guards.pop("check_grid")[1]
    if role not in guards:
        return checked(function)
    guard, fault = guards[role]
    name = f"{game.title}'s kernel {'observe' if role == 'check_grid' else role}"
    size = sum(math.prod(part.shape) for part in game.parts)
    floats = (
        f.name for f in game.layout.own_fields if np.dtype(f.dtype).kind == "f" and not f.shape
    )
    values = {
        "users_kernel": function,
        "SIZE": size,
        "FLOATS": (*FLOATS, *floats),
        "BAD_RESULT": f"{name} {fault.format(size=size)}",
        "BAD_OUTCOME": f"{name} sets an outcome that does not exist; use Outcome.CLEARED or "
        f"Outcome.LOST",
    }
    own = types.FunctionType(guard.__code__, globals() | values)
    vars(own)["has_distinct_arguments"] = True  # What the compiler gains pays for the checks.
    return checked(inline_kernel(own))


@inline_kernel
def _trust_grid(grid: Array) -> None:
    pass


def _begin(s: State, level: PackedLevel, config: Config) -> None:
    users_kernel(s, level, config)
    if s["outcome"] != Outcome.PLAYING:
        raise GameError(BAD_RESULT)


def _play(s: State, *others: Any) -> float:
    reward = _as_reward(users_kernel(s, *others))
    if not math.isfinite(reward):
        raise GameError(BAD_RESULT)
    if not 0 <= s["outcome"] <= Outcome.LOST.value:
        raise GameError(BAD_OUTCOME)
    return reward


def _as_reward(result: Any) -> float:
    """NaN for what is no number."""
    return float(result) if isinstance(result, numbers.Real | np.bool_) else math.nan


@overload(_as_reward, jit_options=known_options(forceinline=True), strict=False)  # type: ignore[untyped-decorator]
def _compiled_as_reward(result: Any) -> Any:
    kind = result.type if isinstance(result, numba.types.Optional) else result
    if isinstance(kind, numba.types.Integer | numba.types.Float | numba.types.Boolean):
        return lambda result: math.nan if result is None else float(result + 0.0)
    return lambda result: math.nan


def _observe(s: State, level: PackedLevel, config: Config, out: Array) -> None:
    if len(out) != SIZE:  # Once it knows the size, the compiler can drop many checks of indices.
        raise GameError(BAD_RESULT)
    for at in range(SIZE):
        out[at] = np.nan
    users_kernel(s, level, config, out)


def _observe_inherited(s: State, level: PackedLevel, config: Config, out: Array) -> None:
    """Our kernels write as many numbers at each step, and finite ones if the state's are modest."""
    if len(out) != SIZE:
        raise GameError(BAD_RESULT)
    total = 0.0
    for name in literal_unroll(FLOATS):
        total += abs(s[name])
    doubtful = 0 if s["steps"] and total < 1e9 else SIZE
    for at in range(doubtful):
        out[at] = np.nan
    users_kernel(s, level, config, out)
    is_finite = True
    for at in range(doubtful):
        is_finite &= math.isfinite(out[at])
    if not is_finite:
        raise GameError(BAD_RESULT)


def _check_grid(grid: Array) -> None:
    is_finite = True
    if SIZE < BLOCK:
        for at in range(SIZE):
            is_finite &= math.isfinite(grid[at])
    else:
        for at in range(0, SIZE, BLOCK):
            is_finite &= is_finite_block(grid, min(at, SIZE - BLOCK))
    if not is_finite:
        raise GameError(BAD_RESULT)


def _mask(s: State, level: PackedLevel, config: Config, out: Array) -> None:
    users_kernel(s, level, config, out)
    for action in range(len(out)):
        if out[action] or s["outcome"] != Outcome.PLAYING:
            return
    raise GameError(BAD_RESULT)


def _draw(s: State, level: PackedLevel, config: Config, art: Any, canvas: Array) -> None:
    """Two more passes over the pixels are slow, so only an episode's first frame gets them."""
    pixels = canvas.reshape(-1)[: canvas.size * (s["steps"] == 0)]
    for at in range(len(pixels)):
        pixels[at] = _UNPAINTED
    users_kernel(s, level, config, art, canvas)
    has_gap = False
    for at in range(len(pixels)):
        has_gap |= pixels[at] == _UNPAINTED
    if has_gap:
        raise GameError(BAD_RESULT)


_REWARD = "returns NaN, an infinity or no number; it must return a finite reward on every path"
_GUARDS: dict[str, tuple[Kernel, str]] = {
    "begin": (_begin, "sets the outcome, but an episode cannot end before its first step"),
    "act": (_play, _REWARD),
    "tick": (_play, _REWARD),
    "observe": (_observe, ""),
    "check_grid": (
        _check_grid,
        "leaves a number of `out` unwritten, or writes NaN or an infinity; it must write all "
        "{size} numbers of the game's parts",
    ),
    "mask": (_mask, "allows no action, although the episode goes on"),
    "draw": (_draw, "does not paint every pixel of its canvas; paint a background first"),
}
