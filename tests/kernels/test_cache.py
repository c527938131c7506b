"""The kernel cache follows all that a kernel can reach, however that is imported."""

import pytest
from kit import run_python

from jb_env.kernels import cache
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
def test_editing_a_callees_constant_compiles_again(line, expression, tmp_path):
    package = write_package(tmp_path, line, expression)
    assert [call(tmp_path), call(tmp_path)] == ["2 True", "2 False"]
    (package / "constants.py").write_text("FACTOR = 3\n")
    assert call(tmp_path) == "3 True"


def flip_a_byte(content):
    return content[: len(content) // 2] + b"\xcc" + content[len(content) // 2 + 1 :]


@pytest.mark.parametrize(("pattern", "damage"), [("*.nbi", lambda _: b""), ("*.nbc", flip_a_byte)])
def test_a_damaged_cache_is_a_miss_and_is_written_anew(pattern, damage, tmp_path):
    write_package(tmp_path)
    call(tmp_path)
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert [call(tmp_path), call(tmp_path)] == ["2 True", "2 False"]


def test_a_cache_that_cannot_be_written_is_skipped(tmp_path):
    write_package(tmp_path)
    full_disk = "\n    import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert (
        run_python(full_disk + CALL, cwd=tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache") == "2 True"
    )


def test_the_key_covers_numbas_version_its_settings_and_the_processor(monkeypatch):
    keys = {cache.digest(mix)}
    monkeypatch.setattr(cache.numba, "__version__", "0.0")
    keys.add(cache.digest(mix))
    monkeypatch.setattr(cache.numba.config, "OPT", 0)
    keys.add(cache.digest(mix))
    monkeypatch.setattr(
        type(cache.cpu_target.target_context.codegen()), "magic_tuple", lambda _: ""
    )
    assert len(keys | {cache.digest(mix)}) == 4


@pytest.mark.parametrize(
    ("interrupt", "expected"),
    [("signal.raise_signal(signal.SIGINT)", "2"), ("raise KeyboardInterrupt", "restart Python")],
)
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
