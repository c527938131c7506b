"""Reading TOML as people type it and paste it."""

import re
import tomllib
from typing import Any

from jb_env.util.errors import FormatError, brief

_PIECES = re.compile(
    r"""#.*|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|\xa0"""
)  # comments, strings, hard spaces
# TOML would read "levels\new.bmp" with a line break in it.
_MISREAD_PATH = re.compile(r'"(?:\\\\|[^\\])*\\[btnfr].*\.\w+"')
_BACKSLASH = "write a path with / between its folders, or put it in 'single quotes'"
_HINTS = {
    "```": "remove this line",
    "\\": _BACKSLASH,
    "\u201c": 'use "straight" quotes',
    "\u201d": 'use "straight" quotes',
    "\u2018": 'use "straight" quotes',
    "True": "write true in lower case",
    "False": "write false in lower case",
}


def parse_toml(text: str) -> dict[str, Any]:
    """The table in a TOML text. A FormatError quotes the line that is wrong."""
    text = _PIECES.sub(_cleaned, re.sub(r"\r+\n?", "\n", text))
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        message = f"this is not valid TOML: {error}"
        if place := re.search(r"\(at line (\d+)", message):
            line = text.split("\n")[int(place[1]) - 1]
            hint = next((hint for sign, hint in _HINTS.items() if sign in line), "correct it")
            message += f". The line is {brief(line)}; {hint}"
        raise FormatError(message) from None


def _cleaned(piece: re.Match[str]) -> str:
    if _MISREAD_PATH.fullmatch(piece[0]):
        raise FormatError(f"TOML reads the backslash in {piece[0]} as an escape; {_BACKSLASH}")
    return " " if piece[0] == "\xa0" else piece[0]
