"""The private parts of Numba that make us faster. If one changes, we warn once and do without."""

import functools
import pkgutil
from typing import Any

from jb_env.kernels.notices import warn_of_change

_OPTIONS = "numba.core.cpu:CPUTargetOptions"
# What cache.py overrides or calls outside of its own guards.
_CACHE_HOOKS = (
    "numba.core.caching:NullCache.load_overload",
    "numba.core.caching:NullCache.save_overload",
    "numba.core.caching:FunctionCache._load_overload",
    "numba.core.registry:cpu_target.typing_context.refresh",
    "numba.core.registry:cpu_target.target_context.refresh",
)


def known_options(**options: bool) -> dict[str, bool]:
    """Those of these compiler options that the installed Numba has."""
    return {name: value for name, value in options.items() if _exists(f"{_OPTIONS}.{name}")}


def callee_options() -> dict[str, bool]:
    """The compiler's options for a function that Python never calls."""
    return known_options(no_cpython_wrapper=True, no_cfunc_wrapper=True)


@functools.cache
def checking_options() -> dict[str, Any]:
    """The options that make a kernel's errors name their line. Indices are checked without them."""
    try:
        from jb_env.kernels.checking_compiler import CheckingCompiler
    except (ImportError, AttributeError, TypeError) as error:
        warn_of_change(error)
        return {}
    return {"pipeline_class": CheckingCompiler}


def attach_cache(dispatcher: Any, *, allocates: bool) -> None:
    """Give a compiled function our disk cache in place of Numba's."""
    if not all(map(_exists, _CACHE_HOOKS)):
        return
    try:
        from jb_env.kernels.cache import Cache

        cache = Cache(dispatcher.py_func, allocates=allocates)
        del dispatcher._cache  # It raises if the attribute was renamed, as setting it would not.
        dispatcher._cache = cache
    except (ImportError, AttributeError, TypeError) as error:
        warn_of_change(error)


@functools.cache
def _exists(name: str) -> bool:
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        warn_of_change(error)
        return False
    return True
