"""jb-env list."""

from typing import Annotated

import typer

from jb_env.cli.flags import JsonFlag
from jb_env.cli.output import print_json, print_table
from jb_env.cli.target import resolve_target
from jb_env.gamekit.registry import ENTRIES, lookup


def list_ids(
    target: Annotated[str | None, typer.Argument(help="An env id or a level file.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the env ids, or the options of one.

    Example: jb-env list JB-Random-v0
    """
    if target is None:
        rows = [{"id": e.env_id, "summary": e.summary} for e in ENTRIES.values()]
    else:
        rows = [
            {"option": o.name, "default": o.default, "values": o.values.words, "meaning": o.meaning}
            for o in lookup(resolve_target(target).env_id).options
        ]
    if as_json:
        print_json(rows)
    else:
        print_table(list(rows[0]), (list(row.values()) for row in rows))
