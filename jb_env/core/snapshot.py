"""Snapshots: one env's whole episode, to go back to or to carry into another env."""

import base64
from collections.abc import Sequence
from typing import Any

import msgspec

from jb_env.core.engine import Engine, EnvState
from jb_env.gamekit.registry import lookup, lookup_stored
from jb_env.gamekit.state import MAX_RUN
from jb_env.kernels.types import Array
from jb_env.util.documents import check_header, convert, header
from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.options import check_seed

# Version 2 may hold a generated level beside its seed, when the generator had other options.
VERSION = 2


class _Stored(msgspec.Struct):
    env_id: str
    state: dict[str, Any]
    levels: list[Any]
    frames: str


class Snapshot:
    """Made by `get_state`. It pickles as its JSON form, which is checked when read back."""

    def __init__(self, env_id: str, episode: EnvState) -> None:
        self._env_id, self._episode = env_id, episode

    def to_json(self) -> dict[str, Any]:
        state, run, frames = self._episode
        return header("snapshot", VERSION) | {
            "env_id": self._env_id,
            "state": lookup(self._env_id).game.layout.to_json(state[0]),
            "levels": [level.to_json() for level in run],
            "frames": base64.b64encode(frames).decode(),
        }

    @staticmethod
    def from_json(document: object) -> "Snapshot":
        return _load(document)

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.to_json(),)


def _load(document: object) -> Snapshot:
    """Stored pickles name this function, so it can never move."""
    check_header(document, "snapshot", VERSION)
    stored = convert(document, _Stored)
    env_id, levels = stored.env_id, stored.levels
    game = lookup_stored(env_id).game
    try:
        state = game.layout.from_json(stored.state)
        run = tuple(map(game.level_type.from_json, levels[:MAX_RUN]))
        frames = base64.b64decode(stored.frames, validate=True)
    except ValueError as error:
        raise FormatError(f"the snapshot is damaged: {error}") from None
    is_generated = state["level_seed"][0] >= 0 and state["difficulty"][0] >= 0
    most = MAX_RUN if game.levels_form_run else 1
    if not (is_generated or run) or len(levels) > most or state["stage"][0] >= max(len(run), 1):
        raise FormatError("the snapshot is damaged: its state does not fit its levels")
    return Snapshot(env_id, EnvState(state, run, frames))


def take(engine: Engine, envs: Array) -> list[Snapshot]:
    return [
        Snapshot(engine.settings.entry.root.env_id, engine.episode(env)) for env in envs.tolist()
    ]


def restore(engine: Engine, given: Any, envs: Array, seed: Any = None) -> None:
    """Put one snapshot in each env, or one in all. Nothing changes if any is refused.

    A seed s gives the env with the index i the random stream of the seed s + i.
    """
    snapshots: Sequence[Any] = given if isinstance(given, list | tuple) else [given] * len(envs)
    if len(snapshots) != len(envs):
        raise UserError(f"give one snapshot, or one for each of {len(envs)} envs")
    if not engine.started and len(set(envs.tolist())) < engine.size:
        engine.require_started()
    seed = None if seed is None else check_seed(seed)
    distinct = {id(snapshot): snapshot for snapshot in snapshots}
    checked = {key: _checked(engine, snapshot) for key, snapshot in distinct.items()}
    engine.load(envs, [checked[id(each)] for each in snapshots])
    if seed is not None:
        engine.seed(envs, [seed + env for env in envs.tolist()])


def _checked(engine: Engine, snapshot: object) -> EnvState:
    """The snapshot's episode with its levels spelled out, once it is known to fit this engine."""
    if not isinstance(snapshot, Snapshot):
        raise UserError(f"set_state needs a snapshot from get_state, not {brief(snapshot)}")
    game, state = engine.game, snapshot._episode.state[0]
    _, run, frames = snapshot._episode
    origin, own = lookup(snapshot._env_id), engine.settings.entry
    if origin.game is not own.game or not (run or engine.settings.generated):
        raise FormatError(
            f"this snapshot is from {origin.env_id} and does not fit this {own.env_id}; "
            f"restore it into an env of the same id and options"
        )
    if engine.observer.frame_bytes not in (0, len(frames)):
        raise FormatError(
            "this snapshot has a different frame stack; restore it into an env with the same "
            "observation options"
        )
    if state["executed_action"] >= engine.num_actions:
        raise FormatError(
            "this snapshot's last action does not exist in this env; restore it into an env "
            "with the same options"
        )
    for level in run:
        game.check_level(level)
    if not run:
        seed, difficulty = int(state["level_seed"]), float(state["difficulty"])
        run = (game.generator().make(seed, difficulty),)
    game.check_state(state, run[state["stage"]].packed[0])
    return snapshot._episode._replace(run=run)
