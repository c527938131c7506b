"""What the commands share: flags, the meaning of their first argument, and printing."""

import ast
import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jb_env.core.errors import LevelError, UserError
from jb_env.core.level import level_files
from jb_env.core.options import refuse_unknown
from jb_env.core.registry import ENTRIES, Entry, lookup

TargetArgument = Annotated[
    str,
    typer.Argument(help="An env id, a level file or folder, or a run folder."),
]
LevelFlag = Annotated[
    Path | None, typer.Option("--level", help="A level file or folder in place of the id's own.")
]
OptionFlags = Annotated[
    list[str] | None,
    typer.Option("--option", "-O", metavar="NAME=VALUE", help="An env option, such as lives=3."),
]
AgentFlag = Annotated[
    str | None,
    typer.Option(
        "--agent",
        help="ppo (the shipped policy; the default), expert, random, a run folder, a .npz, "
        "or an SB3 .zip, whose code is run.",
    ),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
RayFlag = Annotated[bool, typer.Option("--ray", help="Work on Ray: a local one, or --address.")]
AddressFlag = Annotated[
    str | None, typer.Option("--address", metavar="HOST:PORT", help="A running Ray cluster.")
]

_WORDS = {"true": True, "false": False, "none": None, "null": None}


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
    from jb_agents.run import RUN_FILE, Run

    path, own_agent = Path(text), "ppo"
    options: dict[str, Any] = {}
    if text in ENTRIES or (text.upper().startswith("JB-") and not os.path.exists(text)):  # noqa: PTH110
        env_id = lookup(text).env_id
    elif (path / RUN_FILE).exists():
        run = Run.open(path)
        env_id, options, own_agent = run.env_id, run.options, text
    else:
        env_id, options = entry_for_level(path).env_id, {"level": path}
    options |= parse_pairs(flags) | ({"level": level} if level else {})
    known = [option.name for option in lookup(env_id).options]
    refuse_unknown(options, [*known, "max_episode_steps", "num_threads"], "option")
    return Target(env_id, options, agent or own_agent)


def entry_for_level(path: Path) -> Entry:
    """The first id of the game that a level file, or a folder of them, was meant for."""
    if not path.exists():
        raise LevelError(f"{path}: no such file or env id; see `jb-env list` for the ids")
    firsts = {entry.game_path: entry for entry in reversed(ENTRIES.values())}
    entries = list(firsts.values())[::-1]
    suffixes = tuple(dict.fromkeys(s for entry in entries for s in entry.game.level_type.suffixes))
    for file in level_files(path, suffixes) if path.is_dir() else [path]:
        for entry in entries:
            if entry.game.level_type.resembles(file):
                return entry
    raise LevelError(
        f"{path}: this looks like no game's level; to have it read as one, "
        f"give the id and --level {path}"
    )


def parse_pairs(flags: Sequence[str] | None) -> dict[str, Any]:
    pairs = {}
    for flag in flags or ():
        name, equals, value = flag.partition("=")
        if not equals:
            raise UserError(f"write {flag!r} as NAME=VALUE")
        pairs[name.strip()] = _parse_value(value.strip())
    return pairs


def _parse_value(text: str) -> Any:
    if bounds := re.fullmatch(r"range\((?:([0-9]{1,19}), *)?([0-9]{1,19})\)", text):
        return range(int(bounds[1] or 0), int(bounds[2]))
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return _WORDS.get(text.lower(), text)


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))  # Text, or [names] would be markup.
    Console().print(table)
