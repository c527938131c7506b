"""What a command's first argument stands for: an id, a level, a run or a replay."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jb_env.cli.flags import parse_pairs, parse_seeds
from jb_env.core.settings import check_settings
from jb_env.gamekit.common_options import TICK_OPTIONS, TIME_LIMIT
from jb_env.gamekit.level import BaseLevel, NoLevel
from jb_env.gamekit.registry import (
    Entry,
    entry_for_level,
    find,
    lookup,
    lookup_stored,
    names_id,
)
from jb_env.recording.replay import SUFFIX, Replay, load_replay
from jb_env.util.documents import naming
from jb_env.util.errors import UserError
from jb_env.util.options import refuse_unknown


class Target(NamedTuple):
    env_id: str
    options: dict[str, Any]
    agent: str


def resolve_target(
    text: str,
    level: Path | None = None,
    flags: Sequence[str] | None = None,
    agent: str | None = None,
) -> Target:
    """The env and agent that an id, a level or a run folder stands for."""
    from jb_agents.policies.loading import BUILT_IN_AGENTS
    from jb_agents.policies.observing import beside
    from jb_agents.runs.run import RUN_FILE, Run, run_files_in

    path, own_agent = Path(text), "ppo"
    options: dict[str, Any] = {}
    if names_id(text):
        env_id = find(text).env_id
    elif (path / RUN_FILE).exists() or run_files_in(path):
        run = Run.open(path)
        with naming(path):
            env_id, options = lookup_stored(run.env_id).env_id, run.options
        own_agent = f"./{text}" if text in BUILT_IN_AGENTS else text
    else:
        env_id, options = entry_for_level(path).env_id, {"level": path}
    given = parse_pairs(flags) | ({"level": level} if level else {})
    options = beside(lookup(env_id), options, given)
    known = [option.name for option in lookup(env_id).options]
    refuse_unknown(options, [*known, "max_episode_steps", "num_threads"], "option")
    return Target(env_id, options, agent or own_agent)


def as_trained(target: Target, flags: Sequence[str] | None) -> Target:
    """With the options that its agent needs, where the flags set no others."""
    from jb_agents.policies.observing import options_for

    inherited = target.options.keys() - parse_pairs(flags).keys()
    options = options_for(target.agent, target.env_id, target.options, inherited)
    return target._replace(options=options)


def load_levels(
    target: str, level: Path | None, seeds: str | None = None
) -> tuple[list[BaseLevel], Entry | None]:
    """The levels that a target stands for, and an id with its rules if those are the user's own."""
    from jb_agents.studies.prepared_level import entry_to_study, read_levels

    env_id, options, _ = resolve_target(target, level)
    entry = entry_to_study(None, env_id)
    chosen = {"level": options["level"]} if "level" in options else {}
    settings = check_settings(env_id, chosen)
    game, levels = settings.entry.game, settings.game.levels
    if seeds is not None and chosen:
        raise UserError("--level-seeds has no effect with level files; leave it out")
    if seeds is not None or game.level_type is NoLevel:
        levels = read_levels(env_id if seeds is None else parse_seeds(seeds), settings.entry)
    elif not (settings.has_users_level or settings.entry.level):
        flags = "--level" + ", or seeds with --level-seeds" * settings.generated
        raise UserError(f"{env_id} has no fixed level; give a level file with {flags}")
    names = {each.name for each in (*game.options, *TICK_OPTIONS, TIME_LIMIT)}
    names = (names | {"max_episode_steps"}) - {*game.interface_options}
    if rules := {name: value for name, value in options.items() if name in names}:
        # A run's rules become a variant, as that is how a study takes them.
        digest = hashlib.sha256(repr(rules).encode()).hexdigest()[:8]
        entry = find(settings.entry.variant(f"{env_id.rpartition('-v')[0]}-{digest}-v0", rules))
    return levels, entry


def is_replay(target: str) -> bool:
    return Path(target).suffix.lower() == SUFFIX


def read_replay(path: str, **unused: object) -> Replay:
    if given := [name for name, value in unused.items() if value]:
        raise UserError(f"a replay is played as it was recorded; leave out --{given[0]}")
    return load_replay(Path(path))
