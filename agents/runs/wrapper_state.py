"""Keeping what a user's wrappers remember in a checkpoint, as data and never as a pickle.

A wrapper's state is its attributes. Numbers, text, arrays, containers, random generators, objects
with torch's `state_dict` and plain objects of these are kept. If anything else has changed since
the wrapper was made, the checkpoint names it, and the run cannot be resumed.
"""

import base64
import collections
import hashlib
import io
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import MethodType, ModuleType
from typing import Any

import cloudpickle
import gymnasium
import numpy as np

from jb_agents.parallel.jobs import is_users
from jb_agents.runs.side_jobs import warn
from jb_env.util import documents
from jb_env.util.errors import FormatError, UserError

VERSION, SUFFIX = 1, ".wrappers.json"
_CONTAINERS = {each.__name__: each for each in (list, tuple, set, frozenset, collections.deque)}
_NO_STATE = (gymnasium.vector.VectorEnv, gymnasium.Space, ModuleType, MethodType, io.IOBase)
_OF_EVERY_WRAPPER = {*vars(gymnasium.vector.VectorWrapper(gymnasium.vector.VectorEnv())), "closed"}
_Encoded = list[Any]  # a kind and its content


def attributes_of(owner: Any) -> dict[str, Any]:
    """Without the envs, and without our own objects, such as a policy, which follow the envs."""
    return {
        name: value
        for name, value in getattr(owner, "__dict__", {}).items()
        if name not in _OF_EVERY_WRAPPER
        and not isinstance(value, _NO_STATE)
        and not type(value).__module__.startswith(("jb_env.", "jb_agents."))
    }


class WrapperState:
    def __init__(self, wrappers: Sequence[Any]) -> None:
        self._wrappers = wrappers
        self._at_first = dict(self._opaque(self._states()))
        self._restored: Path | None = None

    def _states(self) -> list[dict[str, _Encoded]]:
        return [_state_of(each) for each in self._wrappers]

    def _opaque(self, states: list[dict[str, _Encoded]]) -> Iterator[tuple[str, str]]:
        for wrapper, state in zip(self._wrappers, states, strict=True):
            yield from _opaque_in(state, type(wrapper).__name__)

    def save(self, path: Path) -> None:
        states = self._states()
        lost = [name for name, now in self._opaque(states) if now != self._at_first.get(name, "")]
        if lost:
            warn(_cannot_keep(lost[0]))
        document = {"states": states, "lost": lost}
        documents.write(path, documents.header("wrappers", VERSION) | document)

    def restore(self, path: Path) -> None:
        if path == self._restored:
            return
        with documents.reading(path, "wrappers", VERSION) as document:
            try:
                lost = list(document["lost"])
                for wrapper, state in zip(self._wrappers, document["states"], strict=True):
                    lost += _restore(wrapper, state, type(wrapper).__name__)
            except Exception as error:  # NumPy and torch raise many kinds.
                raise FormatError(f"the wrappers' state does not fit them ({error!r})") from None
        if lost:
            raise UserError(_cannot_keep(lost[0]))
        self._restored = path


def _cannot_keep(name: str) -> str:
    return (
        f"{name} changes during training and cannot be stored, so the run cannot be resumed; "
        f"keep a wrapper's state in numbers, arrays, lists, dicts, or objects with a state_dict"
    )


def _state_of(owner: Any, depth: int = 3) -> dict[str, _Encoded]:
    state: dict[str, _Encoded] = {}
    for name, value in attributes_of(owner).items():
        try:
            if hasattr(value, "load_state_dict") and not isinstance(value, type):
                state[name] = ["state_dict", _encode(value.state_dict())]
            elif depth and _is_plain_object(value):
                state[name] = ["object", _state_of(value, depth - 1)]
            else:
                state[name] = _encode(value)
        except (TypeError, RecursionError):
            state[name] = ["opaque", _digest(value)]
    return state


def _is_plain_object(value: Any) -> bool:
    module = sys.modules.get(name := type(value).__module__)
    is_known = not module or is_users(module) or name.startswith("gymnasium.wrappers")
    is_known |= type(value).__name__ == "SimpleNamespace"
    return is_known and hasattr(value, "__dict__") and not isinstance(value, dict | list | type)


def _digest(value: Any) -> str:
    try:
        return hashlib.sha256(cloudpickle.dumps(value)).hexdigest()
    except Exception:  # What cannot even be copied is a lock, a connection or the like.
        return ""


def _opaque_in(state: dict[str, _Encoded], owner: str) -> Iterator[tuple[str, str]]:
    for name, (kind, content) in state.items():
        if kind == "opaque":
            yield f"{owner}.{name}", content
        elif kind == "object":
            yield from _opaque_in(content, f"{owner}.{name}")


def _restore(owner: Any, state: dict[str, _Encoded], path: str) -> Iterator[str]:
    """This yields the name of each object that the new wrapper lacks, and so cannot fill."""
    for name, (kind, content) in state.items():
        present = vars(owner).get(name)
        if kind in ("object", "state_dict") and not hasattr(present, "__dict__"):
            yield f"{path}.{name}"
        elif kind == "object":
            yield from _restore(present, content, f"{path}.{name}")
        elif kind == "state_dict":
            vars(owner)[name].load_state_dict(_decode(content))
        elif kind != "opaque":
            vars(owner)[name] = _into(present, _decode([kind, content]))


def _into(present: Any, value: Any) -> Any:
    """A container is filled in place, so that it keeps its type, its limit and its other users."""
    if isinstance(present, dict) and isinstance(value, dict):
        present.clear()
        for key, each in value.items():
            present[key] = each
    elif isinstance(present, list | collections.deque) and type(present) is type(value):
        present.clear()
        present.extend(value)
    else:
        return value
    return present


def _encode(value: Any) -> _Encoded:
    """Raises TypeError for what cannot be kept."""
    if isinstance(value, np.ndarray | np.generic):
        np.save(buffer := io.BytesIO(), _without_objects(value), allow_pickle=False)
        kind = "array" if isinstance(value, np.ndarray) else "number"
        return [kind, base64.b64encode(buffer.getvalue()).decode()]
    if value is None or type(value) in (bool, int, float, str):
        return ["plain", value]
    if isinstance(value, bytes):
        return ["bytes", value.hex()]
    if isinstance(value, dict):
        return ["dict", [_encode(pair) for pair in value.items()]]
    if type(value) in _CONTAINERS.values():
        return [type(value).__name__, [_encode(each) for each in value]]
    if isinstance(value, np.random.Generator) and type(value.bit_generator) is np.random.PCG64:
        return ["generator", value.bit_generator.state]
    if type(value) is random.Random:
        return ["random", _encode(value.getstate())]
    if (torch := sys.modules.get("torch")) and type(value) is torch.Tensor:
        return ["tensor", _encode(value.detach().cpu().numpy())]
    raise TypeError


def _without_objects(array: Any) -> Any:
    if array.dtype.hasobject:
        raise TypeError
    return array


def _decode(encoded: _Encoded) -> Any:
    kind, content = encoded
    match kind:
        case "array" | "number":
            array = np.lib.format.read_array(io.BytesIO(base64.b64decode(content)))
            return array if kind == "array" else array[()]
        case "plain":
            return content
        case "bytes":
            return bytes.fromhex(content)
        case "dict":
            return dict(map(_decode, content))
        case "generator":
            (bits := np.random.PCG64()).state = content
            return np.random.Generator(bits)
        case "random":
            (generator := random.Random()).setstate(_decode(content))
            return generator
        case "tensor":
            return sys.modules["torch"].from_numpy(_decode(content))
    return _CONTAINERS[kind](map(_decode, content))
