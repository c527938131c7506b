"""What a script has changed since its imports, for a worker that imports everything afresh.

That is the variables of the user's modules and classes, and torch's settings.
"""

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle


class Variable(NamedTuple):
    module: str
    owner: str | None  # the class in that module, if it is a class's
    name: str
    pickled: bytes


def variables_of(module: ModuleType) -> Iterator[Variable]:
    """Those that can travel. The others, such as open files, stay as the import makes them."""
    owners: dict[str | None, Any] = {None: module}
    owners |= {k: v for k, v in vars(module).items() if _is_class_of(module, v)}
    for owner, holder in owners.items():
        for name, value in list(vars(holder).items()):
            is_variable = not (name.startswith("__") or _is_definition(name, value))
            if is_variable and (pickled := _dumps(value)):
                yield Variable(module.__name__, owner, name, pickled)


def _is_class_of(module: ModuleType, value: Any) -> bool:
    return isinstance(value, type) and value.__module__ == module.__name__


def _is_definition(name: str, value: Any) -> bool:
    """A function or class under its own name, or a part of a game, which the import gives again."""
    if isinstance(value, staticmethod | classmethod | property) or name == "_abc_impl":
        return True
    if type(value).__module__.startswith(("jb_env.gamekit", "jb_env.kernels")):
        return True
    is_from_script = getattr(value, "__module__", None) == "__main__"
    return callable(value) and getattr(value, "__name__", None) == name and not is_from_script


def _dumps(value: Any) -> bytes | None:
    with contextlib.suppress(Exception):  # A user's object can raise anything.
        return bytes(cloudpickle.dumps(value))
    return None


def set_variable(variable: Variable) -> None:
    # Another machine may lack the module, and an enum's members cannot be set.
    with contextlib.suppress(ModuleNotFoundError, AttributeError, TypeError):
        module, name = importlib.import_module(variable.module), variable.name
        holder = getattr(module, variable.owner) if variable.owner else module
        if name not in vars(holder) or _dumps(vars(holder)[name]) != variable.pickled:
            setattr(holder, name, cloudpickle.loads(variable.pickled))


def modules_named_in(value: Any) -> Iterator[ModuleType]:
    """The module that a value is or comes from, and those that a function imports as it runs."""
    if isinstance(value, ModuleType):
        yield value
        return
    names = [getattr(value, "__module__", None)]
    members = vars(value).values() if isinstance(value, type) else [value]
    codes = [each.__code__ for each in members if isinstance(each, FunctionType)]
    for code in codes:
        names += code.co_names
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    yield from (sys.modules[n] for n in names if isinstance(n, str) and sys.modules.get(n))


def _torch_switches(torch: Any) -> list[tuple[Callable[[], Any], Callable[[Any], Any]]]:
    cudnn = torch.backends.cudnn
    return [
        (torch.get_num_threads, torch.set_num_threads),
        (torch.get_default_dtype, torch.set_default_dtype),
        (torch.get_default_device, torch.set_default_device),
        (torch.get_float32_matmul_precision, torch.set_float32_matmul_precision),
        (torch.get_deterministic_debug_mode, torch.set_deterministic_debug_mode),
        (torch.is_grad_enabled, torch.set_grad_enabled),
        (lambda: flushes_denormals(torch), torch.set_flush_denormal),
        (lambda: cudnn.deterministic, lambda value: setattr(cudnn, "deterministic", value)),
        (lambda: cudnn.benchmark, lambda value: setattr(cudnn, "benchmark", value)),
    ]


def flushes_denormals(torch: Any) -> bool:
    """torch has no way to ask."""
    return bool(torch.tensor(1e-30, dtype=torch.float32, device="cpu") * 1e-10 == 0)


def torch_settings() -> list[Any]:
    torch = sys.modules.get("torch")
    return [get() for get, _ in _torch_switches(torch)] if torch else []


def set_torch_settings(settings: list[Any]) -> None:
    switches = _torch_switches(importlib.import_module("torch")) if settings else []
    for (get, change), value in zip(switches, settings, strict=True):
        if get() != value:
            change(value)
