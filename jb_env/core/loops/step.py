"""The loop that steps a batch of envs, and starts their episodes."""

from typing import Any

import numpy as np

from jb_env.core.level_bank import level_of, place
from jb_env.core.loops.draw_level import level_drawer
from jb_env.gamekit.game import Game
from jb_env.gamekit.guards import kernels_of
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.stepping import action_sticks, is_truncated, step_routine, tick_loop
from jb_env.kernels.jit import FixedSignatureKernel, inline_kernel, kernel, placeholder, specialize
from jb_env.kernels.rng import uniform
from jb_env.kernels.types import Array, Config, Kernel, Record, State

_RESULTS = {"reward": float, "terminated": bool, "truncated": bool}
_ENGINE_INFO = {"is_success": bool, "executed_action": int}

begin = step = play_ticks = next_stages = report = placeholder
draw_level = report_level = placeholder


def result_dtype(game: Game, *, generated: bool) -> np.dtype[Any]:
    """What a step gives beside the observation: the reward, the two flags, then the info."""
    of_level = {"level_seed": int, "difficulty": float} if generated else {}
    fields = {**_RESULTS, **game.info, **_ENGINE_INFO, **of_level, "level_index": int}
    return np.dtype(list(fields.items()), align=True)


def compile_advance(game: Game, *, generated: bool) -> FixedSignatureKernel:
    kernels = kernels_of(game, "begin", "act", "tick", "report")
    begin, tick = kernels["begin"], kernels.get("tick")
    next_stages: Kernel = _no_next_stage
    if game.levels_form_run:
        rules: dict[str, Kernel] = {"begin": begin, "play_ticks": tick_loop(tick)}
        next_stages = specialize(_next_stages, rules)
    callees: dict[str, Kernel] = {
        "begin": begin,
        "step": step_routine(kernels["act"], tick),
        "next_stages": next_stages,
        "report": kernels["report"],
        "draw_level": level_drawer(game, generated=generated),
        "report_level": _report_generated if generated else _report_pooled,
    }
    return FixedSignatureKernel(specialize(advance, callees))


@inline_kernel
def _report_pooled(s: State, info: Record) -> None:
    pass


@inline_kernel
def _report_generated(s: State, info: Record) -> None:
    info["level_seed"], info["difficulty"] = s["level_seed"], s["difficulty"]


def _next_stages(
    s: State, placement: Record, levels: Array, config: Config, ticks: int, reward: float
) -> float:
    """Go on from a cleared stage, and play the rest of the step's ticks on the next."""
    while s["outcome"] == Outcome.CLEARED and s["stage"] + 1 < placement["count"]:
        s["stage"] += 1
        s["outcome"] = Outcome.PLAYING
        begin(s, level_of(s, placement, levels), config)
        ticks, reward = play_ticks(s, level_of(s, placement, levels), config, ticks, reward)
    return reward


@inline_kernel
def _no_next_stage(
    s: State, placement: Record, levels: Array, config: Config, ticks: int, reward: float
) -> float:
    return reward


def advance(
    indices: Array,
    states: Array,
    placements: Array,
    levels: Array,
    configs: Array,
    restarts: Array,
    returns: Array,
    episode_numbers: Array,
    actions: Array,
    results: Array,
    requests: Array,
    pool: Array,
    seeds: Array,
    rules: Array,
    style: Array,
    blank: Array,
) -> int:
    """Step each env, or start its episode if that is due. Returns how many episodes ended."""
    config = configs[0]
    ended = 0
    for env in indices:
        s, placement = states[env], placements[env]
        reward = 0.0
        if restarts[env]:
            # One draw, however the level is chosen, so that a replay needs only that level.
            roll, stream = uniform(s), s["rng"]
            states[env] = blank[0]
            s["rng"] = stream
            returns[env, 1], returns[env, 0] = returns[env, 0], 0.0
            episode_numbers[env] += 1
            first, count = draw_level(
                np.int64(env), s, levels, requests[env], pool, seeds, rules[0], style[0], roll
            )
            place(placement, first, count)
            begin(s, level_of(s, placement, levels), config)
        elif s["outcome"] == Outcome.PLAYING:
            action = np.int64(s["executed_action"]) if action_sticks(s, config) else actions[env]
            ticks, reward = step(s, level_of(s, placement, levels), config, action)
            if s["outcome"] == Outcome.CLEARED and s["stage"] + 1 < placement["count"]:
                reward = next_stages(s, placement, levels, config, ticks, reward)

        over, late = s["outcome"] != Outcome.PLAYING, is_truncated(s, config)
        returns[env, 0] += reward
        restarts[env] = (over | late) & config["autoreset"]
        ended += over | late

        info = results[env]
        info["reward"], info["terminated"], info["truncated"] = reward, over, late
        report(s, level_of(s, placement, levels), config, info)
        info["is_success"] = s["outcome"] == Outcome.CLEARED
        info["executed_action"] = s["executed_action"]
        info["level_index"] = s["level_index"] + s["stage"] * (s["level_index"] >= 0)
        report_level(s, info)
    return ended


@kernel
def are_valid(actions: Array, count: int) -> bool:
    wrong = False
    for env in range(len(actions)):
        wrong |= (actions[env] < 0) | (actions[env] >= count)
    return not wrong
