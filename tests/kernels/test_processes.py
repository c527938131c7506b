"""Imports, Numba's cache, and other processes."""

import json
import shutil
import textwrap
from pathlib import Path

import gymnasium
import pytest
from kit import KINDS, assert_same, every_kind, rollout, run_python

import jb_env


@pytest.fixture
def package_copy(tmp_path, monkeypatch):
    """A folder in which `import jb_env` finds a copy of the package, without its cache."""
    monkeypatch.setenv("NUMBA_OPT", "0")  # It compiles sooner.
    source = Path(jb_env.__file__).parent
    shutil.copytree(source, tmp_path / "jb_env", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_the_prefixed_id_steps_and_renders_without_pygame_or_torch():
    code = f"""
        import sys, gymnasium
        for env_id in {KINDS}:
            env = gymnasium.make("jb_env:" + env_id, render_mode="rgb_array")
            env.reset()
            env.step(0)
            assert env.render().ndim == 3
        import jb_agents
        jb_agents.load("ppo", env)(env.reset()[0])
        print(sorted({{"pygame", "torch", "stable_baselines3"}} & set(sys.modules)))
    """
    assert run_python(code, DISPLAY=None, SDL_VIDEODRIVER=None) == "[]"


@pytest.mark.parametrize("context", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_async_vector_env_works_after_native_threads(context):
    native = jb_env.make_vec("JB-Ice-v0", 2, num_threads=2)
    native.reset(seed=0)
    expected = rollout(native, 10)
    makers = [lambda: gymnasium.make("jb_env:JB-Ice-v0")] * 2
    workers = gymnasium.vector.AsyncVectorEnv(makers, context=context)
    workers.reset(seed=0)
    assert_same(rollout(workers, 10), expected)
    workers.close()


def test_stepping_leaves_torchs_thread_count_alone():
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)
    envs = jb_env.make_vec("JB-Ice-v0", 8, num_threads=2)
    envs.reset()
    rollout(envs, 2)
    assert torch.get_num_threads() == 1


@pytest.mark.slow
def test_a_second_process_runs_every_game_correctly_without_compiling():
    code = f"""
        import json, jb_env, golden
        from numba.core import event
        with event.install_recorder("numba:compile") as compiled:
            digests = [golden.digest(env_id, "grid") for env_id in {KINDS}]
        print(json.dumps([len(compiled.buffer), digests]))
    """
    import golden

    expected = [golden.digest(env_id, "grid") for env_id in KINDS]
    assert json.loads(run_python(code)) == [0, expected]


@every_kind
@pytest.mark.slow
def test_cached_kernels_run_without_numbas_compiler(env_id):
    code = f"""
        import sys, jb_agents, jb_env
        env = jb_env.make({env_id!r}, obs_type="pixels", frame_stack=2, render_mode="rgb_array")
        env.reset(seed=0)
        total = env.step(1)[0].sum() + env.render().sum()
        is_lean = "numba.np.arraymath" not in sys.modules
        result = total, jb_agents.load("expert", env)(None)
    """
    exec(textwrap.dedent(code), here := {})
    assert run_python(code + "    print(is_lean, result)") == f"True {here['result']}"


SPEED_AFTER_A_STEP = """
    import jb_env
    from numba.core import event
    with event.install_recorder("numba:compile") as compiled:
        env = jb_env.make("JB-Ice-v0", sticky_actions=0)
        env.reset()
        env.step(3)
    modules = {each.data["dispatcher"].py_func.__module__ for _, each in compiled.buffer}
    print(round(float(env.unwrapped.state["vz"]), 3), *sorted(m for m in modules if ".games." in m))
"""


@pytest.mark.slow
def test_only_what_is_used_compiles_and_an_edited_callee_compiles_again(package_copy):
    speed, *modules = run_python(SPEED_AFTER_A_STEP, cwd=package_copy, NUMBA_CACHE_DIR=None).split()
    assert speed == "0.448"
    assert modules == ["jb_env.games.jumpyball.observe", "jb_env.games.jumpyball.rules"]
    rules = package_copy / "jb_env/games/jumpyball/rules.py"
    twice = "    _accelerate(s, push + push)"
    rules.write_text(rules.read_text().replace("    _accelerate(s, push)", twice))
    assert run_python(SPEED_AFTER_A_STEP, cwd=package_copy, NUMBA_CACHE_DIR=None).startswith(
        "0.896"
    )


@pytest.mark.slow
def test_it_runs_where_no_cache_can_be_written(package_copy):
    # A file in each folder's place stops the superuser too, whom permissions would not.
    for module in list(package_copy.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    (home := package_copy / "home").touch()
    variables = {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": None}
    assert run_python(SPEED_AFTER_A_STEP, cwd=package_copy, **variables).startswith("0.448")
    assert not list(package_copy.rglob("*.nbi"))


@pytest.mark.slow
def test_a_missing_extra_is_one_line_that_says_what_to_install():
    code = """
        import contextlib, sys
        sys.modules["stable_baselines3"] = sys.modules["pygame"] = None
        from jb_env.cli import main
        with contextlib.redirect_stderr(sys.stdout):
            print(main(["train", "JB-Ice-v0", "--learner", "sb3"]), main(["play"]))
    """
    train, play, statuses = run_python(code).splitlines()
    assert 'pip install ".[train]"' in train
    assert 'pip install ".[play]"' in play
    assert statuses == "2 2"
