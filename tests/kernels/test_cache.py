"""The kernel cache follows all that a kernel can reach, however that is imported."""

import sys

import numba
import pytest
from kit import run_python

from jb_env.kernels import cache
from jb_env.kernels.digest import digest
from jb_env.kernels.rng import mix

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
@pytest.mark.slow
def test_editing_a_callees_constant_compiles_again(line, expression, tmp_path):
    package = write_package(tmp_path, line, expression)
    assert [call(tmp_path), call(tmp_path)] == ["2 True", "2 False"]
    (package / "constants.py").write_text("FACTOR = 3\n")
    assert call(tmp_path) == "3 True"


@pytest.mark.slow
def test_a_users_kernels_may_call_each_other_in_a_circle(tmp_path):
    functions = """
@kernel
def even(n):
    if n == 0:
        return True
    return odd(n - 1)

@kernel
def odd(n):
    if n == 0:
        return False
    return even(n - 1)
"""
    write_package(tmp_path, functions, "even(x + 5)")
    assert call(tmp_path) == "True True"


def flip_a_byte(content):
    return content[: len(content) // 2] + b"\xcc" + content[len(content) // 2 + 1 :]


@pytest.mark.parametrize(("pattern", "damage"), [("*.nbi", lambda _: b""), ("*.nbc", flip_a_byte)])
@pytest.mark.slow
def test_a_damaged_cache_is_a_miss_and_is_written_anew(pattern, damage, tmp_path):
    write_package(tmp_path)
    call(tmp_path)
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert [call(tmp_path), call(tmp_path)] == ["2 True", "2 False"]


def warnings_of_two_kernels(folder, change):
    write_package(folder)
    code = f"""
        import warnings
        from numba.core import caching, codegen, cpu, dispatcher
        {change}
        with warnings.catch_warnings(record=True, action="always") as caught:
            import jb_env
            from mine.caller import inner, outer
            assert (outer(1), inner(2)) == (2, 4)
        for each in caught:
            print(each.message)
    """
    variables = {"NUMBA_CACHE_DIR": folder / "cache", "PYTHONDONTWRITEBYTECODE": 1}
    return run_python(code, cwd=folder, **variables).splitlines()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.slow
def test_a_cache_that_cannot_be_written_costs_one_warning(tmp_path):
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    (warning,) = warnings_of_two_kernels(tmp_path, full_disk)
    assert f"cannot be cached ({tmp_path}" in warning
    assert "NUMBA_CACHE_DIR" in warning


@pytest.mark.parametrize(
    "change",
    [
        "del caching.Cache._load_overload",
        "caching.Cache._load_overload = lambda self, signature, context, more: None",
        "del caching.CompileResultCacheImpl",
        "del cpu.CPUTargetOptions.__bases__[0]._nrt",
    ],
)
@pytest.mark.slow
def test_a_change_to_a_private_part_of_numba_costs_one_warning(change, tmp_path):
    (warning,) = warnings_of_two_kernels(tmp_path, change)
    assert f"Numba {numba.__version__} has changed" in warning


def test_a_cache_file_has_a_short_name_that_covers_the_processor(monkeypatch):
    names = {cache._Checksummed(mix.__wrapped__).filename_base}
    codegen = type(cache.cpu_target.target_context.codegen())
    monkeypatch.setattr(codegen, "magic_tuple", lambda _: "")
    names.add(cache._Checksummed(mix.__wrapped__).filename_base)
    assert [len(name) for name in names] == [16, 16]


def test_the_key_covers_numbas_version_and_its_settings(monkeypatch):
    keys = {digest(mix)}
    monkeypatch.setattr(numba, "__version__", "0.0")
    keys.add(digest(mix))
    monkeypatch.setattr(numba.config, "OPT", 0)
    assert len(keys | {digest(mix)}) == 3


@pytest.mark.parametrize(
    ("interrupt", "expected"),
    [("signal.raise_signal(signal.SIGINT)", "2"), ("raise KeyboardInterrupt", "restart Python")],
)
@pytest.mark.slow
def test_ctrl_c_while_the_compiler_is_imported(interrupt, expected, tmp_path):
    write_package(tmp_path)
    code = f"""
        import signal, sys
        from mine.caller import outer

        class Interrupter:
            def find_spec(self, name, *_):
                if name == "numba.np.arraymath":
                    sys.meta_path.remove(self)
                    {interrupt}

        sys.meta_path.insert(0, Interrupter())
        try:
            outer(1)
        except KeyboardInterrupt:
            try:
                print(outer(1))
            except RuntimeError as error:
                print(error)
    """
    assert run_python(code, cwd=tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache").endswith(expected)


@pytest.mark.parametrize("module", ["math_quiz", "numba_tricks.rules", None])
def test_a_users_module_counts_whatever_it_is_called(module):
    def digest_with(factor):
        names = {"__name__": module}
        exec(f"def inner(x): return x * {factor}\ndef outer(x): return inner(x)", names)
        return digest(names["outer"])

    assert digest_with(2) == digest_with(2) != digest_with(3)
