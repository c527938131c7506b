"""The disk cache of compiled kernels. It is built on private classes of Numba."""

import hashlib
import inspect
import pickle
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache, NullCache
from numba.core.registry import cpu_target
from numba.core.serialize import dumps

from jb_env.kernels.notices import warn_of_change, warn_of_unsaved
from jb_env.util.signals import defer_signals


class _Checksummed(CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code can unpickle without an error, and then crash the process."""

    def reduce(self, result: Any) -> tuple[bytes, bytes]:
        data = dumps(super().reduce(result))
        return hashlib.sha256(data).digest(), data

    def rebuild(self, context: Any, payload: tuple[bytes, bytes]) -> Any:
        checksum, data = payload
        if hashlib.sha256(data).digest() != checksum:
            raise ValueError("the cached kernel is damaged")
        return super().rebuild(context, pickle.loads(data))

    def get_filename_base(self, *arguments: Any) -> str:
        """A short name, as Windows limits a path to 260 characters."""
        # Unlike machines that share a disk would otherwise race for one index.
        processor = cpu_target.target_context.codegen().magic_tuple()
        name = repr((super().get_filename_base(*arguments), processor))
        return hashlib.sha256(name.encode()).hexdigest()[:16]


class _Files(FunctionCache):  # type: ignore[misc]
    _impl_class = _Checksummed


class Cache(NullCache):  # type: ignore[misc]
    """What cannot be read is a miss, and what cannot be written costs one warning."""

    def __init__(self, function: Any, *, allocates: bool) -> None:
        self._allocates = allocates
        self._has_source = Path(inspect.getfile(function)).is_file()
        try:
            self._files: Any = _Files(function)
        except (RuntimeError, OSError):
            self._files = None

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self._allocates:
            _import_compiler()
        result = self._files and self._load(signature, context)
        # Two processes that save at once can leave an index that names the other's code.
        if result is not None and result.signature.args == tuple(signature):
            return result
        _import_compiler()
        return None

    def _load(self, signature: Any, context: Any, *, afresh: bool = False) -> Any:
        try:
            if afresh:
                self._files.flush()
            # The public method would first import the whole compiler and SciPy, which takes a warm
            # start from 1.0 to over 1.5 s. Code that allocates nothing needs neither.
            return self._files._load_overload(signature, context)
        except OSError:
            return None
        except Exception as error:  # A damaged pickle can raise anything.
            if not afresh:
                return self._load(signature, context, afresh=True)
            warn_of_change(error)  # An empty cache has no damage.
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            if self._files:
                self._files.save_overload(signature, result)
            elif self._has_source:
                warn_of_unsaved("no folder is writable")
        except OSError as error:
            warn_of_unsaved(f"{self._files.cache_path}: {error.strerror}")
        except (AttributeError, TypeError) as error:
            warn_of_change(error)
        except Exception as error:  # A user's kernel may hold what cannot be pickled.
            warn_of_unsaved(repr(error))


_imports = {"begun": False, "done": False}


def _import_compiler() -> None:
    """Numba's compiler cannot be imported again after an interruption, so Ctrl-C waits."""
    if _imports["done"]:
        return
    if _imports["begun"]:
        raise RuntimeError("the import of Numba's compiler was interrupted; restart Python")
    with defer_signals():
        _imports["begun"] = True
        cpu_target.typing_context.refresh()
        cpu_target.target_context.refresh()
        _imports["done"] = True
