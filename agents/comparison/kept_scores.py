"""The scores that a run's folder keeps, so that it plays each set of episodes once."""

import contextlib
import dataclasses
import functools
import hashlib
import inspect
import json
import time
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec

import jb_env
import jb_levels
from jb_agents.comparison.conditions import Conditions
from jb_agents.training.learner import defined_learner
from jb_agents.training.run import Run
from jb_env.gamekit.registry import lookup
from jb_env.util import documents
from jb_env.util.errors import FormatError, UserError

VERSION = 1
SCORES_FILE = "scores.json"
_MOST_KEPT = 50
_IMPORTED_AT = time.time()
_Score = Annotated[float, msgspec.Meta(gt=-1e100, lt=1e100)]


class _Record(msgspec.Struct):
    agent: str  # a digest of the agent that was scored
    conditions: str  # a digest of how it was scored
    summary: str  # the same in words, for a person who opens the file
    scores: Annotated[dict[str, _Score], msgspec.Meta(min_length=1)]


class _Stored(msgspec.Struct):
    records: list[_Record]


def scores_of(run: Run, conditions: Conditions) -> dict[str, float]:
    """The scores that the run keeps, or new ones if its agent or the conditions have changed."""
    path, agent = run.folder / SCORES_FILE, _agent_digest(run)
    wanted = _conditions_digest(run, conditions)
    records = [each for each in read_records(path) if each.agent == agent]
    if found := [each for each in records if each.conditions == wanted]:
        return found[0].scores
    try:
        scores = conditions.play(run)
    except UserError as error:
        raise UserError(f"{run.folder} cannot be scored on {conditions.id}: {error}") from None
    # A run that is still training may have saved another agent meanwhile.
    if wanted and agent == _agent_digest(Run.open(run.folder)):
        _write(path, [*records, _Record(agent, wanted, conditions.summary, scores)][-_MOST_KEPT:])
    return scores


def read_records(path: Path) -> list[_Record]:
    """Scores can be made again, so a file that cannot be read counts as empty."""
    with contextlib.suppress(FormatError), documents.reading(path, "scores", VERSION) as document:
        return documents.convert(document, _Stored).records
    return []


def _write(path: Path, records: list[_Record]) -> None:
    document = documents.header("scores", VERSION) | msgspec.to_builtins(_Stored(records))
    try:
        documents.write(path, document, indent=1)
    except (UserError, OSError):
        message = f"the scores cannot be kept in {path.parent}, so the next call will play again"
        warnings.warn(message, stacklevel=2)


def _agent_digest(run: Run) -> str:
    if run.learner:  # Its agent is whatever its class makes of the checkpoint.
        return _digest_of(sorted(run.folder.glob(f"checkpoints/{run.progress['steps']}.*")))
    return _digest_of([run.agent_file()])


def _conditions_digest(run: Run, conditions: Conditions) -> str | None:
    """None if the code that makes the scores cannot be told from files, as a notebook's."""
    entry = lookup(conditions.id)
    classes = (*entry.game.__mro__, *(defined_learner(run) or object).__mro__)
    users_code = [each for each in classes if not _is_ours(each)]
    try:
        sources = _digest_of_code([Path(inspect.getfile(each)) for each in users_code])
    except (OSError, TypeError):
        return None
    if not (sources and _digest_of_our_code()):
        return None
    parts = [
        _digest_of_our_code(),
        type(conditions).__name__,
        dataclasses.asdict(conditions),
        run.options,
        [entry.defaults, entry.max_episode_steps, sources] if users_code else [],
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()


def _is_ours(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in ("jb_env", "jb_agents", "abc", "builtins", "typing")


@functools.cache
def _digest_of_our_code() -> str | None:
    """The version would not do, as people edit the rules and the levels in their own checkout."""
    code = [Path(jb_env.__file__).parent, Path(__file__).parents[1]]
    sources = [path for folder in code for path in sorted(folder.rglob("*.py"))]
    levels = sorted(Path(jb_levels.__file__).parent.glob("[!_]*/*"))
    return _digest_of_code([*sources, *levels])


def _digest_of_code(paths: list[Path]) -> str | None:
    """None if a file was edited while this process ran, which may then still hold the old code."""
    is_edited = any(_IMPORTED_AT < path.stat().st_mtime <= time.time() for path in paths)
    return None if is_edited else _digest_of(paths)


def _digest_of(paths: Iterable[Path]) -> str:
    """Of these files, and of all files in these folders."""
    digest = hashlib.sha256()
    for path in paths:
        for each in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
            with each.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
