"""Snapshots: one env's whole episode, to go back to or to carry into another env."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from jb_env.core.batch import Batch, check_seed
from jb_env.core.errors import FormatError, UserError, brief
from jb_env.core.files import check_header, entry, header
from jb_env.core.jit import Array
from jb_env.core.layout import MAX_RUN
from jb_env.core.registry import lookup
from jb_env.core.rng import stream_for
from jb_env.core.source import Run

VERSION = 1


class Snapshot:
    """Made by `get_state`. It pickles as its JSON form, which is checked when read back."""

    def __init__(self, env_id: str, state: Array, run: Run, frames: bytes = b"") -> None:
        self._env_id = env_id
        self._state = state  # one element
        self._run = run  # empty for a generated level, which the state's seed gives back
        self._frames = frames  # the frame stack, if there is one

    def to_json(self) -> dict[str, Any]:
        return header("snapshot", VERSION) | {
            "env_id": self._env_id,
            "state": lookup(self._env_id).game.layout.to_json(self._state[0]),
            "levels": [level.to_json() for level in self._run],
            "frames": base64.b64encode(self._frames).decode(),
        }

    @staticmethod
    def from_json(document: object) -> "Snapshot":
        return _load(document)

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.to_json(),)


def _load(document: object) -> Snapshot:
    """Stored pickles name this function, so it can never move."""
    check_header(document, "snapshot", VERSION)
    env_id, levels = entry(document, "env_id", str), entry(document, "levels", list)
    try:
        game = lookup(env_id).game
        state = game.layout.from_json(entry(document, "state", dict))
        run = tuple(map(game.level_type.from_json, levels[:MAX_RUN]))
        frames = base64.b64decode(entry(document, "frames", str), validate=True)
    except ValueError as error:
        raise FormatError(f"the snapshot is damaged: {error}") from None
    is_generated = state["level_seed"][0] >= 0 and state["difficulty"][0] >= 0
    most = MAX_RUN if game.levels_form_run else 1
    if is_generated == bool(run) or len(levels) > most or state["stage"][0] >= max(len(run), 1):
        raise FormatError("the snapshot is damaged: its state does not fit its levels")
    return Snapshot(env_id, state, run, frames)


def take(batch: Batch, envs: Array) -> list[Snapshot]:
    batch.require_started()
    stacks = batch.observer.stacks
    return [
        Snapshot(
            batch.entry.env_id,
            batch.states[env : env + 1].copy(),
            batch.source.run_of(env),
            b"" if stacks is None else stacks[env].tobytes(),
        )
        for env in envs.tolist()
    ]


def restore(batch: Batch, given: Any, envs: Array, seed: Any = None) -> None:
    """Put one snapshot in each env, or one in all. Nothing changes if any is refused.

    A seed s gives the env with the index i the random stream of the seed s + i.
    """
    snapshots: Sequence[Any] = given if isinstance(given, list | tuple) else [given] * len(envs)
    if len(snapshots) != len(envs):
        raise UserError(f"give one snapshot, or one for each of {len(envs)} envs")
    if not batch.started and len(set(envs.tolist())) < batch.size:
        batch.require_started()
    seed = None if seed is None else check_seed(seed)
    distinct = {id(snapshot): snapshot for snapshot in snapshots}
    levels = {key: _checked_level(batch, snapshot) for key, snapshot in distinct.items()}

    firsts = iter(batch.source.admit([each._run for each in snapshots if each._run]))
    stacks = batch.observer.stacks
    for env, snapshot in zip(envs.tolist(), snapshots, strict=True):
        batch.states[env] = snapshot._state[0]
        slot = batch.slots[env]
        if snapshot._run:
            slot["first"], slot["count"] = next(firsts), len(snapshot._run)
        else:
            slot["first"], slot["count"] = env, 1
            batch.source.bank[env] = levels[id(snapshot)][0]
        if seed is not None:
            batch.states["rng"][env] = stream_for(seed + env)
        if stacks is not None:
            stacks[env], slot["unstacked"] = np.frombuffer(snapshot._frames, np.uint8), False
    batch.slots["restart"][envs] = batch.has_ended()[envs] & batch.configs["autoreset"]
    batch.started = True


def _checked_level(batch: Batch, snapshot: object) -> Array:
    """The packed level that a snapshot is on, once the snapshot is known to fit this batch."""
    if not isinstance(snapshot, Snapshot):
        raise UserError(f"set_state needs a snapshot from get_state, not {brief(snapshot)}")
    game, state, stacks = batch.game, snapshot._state[0], batch.observer.stacks
    generate = game.kernels.generate if batch.source.generated else None
    origin = lookup(snapshot._env_id)
    if origin.game_path != batch.entry.game_path or not (snapshot._run or generate):
        raise FormatError(
            f"this snapshot is from {origin.env_id} and does not fit this {batch.entry.env_id}; "
            f"restore it into an env of the same id and options"
        )
    if stacks is not None and len(snapshot._frames) != stacks.shape[1]:
        raise FormatError("this snapshot has another frame stack; use the same pixel options")
    if state["executed_action"] >= batch.num_actions:
        raise FormatError("this snapshot's last action does not exist here; use the same options")
    for level in snapshot._run:
        game.check_level(level)
    if snapshot._run:
        packed: Array = snapshot._run[state["stage"]].packed
    else:
        assert generate is not None
        packed = np.zeros(1, game.level_type.dtype)
        generate(packed[0], int(state["level_seed"]), float(state["difficulty"]))
    game.check_state(state, packed[0])
    return packed
