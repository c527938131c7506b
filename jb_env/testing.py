"""`check_game`: the contracts that every game must keep, as one call for a test of your own."""

import itertools
import math
import pickle
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.spaces import flatdim

from jb_env.core.engine import Engine
from jb_env.core.make import make, make_vec, portable
from jb_env.core.playing.rollout import Rollout
from jb_env.core.view import EnvView, view_of
from jb_env.gamekit.game import Game
from jb_env.gamekit.state import Outcome
from jb_env.kernels.checked import uncompiled
from jb_env.kernels.rng import stream_for
from jb_env.kernels.types import Array, PackedLevel, State
from jb_env.recording.replay import Replay, begin_replay
from jb_env.util.errors import FormatError, GameError, UnsupportedError
from jb_env.util.options import int_range

__all__ = ["check_game"]

_ENVS, _LONGEST_EPISODE, _NUMBERS_AT_ONCE = 4, 20_000, 50_000


def check_game(id: str, steps: int = 200, **options: Any) -> None:
    """Play a game at random, and raise an AssertionError that names the first contract it breaks.

    The kernels must also run as plain Python. The game must keep its states and observations
    within their bounds, pass Gymnasium's checker, end its episodes, play alike in a vector env,
    and give snapshots, replays and frames that work. One check follows the episodes that earn the
    most, so it also reaches states that random play seldom does.

    Args:
        id: A registered env id.
        steps: How many steps each check plays.
        **options: Env options to check the game under.

    Example:
        >>> jb_env.testing.check_game("JB-Ice-v0")
    """
    steps = int_range(2, 10**7).check("steps", steps)
    env_id, options = portable(id, options)
    own = {name: value for name, value in options.items() if name != "max_episode_steps"}
    _check_as_python(Engine(env_id, own), steps)
    try:
        for check in (_check_far, _check_vector, _check_snapshots, _check_frames, _check_ending):
            check(env_id, options, steps)
    except GameError as error:
        raise AssertionError(str(error)) from None
    from gymnasium.utils.env_checker import check_env

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It has advice on style, which is no contract of ours.
        check_env(make(env_id, **options).unwrapped, skip_render_check=True)


def _require(holds: Any, message: str) -> None:
    if not holds:
        raise AssertionError(message)


def _any_allowed(masks: Array, rng: np.random.Generator) -> Array:
    return np.asarray((masks + rng.random(masks.shape)).argmax(axis=-1))


def _check_as_python(engine: Engine, steps: int) -> None:
    game, config, rng = engine.game, engine.configs[0], np.random.default_rng(0)
    plain = {role: uncompiled(each) for role, each in game.kernels._asdict().items() if each}
    level = (game.levels or [engine.sampler.generate(0.5)])[0].packed[0]

    def call(role: str, *arguments: Any) -> Any:
        try:
            with np.errstate(all="ignore"):
                return plain[role](s, level, config, *arguments)
        except (ArithmeticError, LookupError, ValueError, NameError, TypeError) as error:
            raise AssertionError(f"the kernel {role} fails when run as Python: {error}") from error
        except AttributeError as error:
            is_field = isinstance(error.obj, np.void)
            hint = f'; write ["{error.name}"], and not .{error.name}' if is_field else ""
            raise AssertionError(f"the kernel {role} fails: {error}{hint}") from error

    s: Any = None
    for seed in range(steps):
        if s is None or s["outcome"] != Outcome.PLAYING:
            s = np.zeros(1, game.layout.dtype)[0]
            s["rng"] = stream_for(seed)
            call("begin")
        stored = s.tobytes()
        out = np.full(sum(math.prod(part.shape) for part in game.parts), np.nan, np.float32)
        call("observe", out)
        _check_observation(game, out)
        call("report", engine.results[0])
        mask = np.full(engine.num_actions, "mask" not in plain)
        if "mask" in plain:
            call("mask", mask)
        _require(mask.any(), "the mask allows no action, although the episode goes on")
        _require(s.tobytes() == stored, "observe, report or mask changes the state")
        # An agent may also choose an action that is masked.
        action = rng.integers(len(mask)) if seed % 10 == 9 else _any_allowed(mask, rng)
        rewards = [call("act", int(action))]
        for _ in range(config["frame_skip"] * ("tick" in plain)):
            rewards += [call("tick")] if s["outcome"] == Outcome.PLAYING else []
        _require(
            all(each is not None and math.isfinite(each) for each in rewards),
            "act and tick must return a finite reward on every path",
        )
        _check_state(game, s, level)


def _check_observation(game: Game, flat: Array) -> None:
    start = 0
    for part in game.parts:
        values = flat[start : (start := start + math.prod(part.shape))].reshape(part.shape)
        _require(not np.isnan(values).any(), f"observe does not write all of the part {part.name}")
        _require(
            ((values >= np.float32(part.low)) & (values <= np.float32(part.high))).all(),  # type: ignore[arg-type]
            f"the part {part.name} reaches from {values.min():g} to {values.max():g}, "
            f"which is beyond its bounds",
        )


def _check_state(game: Game, state: State, level: PackedLevel) -> None:
    try:
        game.layout.from_json(game.layout.to_json(state))
        game.check_state(state, level)
    except FormatError as error:
        raise AssertionError(f"play reaches a state that is refused: {error}") from None


def _random_steps(rollout: Rollout, view: EnvView) -> Iterator[Array]:
    """Play at random, and give each step's actions."""
    rng = np.random.default_rng(0)
    while rollout.playing.any():
        actions = _any_allowed(view.masks(), rng)
        rollout.step(actions.item() if rollout.batch.is_single else actions)
        yield actions


def _check_far(env_id: str, options: dict[str, Any], steps: int) -> None:
    """Play many envs at random. In half of them, the best episodes keep replacing the others."""
    size = flatdim(make(env_id, **options).observation_space)
    envs = make_vec(env_id, 16 * min(_NUMBERS_AT_ONCE // (16 * size) + 1, 32), **options)
    view, rng = view_of(envs), np.random.default_rng(0)
    envs.reset(seed=4)
    for step in range(5 * steps):
        obs, _, terminated, truncated, _ = envs.step(_any_allowed(view.masks(), rng))
        states = view.states()
        _require(obs in envs.observation_space, "an observation is beyond the bounds of its part")
        for field in view.game.layout.own_fields:
            values = states[field.name].reshape(len(states), -1)
            for env in np.flatnonzero(
                ~((values >= field.low) & (values <= field.high)).all(1)
            ).tolist():
                _check_state(view.game, view.state(env), view.level(env))
        if step % 2:
            earned = np.where(terminated | truncated, -np.inf, view.true_returns())[
                : len(states) // 2
            ]
            best = np.lexsort((rng.random(len(earned)), earned))[-len(earned) // 8 :]
            envs.copy_states(best.repeat(8), range(len(earned)))


def _check_vector(env_id: str, options: dict[str, Any], steps: int) -> None:
    own, other = (
        make_vec(env_id, _ENVS, vectorization_mode=mode, **options)
        for mode in ("vector_entry_point", "sync")
    )
    view, rollouts, rng = (
        view_of(own),
        (Rollout(own, 0), Rollout(other, 0)),
        np.random.default_rng(0),
    )
    for _ in range(steps):
        actions = _any_allowed(view.masks(), rng)
        one, two = (rollout.step(actions)[:4] for rollout in rollouts)
        _require(
            _same(one, two),
            "one seed gives two different episodes; draw random numbers with below(s, n) or "
            "uniform(s) only, and keep all that changes in the state",
        )
        for env in range(_ENVS):
            _check_state(view.game, view.state(env), view.level(env))
        _require(rollouts[0].obs in own.observation_space, "an observation is beyond its bounds")


def _same(one: Any, other: Any) -> bool:
    from gymnasium.utils.env_checker import data_equivalence

    return data_equivalence(one, other, exact=True)


def _check_snapshots(env_id: str, options: dict[str, Any], steps: int) -> None:
    env, other = (make(env_id, **options).unwrapped for _ in range(2))
    rollout, view = Rollout(env, 1), view_of(env)
    replay = begin_replay(view, 1)
    for actions in itertools.islice(_random_steps(rollout, view), steps):
        replay.actions.append(actions.item())
    restored = other.set_state(pickle.loads(pickle.dumps(env.get_state())))
    _require(_same(restored, rollout.obs), "a snapshot gives another observation than its env")
    replay = Replay.from_json(replay.to_json())
    again = Rollout(replay.make_env(), replay.seed, [replay.reset_options])
    played = sum(1 for _ in again.replay(replay.actions))
    _require(
        (played, again.returns[0]) == (rollout.steps, rollout.returns[0]),
        "a replay does not play as its episode did",
    )


def _check_frames(env_id: str, options: dict[str, Any], steps: int) -> None:
    env = make(env_id, **options)
    rollout, view = Rollout(env, 2), view_of(env)
    try:
        expert = view.expert()
    except UnsupportedError:
        expert = None
    for _ in itertools.islice(_random_steps(rollout, view), min(steps, 20)):
        _require(isinstance(view.text(), str) and view.text(), "as_text must return some text")
        if expert and rollout.playing[0]:
            _require(view.masks()[0, expert()[0]], "the expert chooses an action that is masked")
    if view.game.kernels.draw:
        draw, size = view.game.draw_kernel(), view.game.frame_size
        canvases = [np.full(size, fill, np.uint32) for fill in (0, 0x123456)]
        for canvas in canvases:
            draw(view.state(), view.level(), view.config, view.game.art(*size), canvas)
        _require(
            np.array_equal(canvases[0], canvases[1]),
            "draw does not paint every pixel of its canvas",
        )


def _check_ending(env_id: str, options: dict[str, Any], steps: int) -> None:
    envs = make_vec(env_id, _ENVS, **options)
    rollout = Rollout(envs, 3)
    rollout.cap = None  # It would end the episodes that the game does not.
    sum(1 for _ in itertools.islice(_random_steps(rollout, view_of(envs)), _LONGEST_EPISODE))
    _require(
        not rollout.playing.any() or (envs.spec and envs.spec.max_episode_steps),
        f"random play has not ended an episode after {_LONGEST_EPISODE:,} steps; "
        f"set the state's outcome, or register the game with max_episode_steps",
    )
