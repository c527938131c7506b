"""The private parts of Numba that make us faster. If one changes, we warn once and do without."""

import functools
import pkgutil
from typing import Any

from jb_env.kernels.notices import warn_of_change
from jb_env.kernels.types import Kernel

_OPTIONS = "numba.core.cpu:CPUTargetOptions"
# What cache.py overrides or calls outside of its own guards.
_CACHE_HOOKS = (
    "numba.core.caching:NullCache.load_overload",
    "numba.core.caching:NullCache.save_overload",
    "numba.core.caching:FunctionCache._load_overload",
    "numba.core.registry:cpu_target.typing_context.refresh",
    "numba.core.registry:cpu_target.target_context.refresh",
)
# What callees.py overrides or calls.
_LIBRARY_HOOKS = (
    "numba.core.codegen:JITCodeLibrary._optimize_functions",
    "numba.core.codegen:JITCodeLibrary._optimize_final_module",
    "numba.core.codegen:JITCodeLibrary._finalize_final_module",
    "numba.core.codegen:JITCodeLibrary._get_module_for_linking",
    "numba.core.codegen:JITCodeLibrary.get_defined_functions",
    "numba.core.compiler:Compiler.compile_extra",
)


def known_options(**options: bool) -> dict[str, bool]:
    """Those of these compiler options that the installed Numba has."""
    return {name: value for name, value in options.items() if _exists(f"{_OPTIONS}.{name}")}


def callee_options(function: Kernel) -> dict[str, Any]:
    """The compiler's options for a function that Python never calls."""
    options: dict[str, Any] = known_options(no_cpython_wrapper=True, no_cfunc_wrapper=True)
    # Kernels that call each other in a circle need machine code of their own. None of ours do.
    is_ours = str(function.__module__).partition(".")[0] in ("jb_env", "jb_agents")
    if is_ours and len(options) == 2 and all(map(_exists, _LIBRARY_HOOKS)):
        from jb_env.kernels.callees import CalleeCompiler

        options["pipeline_class"] = CalleeCompiler
    return options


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
