"""The file in which a visitor of a shared page saves her games. It holds actions, and no result."""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from jb_env.core.engine import Engine
from jb_env.gamekit.state import Outcome
from jb_env.recording.replay import Replay, expand
from jb_env.util import documents, files
from jb_env.util.errors import FormatError, UserError, printable

VERSION = 1
SUFFIX = ".games"
MOST_TICKS = 2_000_000  # in one file, which is nine hours of play
_MOST_BYTES = 50_000_000


class _Part(msgspec.Struct):
    skip: Annotated[int, msgspec.Meta(ge=1, le=64)]  # ticks in a step
    actions: list[tuple[int, int]]


class _Game(msgspec.Struct):
    id: Annotated[str, msgspec.Meta(min_length=1, max_length=64)]
    course: Annotated[int, msgspec.Meta(ge=0)]
    seed: Annotated[int, msgspec.Meta(ge=0)]
    parts: Annotated[list[_Part], msgspec.Meta(min_length=1)]  # The last is the visitor's own.


class _File(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(max_length=200)]
    courses: Annotated[list[str], msgspec.Meta(max_length=1000)]  # replays without actions, as JSON
    games: Annotated[list[_Game], msgspec.Meta(min_length=1, max_length=10_000)]


class Attempt(NamedTuple):
    """One game of a visitor's."""

    id: str  # random, so that a game is known again in another file
    replay: Replay  # with her own actions only
    before: list[tuple[int, list[int]]]  # what she took over: ticks in a step, and the actions

    def engine(self) -> Engine:
        """An engine of one env, at the start of this game."""
        engine = Engine(self.replay.env_id, self.replay.options, observes=False)
        engine.reset(engine.all_envs, [self.replay.seed])
        return engine

    def play(self, engine: Engine) -> Iterator[None]:
        """Play the game in its `engine`, and yield after each step."""
        rows, state = engine.new_rows(), engine.states[0]
        for skip, actions in (*self.before, (1, self.replay.actions)):
            engine.configs["frame_skip"] = skip
            for action in actions:
                if state["outcome"] != Outcome.PLAYING:
                    raise FormatError("the file is damaged: one of its games goes on after its end")
                engine.actions[0] = action
                engine.step(rows)
                yield


class Visit(NamedTuple):
    name: str
    attempts: list[Attempt]


def files_in(given: files.PathLike | Sequence[files.PathLike]) -> list[Path]:
    """These files, and all that lie in these folders or below them, but hidden ones."""
    found: list[Path] = []
    for path in map(Path, [given] if isinstance(given, str | os.PathLike) else given):
        if not os.path.lexists(path):
            raise UserError(f"{path}: no such file or folder; check the path")
        inside = (each for each in sorted(path.rglob("*")) if not each.is_dir())
        shown = (each for each in inside if "/." not in f"/{each.relative_to(path).as_posix()}")
        found += shown if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def read_games(path: files.PathLike) -> Visit:
    with documents.naming(path):
        document = documents.parse(files.read_bytes(path, _MOST_BYTES))
        stored = documents.convert(documents.check_header(document, "games", VERSION), _File)
        parts = [part for game in stored.games for part in game.parts]
        if sum(part.skip * abs(count) for part in parts for _, count in part.actions) > MOST_TICKS:
            raise FormatError(f"its games last more than {MOST_TICKS:,} ticks in all")
        starts = [_start(documents.parse(course)) for course in stored.courses]
        attempts = [_attempt(game, starts) for game in stored.games]
    name = " ".join(printable(stored.name).split()).encode(errors="replace").decode()
    return Visit(name or "?", attempts)


def _start(document: Any) -> tuple[Replay, int]:
    """A course, and its number of actions."""
    start = Replay.from_json(document)
    engine = Engine(start.env_id, start.options, observes=False)
    if start.reset_options or engine.settings.generated or engine.configs["frame_skip"][0] != 1:
        raise FormatError("the file is damaged: its games do not start as a page's do")
    return start, engine.num_actions


def _attempt(game: _Game, starts: list[tuple[Replay, int]]) -> Attempt:
    if game.course >= len(starts) or game.parts[-1].skip != 1:
        raise FormatError("the file is damaged: a game has no level, or skips ticks")
    start, num_actions = starts[game.course]
    *before, (_, own) = ((part.skip, expand(part.actions, num_actions)) for part in game.parts)
    if not own:
        raise FormatError("the file is damaged: one of its games has no action")
    return Attempt(game.id, dataclasses.replace(start, seed=game.seed, actions=own), before)
