"""What a run records of a user's wrappers and learner, so that two runs can be told apart.

It is a flat table. "Wrapper.name" is an argument, which is an attribute of the new wrapper.
"Class variable NAME" is a constant that the class's code reads, and "Class code" is a digest of
that code, which comments do not change.
"""

import dis
import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from jb_agents.parallel.jobs import is_users
from jb_agents.runs.wrapper_state import attributes_of

_LONGEST, _DEEPEST = 60, 4
_SCALARS = (bool, int, float, str, type(None))


def describe_code(wrappers: Sequence[Any], learner: type | None) -> dict[str, Any]:
    """`wrappers` are those around a new env, the innermost first."""
    table: dict[str, Any] = {}
    for number, wrapper in enumerate(wrappers):
        name = type(wrapper).__name__
        earlier = sum(type(each).__name__ == name for each in wrappers[:number])
        name += f"#{earlier + 1}" * bool(earlier)
        attributes = attributes_of(wrapper)
        table |= {f"{name}.{key}": _shown(value) for key, value in attributes.items()}
        table |= _code_of(name, [type(wrapper), *attributes.values()])
    return table | (_code_of(learner.__name__, [learner]) if learner else {})


def is_argument(key: str) -> bool:
    return " " not in key


def _shown(value: Any) -> Any:
    if isinstance(plain := _plain(value), _SCALARS):
        return plain
    return text if len(text := repr(plain)) <= _LONGEST else f"{text[:20]}... ({_digest(text)})"


def _plain(value: Any, depth: int = _DEEPEST) -> Any:
    """The data in a value, without addresses or anything else that each process has its own of."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, _SCALARS):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    inner = functools.partial(_plain, depth=depth - 1)
    if not depth or isinstance(value, type | ModuleType):
        return getattr(value, "__name__", type(value).__name__)
    if isinstance(value, dict):
        return {str(inner(key)): inner(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [inner(each) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(inner(each)) for each in value)
    if isinstance(value, functools.partial):
        return inner([value.func, *value.args, *value.keywords.items()])
    if isinstance(value, FunctionType):
        numbers = [each for each in value.__code__.co_consts if isinstance(each, int | float)]
        held = [*numbers, *(value.__defaults__ or ()), *_closure_of(value).values()]
        return f"{value.__name__}({', '.join(repr(inner(each)) for each in held)})"
    return inner(attributes_of(value)) or getattr(value, "__name__", type(value).__name__)


def _code_of(name: str, waiting: list[Any]) -> dict[str, Any]:
    """Of some classes and functions, and of all of the user's that they refer to."""
    table: dict[str, Any] = {}
    lines: list[str] = []
    seen: set[int] = set()
    while waiting:
        each = inspect.unwrap(waiting.pop())
        if id(each) in seen or not isinstance(each, type | FunctionType):
            continue
        seen.add(id(each))
        if (module := sys.modules.get(each.__module__)) and not is_users(module):
            continue
        if isinstance(each, type):
            waiting += each.__bases__
            names = {k: v for k, v in vars(each).items() if k != "defaults"}
        else:
            lines += _instructions(each.__code__)
            names = _read_by(each)
        for key, value in names.items():
            if not key.startswith("__") and _is_constant(value):
                table.setdefault(f"{name} variable {key}", _shown(value))
            elif isinstance(value, type | FunctionType | staticmethod | classmethod):
                waiting.append(value)
    return table | ({f"{name} code": _digest("\n".join(lines))} if lines else {})


def _is_constant(value: Any) -> bool:
    """A list is left out, as it is more often a log than a setting."""
    if isinstance(value, dict):
        return bool(value) and all(map(_is_constant, value.values()))
    return all(map(_is_constant, value)) if type(value) is tuple else isinstance(value, _SCALARS)


def _read_by(function: FunctionType) -> dict[str, Any]:
    """The variables of its closure, of its module and of the user's modules that it names."""
    used = [name for code in _codes_in(function.__code__) for name in code.co_names]
    found = {name: function.__globals__[name] for name in used if name in function.__globals__}
    for module in [each for each in found.values() if isinstance(each, ModuleType)]:
        found |= {k: vars(module)[k] for k in used if k in vars(module) and is_users(module)}
    return found | _closure_of(function)


def _closure_of(function: FunctionType) -> dict[str, Any]:
    try:
        cells = (cell.cell_contents for cell in function.__closure__ or ())
        return dict(zip(function.__code__.co_freevars, cells, strict=True))
    except ValueError:  # A variable has no value yet.
        return {}


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _codes_in(each)


def _instructions(code: CodeType) -> Iterator[str]:
    for step in (step for each in _codes_in(code) for step in dis.get_instructions(each)):
        if step.opname != "NOP":  # It only marks a line.
            yield f"{step.opname} {'' if step.opcode in dis.hasjrel else _plain(step.argval)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
