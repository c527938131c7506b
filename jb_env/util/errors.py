"""Errors that name a mistake in the user's input, and how to fix it."""

import importlib
import re
from types import ModuleType


class UserError(ValueError):
    """Bad input. The command line prints the message as one line."""


class LevelError(UserError):
    """A level cannot be played. This `ValueError` names the file, the cause and the fix.

    Example:
        >>> try:
        ...     jb_env.make("JB-Ice-v0", level="missing.bmp")
        ... except jb_env.LevelError as error:
        ...     print(error)
        missing.bmp: no such file; check the path
    """

    # In a text level: the message without the file's name, and its line and column from 1.
    cause: str = ""
    line: int | None = None
    column: int | None = None


class FormatError(UserError):
    """A stored snapshot, replay, run, policy or other file cannot be read. It is a `ValueError`.

    Example:
        >>> try:
        ...     jb_env.load_replay("missing.replay")
        ... except jb_env.FormatError as error:
        ...     print(error)
        missing.replay: no such file; check the path
    """


class UnknownOptionError(UserError, TypeError):
    """Also a TypeError in Python's own words, as libraries probe for an env's keywords by it."""


class UnsupportedError(UserError):
    """A tool needs an optional part of a game, which this game does not have."""


class GameError(UserError):
    """A kernel of a user's game has a fault."""


class GameIndexError(GameError, IndexError):
    """A kernel of a user's game uses an index that is out of bounds."""


class LevelWarning(UserWarning):
    """A level loads, but probably not as its author meant it.

    Example:
        >>> import warnings
        >>> warnings.simplefilter("error", jb_env.LevelWarning)  # Refuse such levels.
    """


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name or module} is not installed: "
            f'run `pip install ".[{extra}]"` in the jb_env folder'
        ) from None


def brief(value: object) -> str:
    """A user's value, cut to fit in a message."""
    try:
        text = " ".join(repr(value).split())
    except (ValueError, RecursionError):  # A huge integer, or deep nesting.
        text = f"a very large {type(value).__name__}"
    return text if len(text) <= 60 else text[:57] + "..."


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that no terminal obeys them."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)
