"""A comparison's table as text, Markdown and CSV."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from jb_agents.comparison.differences import by_method
from jb_agents.comparison.metrics import Scale
from jb_env.util.documents import csv_cell
from jb_env.util.errors import printable

_Rows = Sequence[Mapping[str, Any]]
_Settings = Mapping[str, Mapping[str, Any]]
_Cells = Sequence[Sequence[str]]  # of a table, with its header first
_WIDTH = 100
_DIFFERING = "Settings that differ:"


def as_text(
    heading: str,
    rows: _Rows,
    scale: Scale,
    settings: _Settings,
    notes: Sequence[str],
    further: _Cells,
) -> str:
    """Each seed's value stands below the table, which then fits a terminal."""
    *lines, by_seed = zip(*_cells(rows, scale), strict=True)
    table, names = list(zip(*lines, strict=True)), lines[0]
    seeds = _aligned(list(zip(names, by_seed, strict=True))[1:])
    differing = _aligned([(key, by_method(values)) for key, values in settings.items()])
    parts = [
        textwrap.wrap(heading, _WIDTH, break_on_hyphens=False),
        _ruled(table),
        ["By seed:", *(f"  {line}" for line in seeds)],
        _ruled(further) if further else [],
        [_DIFFERING, *(f"  {line}" for line in differing)] if settings else [],
        *(textwrap.wrap(note, _WIDTH, break_on_hyphens=False) for note in notes),
    ]
    return "\n\n".join("\n".join(part) for part in parts if part)


def as_markdown(
    heading: str,
    rows: _Rows,
    scale: Scale,
    settings: _Settings,
    notes: Sequence[str],
    further: _Cells,
) -> str:
    differing = ["- " + _escaped(f"{key}: {by_method(values)}") for key, values in settings.items()]
    parts = [_escaped(heading), *map(_piped, filter(None, [_cells(rows, scale), further]))]
    parts += [_DIFFERING, "\n".join(differing)] if settings else []
    return "\n\n".join([*parts, *map(_escaped, notes)])


def as_csv(rows: _Rows) -> str:
    """The rows with all their digits. A list is written as in JSON."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(map(_csv_cell, row.values()))
    return text.getvalue()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list):
        return f"[{', '.join(map(str, value))}]"
    return json.dumps(value) if isinstance(value, dict) else csv_cell(value)


def _cells(rows: _Rows, scale: Scale) -> list[list[str]]:
    """The header and a line for each method, without the columns that would be empty."""
    write = scale.write

    def by_seed(row: Mapping[str, Any]) -> str:
        pairs = zip(row["seeds"], row["values"], strict=True)
        return ", ".join(write(x) + " (unfinished)" * (n in row["unfinished"]) for n, x in pairs)

    columns = {
        "Method": [row["method"] + " (not an entry)" * (row["entry"] is False) for row in rows],
        "Seeds": [str(len(row["seeds"])) for row in rows],
        "Mean": [with_interval(scale, row["mean"], row["low"], row["high"]) for row in rows],
        "Difference": [
            with_interval(
                scale, row["difference"], row["difference_low"], row["difference_high"], "+"
            )
            for row in rows
        ],
        "Verdict": [row["verdict"] or "" for row in rows],
        "By seed": list(map(by_seed, rows)),
    }
    filled = ([title, *cells] for title, cells in columns.items() if any(cells))
    return [list(line) for line in zip(*filled, strict=True)]


def with_interval(
    scale: Scale, mean: float | None, low: float | None, high: float, sign: str = ""
) -> str:
    if mean is None:
        return ""
    write = scale.write
    interval = "no interval" if low is None else f"{write(low, sign)} to {write(high, sign)}"
    return f"{write(mean, sign)} ({interval})"


def _ruled(cells: _Cells) -> list[str]:
    lines = _aligned(cells)
    return [lines[0], "-" * max(map(cell_len, lines)), *lines[1:]]


def _piped(cells: _Cells) -> str:
    header, *body = ([_escaped(cell) for cell in line] for line in cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *body))


def _aligned(lines: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return [
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    ]


def _escaped(text: str) -> str:
    """As one line, in which Markdown finds no emphasis, link, tag, entity, formula or block."""
    line = " ".join(printable(text).split())
    line = re.sub(r"[\\|*`<&$~\[\]]|(?<![^\W_])_|_(?![^\W_])|^[#>]|^[+-](?= )", r"\\\g<0>", line)
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", line)
