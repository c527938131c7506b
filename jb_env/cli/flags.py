"""The flags that commands share, and how their values are read."""

import ast
import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from jb_env.util.errors import UserError

TargetArgument = Annotated[
    str,
    typer.Argument(
        help="An env id (module:Id for your own), a level file or folder, or a run folder."
    ),
]
LevelFlag = Annotated[
    Path | None, typer.Option("--level", help="A level file or folder in place of the id's own.")
]
OptionFlags = Annotated[
    list[str] | None,
    typer.Option("--option", "-O", metavar="NAME=VALUE", help="An env option, such as lives=3."),
]
AGENTS = (
    "ppo (the shipped policy; the default), expert, random, a run folder, a .npz, an SB3 .zip "
    "(whose code is run), or your own function or class as file.py:name or module:name."
)
AgentFlag = Annotated[str | None, typer.Option("--agent", help=AGENTS)]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
RayFlag = Annotated[
    bool, typer.Option("--ray", help="Run on Ray, on this machine or at --address.")
]
AddressFlag = Annotated[
    str | None,
    typer.Option("--address", metavar="HOST:PORT", help="The address of a running Ray cluster."),
]


def _allow_mismatch(context: typer.Context, allowed: bool) -> None:
    if allowed:
        from jb_agents.networks.needs import mismatch

        context.with_resource(mismatch(allowed))


MismatchFlag = Annotated[
    bool,
    typer.Option(
        "--allow-mismatch",
        callback=_allow_mismatch,
        help="Let a trained agent play under other options than it needs, such as frame_skip.",
    ),
]

SeedFlag = Annotated[int, typer.Option(min=0, help="The first episode's seed.")]
LevelsArgument = Annotated[
    str, typer.Argument(help="A level file, a folder of them, or an env id.")
]
PanelFlag = Annotated[
    list[str] | None,
    typer.Option(
        help="An agent to measure hardness with, in place of the usual panel. Repeat the flag, or "
        "give the folder of a training with several seeds."
    ),
]
LevelSeedsFlag = Annotated[
    str | None,
    typer.Option(
        metavar="0-19,42",
        help="Levels by their seeds, on an id with generated levels or without level files.",
    ),
]
TARGET_OR_REPLAY = "An env id, a level file or folder, a run folder, or a .replay."

TRACK_HELP = "The track is levels, curriculum, memory, pixels or mines."
SPLIT_HELP = "Use validation while you tune, and test (the default) for what you report."

_MOST_SEEDS = 100_000
_WORDS = {"true": True, "false": False, "none": None, "null": None}


def parse_pairs(flags: Sequence[str] | None) -> dict[str, Any]:
    pairs: dict[str, Any] = {}
    for flag in flags or ():
        name, equals, value = flag.partition("=")
        if not equals:
            raise UserError(f"write {flag!r} as NAME=VALUE")
        name, parsed = name.strip(), _parse_value(value.strip())
        if pairs.get(name, parsed) != parsed:
            warnings.warn(f"{name} is given twice, and only the last counts", stacklevel=1)
        pairs[name] = parsed
    return pairs


def _parse_value(text: str) -> Any:
    if bounds := re.fullmatch(r"range\((?:([0-9]{1,19}), *)?([0-9]{1,19})\)", text):
        return range(int(bounds[1] or 0), int(bounds[2]))
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        pass
    # A list of bare words, as in [a, b], (a b) or a,b. A shell may also have eaten the quotes.
    found = re.fullmatch(r"\[([^\[\]]*)\]|\(([^()]*)\)|([^,]+,.*)", text)
    if not found or os.path.lexists(text):
        return _WORDS.get(text.lower(), text)
    inner = next(group for group in found.groups() if group is not None)
    items = (item.strip() for item in inner.split("," if "," in inner else None))
    return [_parse_value(item) for item in items if item]


def parse_seeds(text: str) -> list[int]:
    parts = [
        re.fullmatch(r" *([0-9]{1,18})(?:-([0-9]{1,18}))? *", each) for each in text.split(",")
    ]
    spans = [range(int(each[1]), int(each[2] or each[1]) + 1) for each in parts if each]
    if len(spans) < len(parts) or not all(spans) or sum(map(len, spans)) > _MOST_SEEDS:
        raise UserError(
            f"write --level-seeds as 7 or as 0-19,42, with at most {_MOST_SEEDS:,} seeds in all"
        )
    return [seed for span in spans for seed in span]


def one_or_all(values: Sequence[str] | None) -> str | Sequence[str] | None:
    return values[0] if values and len(values) == 1 else values or None


def refuse_unused(where: str, **is_given: object) -> None:
    for name in filter(is_given.get, is_given):
        raise UserError(f"--{name} has no effect {where}; leave it out")
