"""Importing what a user names on the command line: "file.py:name" or "package.module:name".

Only a user's own arguments may come here, and never a name that was read from a data file.
"""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from jb_env.util.errors import UserError
from jb_env.util.options import refuse_unknown


def is_source(text: str) -> bool:
    """Whether this could be a Python file's path or a module's name."""
    return text.lower().endswith(".py") or all(part.isidentifier() for part in text.split("."))


def names_object(text: str) -> bool:
    source, _, name = text.rpartition(":")
    return is_source(source) and name.isidentifier()


def import_object(text: str) -> Any:
    source, _, name = text.rpartition(":")
    module = import_source(source)
    if not hasattr(module, name):
        own = [k for k, v in vars(module).items() if getattr(v, "__module__", 0) == module.__name__]
        refuse_unknown([name], own, f"name in {source}")
    return getattr(module, name)


def import_source(source: str) -> ModuleType:
    """A file, or a module that is installed or lies in the working directory."""
    is_file = source.lower().endswith(".py")
    path = Path(source).resolve()
    if is_file and not path.is_file():
        raise UserError(f"{source}: no such file; check the path")
    # A script can import the files beside it, but an installed command could not.
    if (folder := str(path.parent if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
    try:
        return _import_file(path) if is_file else importlib.import_module(source)
    except ModuleNotFoundError as error:
        raise UserError(
            f"{source} cannot be imported, because there is no module named {error.name!r}; "
            f"install it, or work in the folder that holds it"
        ) from None


def _import_file(path: Path) -> ModuleType:
    """It gets its own name if that is free, so that other processes can unpickle its classes."""
    name = path.stem
    while (origin := _origin_of(name)) not in (None, path):
        name = name.replace(".", "_") + "_"
    if origin is not None:
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _origin_of(name: str) -> Path | None:
    """The file that `import name` gives: an empty path if it is no file, None if it is free."""
    if name in sys.modules:
        return Path(getattr(sys.modules[name], "__file__", None) or "").resolve()
    if "." in name:
        return Path()
    spec = importlib.util.find_spec(name)
    return Path(spec.origin or "").resolve() if spec else None
