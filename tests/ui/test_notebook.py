"""Notebooks that run with no browser and no display."""

import base64
import io
import re

import numpy as np
import pytest
from kit import ROOT
from PIL import Image
from ui.lab import kernel_variables

nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
pytest.importorskip("anywidget")
pytestmark = pytest.mark.slow

UNWATCHED = 'plain = jb_agents.train("JB-Ice-v0", 50_000, fast=True, level=editor.level)'
LAST_FRAME = """
env = jb_env.make("JB-Minesweeper-v0", render_mode="human")
env.reset(seed=0)
env.step(40)
env.unwrapped.render_mode = "rgb_array"
import numpy
numpy.save("last.npy", env.render())
"""
FAULTY = """
def faulty(obs):
    raise KeyError("the agent's own mistake")

jb_agents.watch(faulty, "JB-Ice-v0")
"""


def pictures(cell):
    pages = [output.get("data", {}).get("text/html", "") for output in cell.outputs]
    found = re.findall('data:image/jpeg;base64,([^"]*)', "".join(pages))
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """The folder, the cells of the manual's page, and three more."""
    folder = tmp_path_factory.mktemp("notebook")
    page = re.findall("```py\n(.*?)```", (ROOT / "docs/notebooks.md").read_text(), re.DOTALL)
    cells = list(map(nbformat.v4.new_code_cell, [*page, UNWATCHED, LAST_FRAME, FAULTY]))
    cells[-1].metadata.tags = ["raises-exception"]
    client = nbclient.NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=600)
    client.execute(cwd=folder, env=kernel_variables(folder))
    return folder, cells[: len(page)], cells[len(page) :]


def test_each_cell_of_the_manual_keeps_one_small_picture(ran):
    assert len(ran[1]) == 5
    for cell in ran[1]:
        (picture,) = pictures(cell)
        assert np.array(picture).std() > 20
        assert len(str(cell.outputs)) < 130_000


def test_watching_a_training_does_not_change_it(ran):
    watched, plain = (dict(np.load(each)) for each in sorted(ran[0].glob("runs/*/policy.npz")))
    np.testing.assert_equal(watched, plain)
    assert "finished" in str(ran[1][3].outputs)


def test_a_trainings_progress_comes_as_plain_lines(ran):
    printed = "".join(output.get("text", "") for output in ran[1][3].outputs)
    assert "100% return" in printed
    assert not {"\x1b", "\r"} & set(printed)


def test_the_human_render_mode_ends_on_its_last_frame(ran):
    (picture,), last = pictures(ran[2][1]), np.load(ran[0] / "last.npy")
    shown = np.array(picture.resize(last.shape[1::-1], Image.BOX), float)
    assert np.abs(shown - last).mean() < 10


def test_an_agents_mistake_is_raised_in_its_cell(ran):
    assert [output.get("ename") for output in ran[2][2].outputs] == ["KeyError"]
