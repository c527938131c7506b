"""Long jobs that report while they run, and how they travel to another process.

`processes.py` runs them on this machine, and `ray_cluster.py` on a cluster.
"""

import contextlib
import functools
import importlib.machinery
import io
import pickle
import site
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, TypeAlias

import cloudpickle

from jb_env.util.errors import MissingExtraError, UserError

Send: TypeAlias = Callable[[Any], None]  # hands a message to the process that started the job
Job: TypeAlias = Callable[[Send], None]
Receive: TypeAlias = Callable[[int, Any], None]  # gets a job's key, and a message or its Failure
_EVERYWHERE = {"jb_env", "jb_agents", "jb_levels", *sys.stdlib_module_names}


class Failure(NamedTuple):
    cause: str
    traceback: str = ""  # empty where the cause says all, as for a user's mistake


def attempt(job: Job | bytes, send: Send) -> Failure | None:
    """Do a job, which may be packed. Ctrl-C is no failure, and is raised."""
    try:
        (pickle.loads(job) if isinstance(job, bytes) else job)(send)
    except (UserError, MissingExtraError) as error:
        return Failure(str(error))
    except (Exception, SystemExit) as error:
        return Failure(f"{type(error).__name__}: {error}", traceback.format_exc())
    return None


def pack(job: Job, code: Iterable[Any], *, for_other_machines: bool) -> bytes:
    """A job as bytes, with the definitions of those of `code` that its worker could not import.

    What a script or a notebook defines is always included.
    """
    names = (getattr(getattr(each, "func", each), "__module__", None) for each in code)
    modules = {sys.modules[name] for name in names if name in sys.modules and name != "__main__"}
    is_reachable = _is_installed if for_other_machines else _is_importable
    already = cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as registered:
        for module in modules:
            is_there = module.__name__.partition(".")[0] in _EVERYWHERE or is_reachable(module)
            if not (is_there or module.__name__ in already):
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            pickler = _Pickler(packed := io.BytesIO())
            # The list is pickled after the job, so by then it has all that the job refers to.
            pickler.dump(functools.partial(_define_and_do, job, pickler.definitions))
            return packed.getvalue()
        except (pickle.PicklingError, TypeError) as error:
            raise UserError(
                f"your learner, wrappers or game cannot be sent to another process ({error}); "
                f"create that object inside your class, not in a global variable"
            ) from None


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """It notes the classes and functions that travel as definitions."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.definitions: list[Any] = []
        self._modules = {"__main__", *cloudpickle.list_registry_pickle_by_value()}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and value.__module__ in self._modules:
            module = sys.modules[value.__module__]
            if getattr(module, value.__name__, None) is value and value not in self.definitions:
                self.definitions.append(value)
        return super().reducer_override(value)


def _define_and_do(job: Job, definitions: Iterable[Any], send: Send) -> None:
    """Give definitions their names back, by which a learner's own `pickle` or `torch.save` goes."""
    for each in definitions:
        module = sys.modules.setdefault(each.__module__, ModuleType(each.__module__))
        setattr(module, each.__name__, each)
    job(send)


def _is_installed(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    homes = [*site.getsitepackages(), site.getusersitepackages()]
    return file is not None and any(Path(file).is_relative_to(home) for home in homes)


def _is_importable(module: ModuleType) -> bool:
    """Whether a new process with our `sys.path` finds this module under its name."""
    found = importlib.machinery.PathFinder.find_spec(module.__name__.partition(".")[0])
    file = Path(getattr(module, "__file__", None) or "").resolve()
    homes = (found.submodule_search_locations or [found.origin or ""]) if found else []
    return _is_installed(module) or any(file.is_relative_to(Path(x).resolve()) for x in homes)
