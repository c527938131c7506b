"""The docs' Python runs, their tables are current, and their links lead somewhere."""

import re
import runpy
import subprocess
import sys

import pytest
from kit import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
@pytest.mark.slow
def test_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))  # A page may change it.
    monkeypatch.syspath_prepend(EXAMPLES)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert len(names) > 1


@every_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_generated_tables_are_current():
    for page, text in runpy.run_path(str(ROOT / "docs/build.py"))["pages"]().items():
        assert page.read_text() == text, "run python docs/build.py"


JAX_CHECK = """
import jax, numpy as np, jb_env
from jax_rollout import JaxEnvs, linear_policy, make_rollout

envs = JaxEnvs("JB-Random-v0", 4, max_episode_steps=20)
rollout, obs = make_rollout(envs, linear_policy, 30), envs.reset(seed=0)
plain = jb_env.make_vec("JB-Random-v0", 4, autoreset_mode="SameStep", max_episode_steps=20)
expected = plain.reset(seed=0)[0]
for key in jax.random.split(jax.random.key(0), 2):
    obs, batch = rollout(np.zeros((326, 18), np.float32), obs, key)
    batch = jax.device_get(batch)
    assert batch["truncated"].any()
    for step, actions in enumerate(batch["actions"]):
        assert np.array_equal(batch["obs"][step], expected)
        expected, *results, _ = plain.step(actions)
        for name, values in zip(("rewards", "terminated", "truncated"), results):
            assert np.array_equal(batch[name][step], values.astype(np.float32))
"""


@pytest.mark.slow
def test_the_jax_example_plays_as_the_vector_env_does():
    # JAX starts threads, which would make it unsafe for later tests to fork.
    script = JAX_CHECK + "import runpy; runpy.run_module('jax_rollout', run_name='__main__')"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=EXAMPLES, text=True)
    assert output.startswith("32,768 steps")
