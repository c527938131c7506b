"""Settings as msgspec structs: decoding a user's values with clear errors, and listing the keys."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import inspect

from jb_env.util.errors import UserError, brief
from jb_env.util.options import refuse_unknown

_T = TypeVar("_T")


class Key(NamedTuple):
    """One field of a struct, in words."""

    name: str
    default: Any
    allowed: str
    meaning: str


def decode(values: Mapping[str, Any], struct: type[_T], what: str = "key") -> _T:
    """The struct, or an error that names the wrong key and what it allows."""
    try:
        return msgspec.convert(values, struct, strict=False)  # 1e6 counts as an integer.
    except msgspec.ValidationError as error:
        message = str(error)
    place = re.search(r"at `\$\.([\w.]+)", message)
    kind, value, name = inspect.type_info(struct), values, ""
    for name in place[1].split(".") if place else ():
        kind, value = _fields(kind)[name].type, value[name]
    if "unknown field" in message:
        refuse_unknown(value, list(_fields(kind)), f"{name} setting" if name else what)
    if not name:
        raise UserError(message)
    raise UserError(f"{name} must be {_allowed(kind)}, not {brief(value)}")


def keys_of(struct: type[msgspec.Struct]) -> list[Key]:
    defaults = msgspec.to_builtins(struct())
    return [
        Key(name, defaults[name], _allowed(field.type), _meaning(field.type))
        for name, field in _fields(inspect.type_info(struct)).items()
    ]


def _bare(kind: inspect.Type) -> inspect.Type:
    return kind.type if isinstance(kind, inspect.Metadata) else kind


def _fields(kind: inspect.Type) -> dict[str, inspect.Field]:
    return {field.name: field for field in getattr(_bare(kind), "fields", ())}


def _meaning(kind: inspect.Type) -> str:
    return str((getattr(kind, "extra_json_schema", None) or {}).get("description", ""))


def _allowed(kind: inspect.Type) -> str:
    match _bare(kind):
        case inspect.BoolType():
            return "True or False"
        case inspect.IntType(ge=low, le=high):
            return f"an integer from {low:,} to {high:,}"
        case inspect.FloatType(ge=low, le=high):
            return f"a number from {low:,.10g} to {high:,.10g}"
        case inspect.LiteralType(values=values):
            return "one of " + ", ".join(map(repr, values))
        case inspect.ListType(item_type=item, min_length=fewest, max_length=most):
            count = fewest if fewest == most else f"{fewest} to {most}"
            return f"a list of {count} entries, each {_allowed(item)}"
        case inspect.UnionType(types=(first, inspect.NoneType())):
            return f"{_allowed(first)}, or None"
        case _:
            return "a table"
