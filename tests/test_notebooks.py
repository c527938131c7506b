"""Each notebook stands alone, and each lesson's exercises and learners work."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from compiled import copy_kernels
from filelock import FileLock
from kit import ROOT
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell
from notebook_kit import NOTEBOOKS, execute, read, tagged

LESSONS = [path for path in NOTEBOOKS if path.parent.name == "course"]
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)

# The research notebooks run with these in place of their own sizes. Lessons run as they are.
SMALL = """
SEEDS, STEPS, CURRICULUM_STEPS, EPISODES, EFFORT = 2, 20_000, 20_000, 2, 0.01
PRACTICE_LEVELS, PRACTICE_STEPS, SETTINGS = 1, 20_000, [0, 0.5]
"""
# What each lesson tells its reader, as checks on its variables. Each is over at least three seeds.
CLAIMS = {
    "1_the_loop": """
assert sum(play(careful)) > sum(play(full_speed)) + 30
assert jb_agents.evaluate(make_driver(8, 14), env, episodes=3, seed=0).success_rate == 0
assert len(searches) == 3
assert all(each[0] < 10 and each[-1] > score([5, 3]) for each in searches), searches
same_rules = jb_env.make("JB-Ice-v0", level=level, lives=1, time_penalty=2, max_episode_steps=600)
assert jb_agents.evaluate(run, same_rules, episodes=10).mean_return > sum(play(careful))
import json
assert json.loads((run / "run.json").read_text())["options"]["time_penalty"] == 2
""",
    "2_value": """
assert [follow(q_learning(game, 3000, seed=seed))[1] for seed in range(3)] == [15, 15, 15]
assert follow(tables[0.7])[1] == 12
assert len(real_curves) == 3
assert all(each[-1] > max(each[0] + 30, 70) for each in real_curves), real_curves
""",
    "3_policy_gradients": """
assert len(runs) == 3
assert all(run["curve"]["return"][0] < 20 < run["return"] for run in runs), runs
assert np.median([run["return"] for run in runs]) > 50, runs  # One seed may be unlucky.
assert np.std(estimates["with a baseline"]) < 0.7 * np.std(estimates["without a baseline"])
assert ratios["PPO"].std() < 0.5 * ratios["without clipping"].std()
assert ppo_result.difference("30 clipped passes", "one pass").low > 10
""",
    "4_what_goes_wrong": """
def rates(result):
    assert all(len(row["values"]) == 6 for row in result.rows)
    return [np.median(row["values"]) for row in result.rows]  # One seed may be unlucky.

cheap, dear = (row["values"] for row in penalty_result.rows)
assert min(cheap) > 0.6 and np.median(dear) < 0.3, penalty_result
assert min(cure_result.rows[-1]["values"]) > 0.6, cure_result
assert on_test.difference("100 levels", "1 level").low > 0, on_test
one, many = rates(on_test)
assert rates(on_the_one)[0] > 0.8 and many > max(0.8, one + 0.2), (on_the_one, on_test)
before, after = rates(on_trap)
assert before < 0.5 and after > 0.7, on_trap
""",
}


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def outputs(cells):
    return [output for cell in cells for output in cell.get("outputs", [])]


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


def pictures(cells):
    shown = [output.get("data", {}) for output in outputs(cells)]
    return sum("image/png" in data or "<img" in data.get("text/html", "") for data in shown)


@every_notebook
def test_a_notebook_starts_with_the_install_cell(path):
    notebook = read(path)
    first, *rest = code_cells(notebook)
    assert "jupyter lab" in notebook.cells[0].source
    assert first.source == code_cells(read(NOTEBOOKS[0]))[0].source
    assert re.findall("%pip.*", first.source) == [
        '%pip install --quiet "jb-env[notebooks] @ {url}"'
    ]
    assert not re.search(r"pip |PYTEST|environ\b", "".join(cell.source for cell in rest))


@every_notebook
def test_a_notebook_is_stored_small_and_clean(path):
    cells = code_cells(read(path))
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert pictures(cells) >= 3
    assert path.stat().st_size < 500_000
    stored = re.sub(r"[\w+/=]{200,}", "", json.dumps(outputs(cells)))  # without the pictures
    assert not re.findall(r'"error"|widget-view|site-packages|/(?:tmp|home|root|Users)/\S*', stored)


@every_notebook
def test_a_notebooks_links_lead_somewhere(path):
    text = "".join(cell.source for cell in read(path).cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert links
    assert [link for link in links if not (path.parent / link).exists()] == []


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_each_exercise_has_a_check_and_a_solution(path):
    tags = [tag for cell in read(path).cells for tag in cell.metadata.get("tags", [])]
    assert tags == ["install", *["exercise", "check", "solution"] * 3]


def check_of(path, number):
    """A function that gives an exercise's check an answer. No kernel and no training is needed."""
    notebook, names = read(path), {}
    cells, check = code_cells(notebook), tagged(notebook, "check")[number]
    with matplotlib.rc_context():
        exec(cells[1].source, names)
    names["draw_levels"] = lambda _: None
    exec("".join(cell.source for cell in cells if cell.source.startswith("gaps = ")), names)
    name = re.search(r"def (\w+)", tagged(notebook, "exercise")[number].source)[1]
    return lambda answer: exec(check.source, names | {name: answer})


@pytest.mark.parametrize("number", range(3))
@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_check_says_what_was_returned(path, number, capsys):
    check = check_of(path, number)
    for result in (None, [7], "7", np.ones((2, 2))):
        check(lambda *_, result=result: result)
        said = capsys.readouterr().out
        assert said.startswith(f"Not quite. Your function returned {repr(result)[:5]}")


@pytest.mark.parametrize("speed", [8, 9, 10])
def test_the_hint_for_the_jumper_leads_to_a_pass(speed, capsys):
    def jumper(obs):
        return 3 * (10 * obs["ball"][9] < speed) + 9 * (0 in obs["tiles"][:4, 7])

    check = check_of(LESSONS[0], 2)
    check(lambda obs: 3)
    assert "as long as a hole is three rows ahead or nearer" in capsys.readouterr().out
    check(jumper)
    assert capsys.readouterr().out == "Correct. Well done!\n"


def copy_sources(folder):
    folder.mkdir()
    for name in ("jb_env", "agents", "levels"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return folder


def make_kernel(folder):
    """A Python with links to all of this one's packages, except ours and torch."""
    venv.create(folder)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    installed = [Path(each) for each in reversed(sys.path) if each.endswith("site-packages")]
    for name, path in {each.name: each for site in installed for each in site.iterdir()}.items():
        if not re.match(r"jb_|__|torch|stable_baselines|sb3|.*\.pth$", name):
            (packages / name).symlink_to(path)
    command = [str(folder / "bin/python"), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = folder / "kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": command, "language": "python", "display_name": "alone"}))
    return folder


def run_alone(notebook, kernel, source, folder):
    """In an empty folder, with no screen and no package index."""
    (install,) = tagged(notebook, "install")
    install.source = install.source.replace('SOURCE = ""', f"SOURCE = {str(source)!r}")
    folder.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "PYTHONPATH"):
            patch.delenv(name, raising=False)
        patch.setenv("JUPYTER_PATH", str(kernel))
        patch.setenv("XDG_DATA_HOME", str(folder.parent / "data"))
        patch.setenv("PIP_NO_INDEX", "1")
        patch.setenv("PIP_NO_BUILD_ISOLATION", "0")  # To pip, this means no isolation.
        execute(notebook, folder)


def install_only(kernel, source, folder):
    notebook = read(NOTEBOOKS[0])
    where = "import jb_agents, jb_env; print(jb_agents.__file__, importlib.util.find_spec('torch'))"
    notebook.cells = [*tagged(notebook, "install"), new_code_cell(where)]
    run_alone(notebook, kernel, source, folder)
    assert re.fullmatch(f"{re.escape(str(kernel))}/.* None\n", printed(notebook.cells[1]))


@pytest.fixture(scope="session")
def from_wheel(tmp_path_factory, worker_id):
    """A kernel and the wheel that it has installed. Workers share it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "from wheel"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            folder.mkdir()
            build = [
                sys.executable,
                "-m",
                "pip",
                "wheel",
                "-q",
                "--no-deps",
                "--no-build-isolation",
            ]
            subprocess.run([*build, copy_sources(folder / "source")], cwd=folder, check=True)
            install_only(make_kernel(folder / "venv"), *folder.glob("*.whl"), folder / "empty")
            copy_kernels(*folder.glob("venv/lib/*/site-packages"))
    return folder / "venv", *folder.glob("*.whl")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["folder", "git"])
def test_the_install_cell_takes_a_folder_or_a_git_url(kind, tmp_path):
    source = copy_sources(tmp_path / "my copy")
    if kind == "git":
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-C", source]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the sources"]):
            subprocess.run([*git, *words], check=True)
    url = source.as_uri().replace("file://", "git+file://localhost")  # Older pips need a host.
    given = url if kind == "git" else "../my copy"
    install_only(make_kernel(tmp_path / "venv"), given, tmp_path / "empty")


@pytest.mark.slow
def test_the_install_cell_asks_for_a_source(tmp_path):
    with pytest.raises(CellExecutionError) as error:
        install_only(make_kernel(tmp_path / "venv"), "", tmp_path / "empty")
    assert error.value.evalue.startswith("jb_env is not installed. Set SOURCE")


@pytest.mark.slow
@every_notebook
def test_a_notebook_runs_alone_from_a_wheel(path, from_wheel, tmp_path):
    notebook = read(path)
    own, checks = code_cells(notebook), tagged(notebook, "check")
    stored = pictures(own)
    for cell in tagged(notebook, "parameters"):
        cell.source += SMALL
    if path.stem == "1_quick_start":  # The tests on Windows run this training at its full length.
        (cell,) = [each for each in own if "watch=True" in each.source]
        cell.source = cell.source.replace("watch=True", "steps=10**5, watch=True")
    # The reader first runs everything with the blanks, and then goes back to the exercises.
    solved = [
        new_code_cell(re.search("```python\n(.*?)```", each.source, re.DOTALL)[1] + check.source)
        for each, check in zip(tagged(notebook, "solution"), checks, strict=True)
    ]
    notebook.cells += [*solved, new_code_cell(CLAIMS[path.stem] if path in LESSONS else "")]

    run_alone(notebook, *from_wheel, tmp_path / "empty")

    assert pictures(own) == stored
    assert [printed(cell)[:17] for cell in checks] == ["Not answered yet."] * len(checks)
    assert [printed(cell) for cell in solved] == ["Correct. Well done!\n"] * len(checks)
