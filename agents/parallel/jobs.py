"""Long jobs that report while they run, and how they travel to another process.

`processes.py` runs them on this machine, and `ray_cluster.py` on a cluster.
"""

import contextlib
import functools
import importlib.machinery
import io
import pickle
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, TypeAlias

import cloudpickle

from jb_agents.parallel import variables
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


def pack(job: Job, code: Iterable[Any], *, for_other_machines: bool, with_torch: bool) -> bytes:
    """A job as bytes, with the definitions of those of `code` that its worker could not import.

    What a script or a notebook defines is always included, and so are the present variables of the
    user's modules that the worker will import.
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
            (trial := _Pickler(io.BytesIO())).dump(job)
            changes = _variables_behind(trial.imported)
            settings = variables.torch_settings() if with_torch else []
            pickler = _Pickler(packed := io.BytesIO())
            # The definitions are pickled last, so by then they are all that the rest refers to.
            pickler.dump(
                functools.partial(_prepare_and_do, job, changes, settings, pickler.definitions)
            )
            return packed.getvalue()
        except (pickle.PicklingError, TypeError) as error:
            raise UserError(
                f"your learner, wrappers or game cannot be sent to another process ({error}); "
                f"create that object inside your class, not in a global variable"
            ) from None


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """It notes what travels as a definition, and which modules the worker will import."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.definitions: list[Any] = []
        self.imported: set[ModuleType] = set()
        self._modules = {"__main__", *cloudpickle.list_registry_pickle_by_value()}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType | type | FunctionType):
            named = variables.modules_named_in(value)
            self.imported |= {each for each in named if each.__name__ not in self._modules}
        if isinstance(value, type | FunctionType) and value.__module__ in self._modules:
            module = sys.modules[value.__module__]
            if getattr(module, value.__name__, None) is value and value not in self.definitions:
                self.definitions.append(value)
        return super().reducer_override(value)


def _variables_behind(modules: Iterable[ModuleType]) -> list[variables.Variable]:
    """Of the user's modules among these, and of hers that those import."""
    found: list[ModuleType] = []
    waiting, by_value = list(modules), {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    while waiting:
        module = waiting.pop()
        is_new = module not in found and module.__name__ not in by_value
        if is_new and is_users(module) and _is_importable(module):
            found.append(module)
            for value in list(vars(module).values()):
                waiting += variables.modules_named_in(value)
    return [each for module in found for each in variables.variables_of(module)]


def _prepare_and_do(
    job: Job,
    changes: Iterable[variables.Variable],
    settings: list[Any],
    definitions: Iterable[Any],
    send: Send,
) -> None:
    # Definitions get their names back, by which a learner's own `pickle` or `torch.save` goes.
    for each in definitions:
        module = sys.modules.setdefault(each.__module__, ModuleType(each.__module__))
        setattr(module, each.__name__, each)
    for variable in changes:
        variables.set_variable(variable)
    variables.set_torch_settings(settings)
    job(send)


def is_users(module: ModuleType) -> bool:
    """Whether a module is one that its user may edit, and not ours, Python's or a library's."""
    is_ours = module.__name__.partition(".")[0] in _EVERYWHERE
    return module.__name__ == "__main__" or not (is_ours or _is_installed(module))


def _is_installed(module: ModuleType) -> bool:
    package = sys.modules.get(module.__name__.partition(".")[0], module)
    file = getattr(module, "__file__", None) or getattr(package, "__file__", None) or ""
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def _is_importable(module: ModuleType) -> bool:
    """Whether a new process with our `sys.path` finds this module under its name."""
    found = importlib.machinery.PathFinder.find_spec(module.__name__.partition(".")[0])
    file = Path(getattr(module, "__file__", None) or "").resolve()
    homes = (found.submodule_search_locations or [found.origin or ""]) if found else []
    return _is_installed(module) or any(file.is_relative_to(Path(x).resolve()) for x in homes)
