"""The commands' help, with values named as other programs name them and not by Python's types."""

import re
from typing import Any

from typer.core import TyperCommand

_VALUE_NAMES = {"int": "N", "float": "NUMBER", "path": "PATH"}


class PlainCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [re.sub("[{}]", "", piece).upper() for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                name, _, kind = record[0].partition(" <")
                if parameter.param_type_name == "argument":
                    rows["Arguments"].append((name.upper(), record[1]))
                else:
                    rows["Options"].append((name + _value_name(name, kind), record[1]))
        for title in filter(rows.get, rows):
            with formatter.section(title):
                formatter.write_dl(rows[title])


def _value_name(flag: str, kind: str) -> str:
    """`kind` is such as "int range>" or "list[str]>", or is empty where there is nothing to add."""
    if not kind:
        return ""
    if "|" in kind:
        return " " + kind.rstrip(">")
    word = re.sub(r"list\[|\W.*", "", kind)
    return " " + _VALUE_NAMES.get(word, flag.rpartition("-")[2].upper())
