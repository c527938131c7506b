"""No drawing is lost: each call of `jb_env.edit` finds its own work again."""

import json
import shutil
import sys
import types
import uuid

import numpy as np
import pytest
from kit import FIXTURES
from ui.driver import game_of

import jb_env
from jb_env.games.jumpyball import Level
from jb_env.ui.editor import caller
from jb_env.ui.editor.document import Document
from jb_env.ui.editor.rescue import rescue_path

PLACES = [(540, 400), (580, 400), (620, 400)]  # on the blank track
BLANK = game_of("JB-Ice-v0").editing()().blank().cells


class Notebook:
    """What a kernel is told by JupyterLab, and what a person does in a cell's editors."""

    def __init__(self, browser, monkeypatch, folder):
        self._browser, self._patch, self._folder, self._request = browser, monkeypatch, folder, {}
        shell = types.SimpleNamespace(get_parent=lambda: self._request)
        monkeypatch.setattr("jb_env.core.display.notebook.notebook_shell", lambda: shell)
        self.open("first.ipynb")

    def open(self, name, cells=("one", "two"), minor=5):
        stored = {"cells": [{"id": each} for each in cells], "nbformat_minor": minor}
        (self._folder / name).write_text(json.dumps(stored))
        self._patch.setenv("JPY_SESSION_NAME", str(self._folder / name))

    def run(self, cell="one", code="jb_env.edit()"):
        header = {"msg_id": uuid.uuid4().hex}
        self._request = {"header": header, "metadata": {"cellId": cell}, "content": {"code": code}}
        return self

    def edit(self, *steps, level=None):
        """A step is a number for a hole, "save", "undo", or a name to save as."""
        self._browser.script = (_ for step in steps for _ in self._do(step))
        return jb_env.edit(level).level

    def _do(self, step):
        browser = self._browser
        if isinstance(step, int):
            yield from browser.click(*PLACES[step], button=2)
        elif step in ("save", "undo"):
            yield from browser.press("s" if step == "save" else "z", control=True)
        else:
            yield from browser.press("S", control=True, shift=True)
            yield from browser.driver.type(step)


@pytest.fixture
def notebook(browser, monkeypatch, tmp_path):
    return Notebook(browser, monkeypatch, tmp_path)


def holes(level):
    return np.count_nonzero(level.tiles != BLANK)


@pytest.mark.parametrize("level", [None, "new.bmp", "old.bmp", Level(BLANK, "ice", "given")])
@pytest.mark.parametrize("steps", [[0], [0, "save"], [0, "save", 1], [0, "other", 1]], ids=str)
def test_a_cell_that_is_run_again_gives_the_same_level(notebook, level, steps):
    Level(BLANK).save("old.bmp")
    drawn = notebook.run().edit(*steps, level=level)
    assert holes(drawn) == sum(isinstance(step, int) for step in steps)
    assert notebook.run().edit(level=level) == notebook.run().edit(level=level) == drawn


def test_a_saved_copy_of_an_id_opens_again_and_is_saved_unasked(notebook, driver, tmp_path):
    original = notebook.run("two").edit(level="JB-Ice-v0")
    drawn = notebook.run().edit(1, "save", level="JB-Ice-v0")
    assert notebook.run().edit(level="JB-Ice-v0") == drawn != original
    drawn = notebook.run().edit(2, "save", level="JB-Ice-v0")
    assert [Level.load(file) for file in tmp_path.glob("*.bmp")] == [drawn]


def test_a_named_file_opens_again_once_its_copy_is_saved(notebook, capsys):
    Level(BLANK).save("old.bmp")
    notebook.run().edit(0, "copy", level="old.bmp")
    assert holes(notebook.run().edit(level="old.bmp")) == 0
    assert "copy.bmp" in capsys.readouterr().out


def test_a_cell_that_is_given_another_level_opens_that(notebook):
    first, second = Level(BLANK, "ice", "a"), Level(BLANK[:50], "ice", "a")
    drawn = notebook.run().edit(0, "save", 1, level=first)
    assert notebook.run().edit(level=second) == second
    assert notebook.run().edit(level=first) == drawn


def test_levels_that_a_cell_only_showed_leave_nothing_behind(notebook, tmp_path):
    names = {notebook.run().edit(level=Level(BLANK[:rows], "ice", "a")).name for rows in (40, 50)}
    assert len(names) == len(list(tmp_path.glob("data/jumpyball/drafts/*"))) == 1


@pytest.mark.parametrize("level", [None, "same.bmp"])
def test_editors_in_one_cell_in_two_and_in_a_copied_notebook_are_apart(notebook, level):
    def run_all(*strokes):
        notebook.open("first.ipynb")
        levels = [notebook.run().edit(*strokes[:1], level=level)]
        levels.append(notebook.edit(*strokes[:2], level=level))
        levels.append(notebook.run("two").edit(level=level))
        notebook.open("copy.ipynb")
        return [*levels, notebook.run().edit(*strokes[2:], level=level)]

    drawn = run_all(0, 1, 2)
    assert list(map(holes, drawn)) == [1, 2, 0, 1]
    assert run_all() == drawn


def test_a_renamed_notebook_keeps_its_drawing(notebook):
    drawn = notebook.run().edit(0)
    notebook.open("first.ipynb", ["new"])  # Its old name is used again, as Untitled.ipynb is.
    notebook.open("renamed.ipynb")
    assert notebook.run().edit() == drawn


def test_a_cell_without_a_lasting_id_is_known_by_its_code(notebook):
    notebook.open("old.ipynb", [], minor=4)
    drawn = notebook.run("today's id").edit(0)
    assert notebook.run("tomorrow's id").edit() == notebook.run(None).edit() == drawn
    assert holes(notebook.run(None, "b = jb_env.edit()").edit()) == 0


@pytest.mark.parametrize("cell", ["one", "typed anew"])
def test_a_draft_follows_its_file_into_other_code(notebook, cell):
    drawn = notebook.run().edit(0, "mine", 1)
    notebook.open("first.ipynb", [cell])
    assert notebook.run(cell).edit(level="mine.bmp") == drawn


def test_undo_takes_a_restored_drawing_away_for_good(notebook):
    notebook.run().edit(0, 1)
    assert holes(notebook.run().edit("undo")) == holes(notebook.run().edit()) == 0


def test_a_file_that_changed_under_a_drawing_is_named_and_kept(notebook, driver, capsys):
    notebook.run().edit(0, "save", 1, level="a.bmp")
    Level(BLANK[:50]).save("a.bmp")
    assert holes(notebook.run().edit("save", level="a.bmp")) == 2
    assert driver.title == "Overwrite?"
    assert "a.bmp has changed on disk" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore::jb_env.LevelWarning")
def test_a_cell_finds_the_draft_of_an_earlier_release(notebook, tmp_path):
    name = "my-level-6df1.bmp"  # as that release named the level of the cell "one"
    file = rescue_path(tmp_path / "data/jumpyball/drafts", tmp_path / name)
    file.parent.mkdir(parents=True)
    shutil.copy(FIXTURES / "drafts-1/jumpyball.json", file)
    expected = Level.load(FIXTURES / "drafts-1/jumpyball.bmp").tiles
    for _ in range(2):
        np.testing.assert_array_equal(notebook.run().edit().tiles, expected)


def test_a_scripts_unnamed_editors_are_each_offered_their_own(browser, driver, monkeypatch):
    def draw(places):
        for place in places:
            yield from driver.drag(place, button=3)
        yield from driver.press("escape")
        yield from driver.select("Go on without saving")

    def run_script(*scripts):
        monkeypatch.setattr(caller, "_CALLS", type(caller._CALLS)())  # as in a new process
        for browser.script in scripts:
            yield holes(jb_env.edit().level)

    driver.screen.in_notebook = False
    monkeypatch.setattr(sys.modules["__main__"], "__file__", "script.py", raising=False)
    assert list(run_script(draw(PLACES[:1]), draw(PLACES))) == [1, 3]
    assert list(run_script(*(driver.select("Restore them") for _ in range(2)))) == [1, 3]


def edit_in_window(driver, path, script):
    document = Document(game := game_of("JB-Ice-v0"), path)
    driver.screen.in_notebook = False
    driver.run(lambda: driver.arcade.menu(game).edit(document), script)
    return document


def test_two_windows_on_one_file_keep_a_draft_each(browser, driver, tmp_path):
    path, drafts = tmp_path / "a.bmp", tmp_path / "data/jumpyball/drafts"

    def second_window():
        yield from driver.drag(PLACES[0], PLACES[2], button=3)
        first.rename(hidden)  # The first window draws only now.

    def offered_in_turn():
        yield from driver.select("Drop them")
        yield from driver.select("Restore them")

    edit_in_window(driver, path, driver.drag(PLACES[0], button=3))
    (hidden,) = drafts.iterdir()
    first = hidden.rename(tmp_path / "aside")
    edit_in_window(driver, path, second_window())
    assert holes(edit_in_window(driver, path, offered_in_turn()).level()) == 1


def test_a_double_click_on_a_menu_paints_nothing_behind_it(browser, driver, tmp_path):
    def script():
        x, y = driver.texts["Restore them"]
        for clicks in (1, 2):
            yield from browser.click(x + 20, y, clicks=clicks)

    drawn = edit_in_window(driver, tmp_path / "a.bmp", driver.drag(PLACES[0], button=3))
    assert edit_in_window(driver, tmp_path / "a.bmp", script()).draft == drawn.draft
