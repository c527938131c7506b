"""How the value of a setting is written in tables, figures and the names of folders."""

import hashlib
import json
from typing import Any

_LONGEST_VALUE = 40


def shown(value: Any) -> str:
    """A setting's value in a few words."""
    if isinstance(value, dict) and value.keys() == {"start", "stop", "step"}:
        return repr(range(value["start"], value["stop"], value["step"]))
    if type(value) is int:
        return f"{value:,}"
    text = value if isinstance(value, str) else repr(value)
    if len(text) <= _LONGEST_VALUE:
        return text
    # Long values, such as levels, may differ only in a part that is left out.
    digest = hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:6]
    levels = value if isinstance(value, list) else [value]
    if all(isinstance(each, dict) and "name" in each for each in levels):
        text = levels[0]["name"] if len(levels) == 1 else f"{len(levels):,} levels"
    return f"{text[: _LONGEST_VALUE - 12]} (#{digest})"
