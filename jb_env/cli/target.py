"""What a command's first argument stands for: an id, a level, a run or a replay."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jb_env.cli.flags import parse_pairs
from jb_env.core.settings import Settings, check_settings
from jb_env.gamekit.registry import ENTRIES, entry_for_level, find, lookup
from jb_env.recording.replay import SUFFIX, Replay, load_replay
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
    from jb_agents.training.run import RUN_FILE, Run

    path, own_agent = Path(text), "ppo"
    options: dict[str, Any] = {}
    looks_like_id = text.upper().startswith(("JB-", "JB_ENV:")) and not os.path.lexists(text)
    if text in ENTRIES or looks_like_id:
        env_id = find(text).env_id
    elif (path / RUN_FILE).exists():
        run = Run.open(path)
        env_id, options, own_agent = run.env_id, run.options, text
    else:
        env_id, options = entry_for_level(path).env_id, {"level": path}
    options |= parse_pairs(flags) | ({"level": level} if level else {})
    known = [option.name for option in lookup(env_id).options]
    refuse_unknown(options, [*known, "max_episode_steps", "num_threads"], "option")
    return Target(env_id, options, agent or own_agent)


def load_levels(target: str, level: Path | None) -> Settings:
    """The settings of an env on the levels that a target stands for."""
    env_id, options, _ = resolve_target(target, level)
    settings = check_settings(env_id, {"level": options.get("level")})
    if not (settings.has_users_level or settings.entry.level):
        raise UserError(f"{env_id} has no fixed level; give a level file")
    return settings


def is_replay(target: str) -> bool:
    return Path(target).suffix.lower() == SUFFIX


def read_replay(path: str, **unused: object) -> Replay:
    if given := [name for name, value in unused.items() if value]:
        raise UserError(f"a replay is played as it was recorded; leave out --{given[0]}")
    return load_replay(Path(path))
