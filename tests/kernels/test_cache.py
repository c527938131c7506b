"""The kernel cache follows all that a kernel can reach, however that is imported."""

import pytest
from kit import run_python

CALLER = """
from jb_env.kernels.jit import kernel
{line}

@kernel
def outer(x):
    return {expression}
"""
CALLEE = """
from jb_env.kernels.jit import kernel
from . import constants

@kernel
def inner(x):
    return x * constants.FACTOR
"""
CALL = """
    from numba.core import event
    from mine.caller import outer
    with event.install_recorder("numba:compile") as compiled:
        print(outer(1), bool(compiled.buffer))
"""


def write_package(folder, line="from .callee import inner", expression="inner(x)"):
    (package := folder / "mine").mkdir()
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER.format(line=line, expression=expression))
    (package / "callee.py").write_text(CALLEE)
    (package / "constants.py").write_text("FACTOR = 2\n")
    return package


def call(folder, **variables):
    variables = {"NUMBA_CACHE_DIR": folder / "cache", "PYTHONDONTWRITEBYTECODE": 1} | variables
    return run_python(CALL, cwd=folder, **variables)


@pytest.mark.parametrize(
    ("line", "expression"),
    [("from .callee import inner", "inner(x)"), ("import mine.callee", "mine.callee.inner(x)")],
)
def test_editing_a_callees_constant_compiles_again(line, expression, tmp_path):
    package = write_package(tmp_path, line, expression)
    assert [call(tmp_path), call(tmp_path)] == ["2 True", "2 False"]
    (package / "constants.py").write_text("FACTOR = 3\n")
    assert call(tmp_path) == "3 True"
