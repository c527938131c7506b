"""Errors that name a mistake in the user's input, and how to fix it."""

import importlib
from types import ModuleType


class UserError(ValueError):
    """Bad input. The command line prints the message as one line."""


class LevelError(UserError):
    """A level that cannot be played."""


class FormatError(UserError):
    """A snapshot, replay, save, ranking, run or policy that cannot be read."""


class LevelWarning(UserWarning):
    """A level that loads, but probably not as its author meant."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name or module} is not installed: "
            f"run `pip install '.[{extra}]'` in the jb_env folder"
        ) from None


def brief(value: object) -> str:
    """A user's value, cut to fit in a message."""
    try:
        text = " ".join(repr(value).split())
    except (ValueError, RecursionError):  # A huge integer, or deep nesting.
        text = f"a very large {type(value).__name__}"
    return text if len(text) <= 60 else text[:57] + "..."
