"""The widgets in a real JupyterLab, driven as a person would."""

import json
import re

import pytest
from ui.lab import IS_AVAILABLE, TIMELINE_Y, open_lab

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not IS_AVAILABLE, reason="needs JupyterLab, Playwright and Chromium"),
]
# Those that the page shows while the training is under way.
COLLECT_PICTURES = """() => {
    window.pictures = new Set()
    new MutationObserver(() => {
        const image = document.querySelector('img[alt^="Learning my-level"]')
        if (image) pictures.add(image.src)
    }).observe(document.body, {childList: true, subtree: true})
}"""


def step_of(cell):
    found = re.search("paused at step ([0-9]+)", cell.caption())
    return int(found[1]) if found else -1


def inspect_and_take_over(lab):
    keyboard = lab.page.keyboard
    viewer = lab.run('jb_agents.watch("ppo", "JB-Sky-v0", details=True)').show()
    assert not viewer.still.is_visible()
    viewer.drag((300, TIMELINE_Y))
    lab.until(lambda: step_of(viewer) >= 0)
    lab.until(lab.is_idle)
    early = step_of(viewer)
    viewer.drag((300, TIMELINE_Y), (800, TIMELINE_Y))
    lab.until(lambda: step_of(viewer) > early and lab.is_idle())
    late = step_of(viewer)
    keyboard.press("Shift+ArrowLeft")
    lab.until(lambda: step_of(viewer) == late - 10)
    lab.photograph("inspector")

    keyboard.press("Home")
    keyboard.press("t")
    viewer.wait_for("Playing JumpyBall")
    keyboard.down("ArrowUp")
    lab.until(lambda: lab.ask("max(play.earned for play in instances('Playthrough'))") > 0.5)
    lab.page.mouse.move(1, 1)  # A click out there would take the release away.
    lab.until(lambda: not lab.ask("any(each.keys_down() for each in instances('Screen'))"))
    keyboard.up("ArrowUp")
    lab.photograph("taken over")
    keyboard.press("Escape")
    lab.until(lambda: step_of(viewer) == 0)
    keyboard.press("Escape")  # It does not close a widget.
    for _ in range(3):  # The episode then outlasts the rest of the test.
        keyboard.press("ArrowDown")
    keyboard.press("Space")
    lab.until(lambda: step_of(viewer) == -1)
    return viewer


def paint_and_undo(lab):
    def holes():
        return lab.ask("600 - editor.level.describe()['track_tiles']")

    editor = lab.run("editor = jb_env.edit()").show()
    editor.drag((580, 300), (580, 260), button="right")
    lab.until(holes)
    first = holes()
    editor.drag((540, 400), button="right")
    lab.until(lambda: holes() == first + 1)
    lab.page.keyboard.press("Control+z")
    lab.until(lambda: holes() == first)
    editor.drag((450, 500), (500, 500))
    lab.until(lambda: holes() < first)
    lab.until(lambda: lab.ask("all(each.is_current for each in instances('Checker'))"))
    lab.photograph("editor")
    return editor


def train_and_see_it(lab):
    code = 'run = jb_agents.train("JB-Ice-v0", 600_000, fast=True, watch=True, level=editor.level)'
    lab.page.evaluate(COLLECT_PICTURES)
    training = lab.start(code)
    lab.until(lambda: lab.page.evaluate("pictures.size") > 3)
    lab.photograph("training")
    lab.finish()
    training.show().wait_for(", finished")
    lab.photograph("trained")
    assert lab.ask("jb_agents.study([editor.level], [run]) is not None")


def test_a_lesson_from_watching_to_training(tmp_path):
    with open_lab(tmp_path) as lab:
        lab.run(
            "import gc, jb_agents, jb_env\n"
            "def instances(name): return [x for x in gc.get_objects() if type(x).__name__ == name]"
        )
        viewer = inspect_and_take_over(lab)
        editor = paint_and_undo(lab)
        lab.run("print(100 * '\\n')").node.evaluate("cell => cell.scrollIntoView()")
        lab.until(lab.is_idle)
        assert step_of(viewer) == -1  # It was left playing, and is out of view.
        train_and_see_it(lab)

        lab.command("docmanager:save")
        cells = json.loads((tmp_path / "test.ipynb").read_text())["cells"]
        kept = [out.get("data", {}) for cell in cells for out in cell["outputs"]]
        assert sum("data:image/jpeg" in "".join(each.get("text/html", "")) for each in kept) == 3
        assert not list(tmp_path.glob("*.bmp"))

        editor.run_again()
        editor.show().wait_for("Unsaved changes")
        assert lab.ask("len(__import__('multiprocessing').active_children())") == 0

        lab.reopen()
        viewer.node.scroll_into_view_if_needed()
        viewer.still.wait_for(state="visible")
        lab.photograph("reopened")


def test_each_cells_editor_finds_its_own_work_again(tmp_path):
    with open_lab(tmp_path) as lab:
        lab.run("import jb_env")
        first = lab.run("a = jb_env.edit()").show()
        first.drag((540, 400), button="right")
        first.wait_for("unsaved")
        lab.run("b = jb_env.edit()").show().wait_for("Editing")  # It is offered no draft.
        first.show().drag((580, 400), button="right")
        lab.page.keyboard.press("Control+s")
        lab.until(lambda: list(tmp_path.glob("my-level-*.bmp")))
        lab.run("saved, a = a.level, None")
        first.run_again()
        lab.until(lambda: lab.ask("a is not None"))
        assert lab.ask("[a.level == saved, b.level == saved]") == [True, False]
