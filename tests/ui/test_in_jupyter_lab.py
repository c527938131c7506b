"""The widgets in a real JupyterLab, driven as a person would. The tests share one kernel."""

import importlib.util
import json
import re

import pytest
from sharing.browser import needs_chromium
from ui.lab import TIMELINE_Y, open_lab

pytestmark = [
    pytest.mark.slow,
    needs_chromium,
    pytest.mark.skipif(not importlib.util.find_spec("jupyterlab"), reason="needs JupyterLab"),
]
FIRST_CELL = """import gc, multiprocessing, comm, jb_agents, jb_env
def instances(name): return [x for x in gc.get_objects() if type(x).__name__ == name]
def holes(editor): return 600 - editor.level.describe()["track_tiles"]
def comms(): return len(comm.get_comm_manager().comms)"""
CHECKERS = "len(multiprocessing.active_children())"
PLACES = [(540, 400), (580, 400), (620, 400)]  # on the blank track
HUMAN_LOOP = """from IPython.display import clear_output
env = jb_env.make("JB-Ice-v0", render_mode="human")
env.reset(seed=0)
for step in range(3):
    env.step(3)
    clear_output(wait=step > 0)
    print("step", step)"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with open_lab(tmp_path_factory.mktemp("lab")) as lab:
        lab.run(FIRST_CELL)
        yield lab


@pytest.fixture
def lab(server):
    server.keep_first_cell_only()
    for file in server.folder.glob("*.bmp"):
        file.unlink()
    return server


def step_of(cell):
    found = re.search("paused at step ([0-9]+)", cell.caption())
    return int(found[1]) if found else -1


def wait_for_holes(lab, name, count):
    lab.until(lambda: lab.ask(f"holes({name})") == count)


def wait_for_frames(lab, cell):
    frames = {cell.show().widget.get_attribute("src")}
    lab.until(lambda: frames.add(cell.widget.get_attribute("src")) or len(frames) > 5)


def pictures_on(lab):
    return lab.page.locator(".jp-OutputArea img:visible").count()


def test_the_inspector_is_scrubbed_and_taken_over(lab):
    keyboard = lab.page.keyboard
    viewer = lab.run('jb_agents.watch("ppo", "JB-Sky-v0", details=True)').show()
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
    lab.page.mouse.move(700, 60)
    lab.until(lambda: lab.ask("max(play.earned for play in instances('Playthrough'))") > 0.5)
    is_held = "any(each.keys_down() for each in instances('Screen'))"
    assert lab.ask(is_held)  # The mouse has left, and the key is still down.
    lab.photograph("taken over")
    viewer.node.locator(".cm-content").click()  # This takes the key's release away.
    lab.until(lambda: not lab.ask(is_held))
    keyboard.up("ArrowUp")
    viewer.show().drag((20, 300))
    keyboard.press("Escape")
    lab.until(lambda: step_of(viewer) == 0)


def test_a_moving_widget_rests_out_of_view_and_goes_on_after_a_reload(lab):
    viewer = lab.run('jb_agents.watch("ppo", "JB-Sky-v0", speed=0.1)').show()
    lab.reload()
    wait_for_frames(lab, viewer)
    assert pictures_on(lab) == 1
    lab.run("print(100 * '\\n')").node.evaluate("cell => cell.scrollIntoView()")
    lab.until(lab.is_idle)
    assert step_of(viewer) == -1  # It was left playing.


def test_the_editors_keys_never_reach_the_notebook(lab):
    keyboard, editor = lab.page.keyboard, lab.run("editor = jb_env.edit()").show()
    for place in PLACES:
        editor.drag(place, button="right")
    for keys in ("Control+z", "Control+z", "x", "d", "d", "b", "Control+s"):
        keyboard.press(keys)
    lab.until(lambda: list(lab.folder.glob("my-level-*.bmp")))
    assert lab.ask("holes(editor)") == 1
    lab.until(lambda: lab.ask("all(each.is_current for each in instances('Checker'))"))
    lab.photograph("editor")

    keyboard.press("Control+Shift+S")
    editor.wait_for("Save as")
    lab.photograph("save as")
    keyboard.type("Höhlee")  # The ö comes as from an input method.
    keyboard.press("Backspace")
    keyboard.press("Enter")
    editor.wait_for("Editing Höhle.bmp")
    assert editor.stored()["source"] == "editor = jb_env.edit()"
    assert lab.page.locator(".jp-Cell").count() == 2


def test_several_widgets_show_once_each_and_outlast_a_restart(lab):
    keyboard = lab.page.keyboard
    pair = lab.run("a = jb_env.edit(); b = jb_env.edit()")
    copy = lab.run('c = jb_env.edit("JB-Ice-v0")').show()
    original = lab.ask("holes(c)")
    copy.drag((580, 640), button="right")
    keyboard.press("Control+s")
    lab.until(lambda: list(lab.folder.glob("ice-*.bmp")))
    pair.show().drag(PLACES[0], button="right")
    keyboard.press("Control+Shift+S")
    keyboard.type("mine\n")
    pair.wait_for("Editing mine.bmp")
    pair.drag(PLACES[1], button="right")
    pair.second().show().drag(PLACES[2], button="right")
    wait_for_holes(lab, "b", 1)
    assert pictures_on(lab) == 3
    drawn = "[holes(a), holes(b), holes(c)]"
    before = lab.ask(drawn)
    assert before[:2] == [2, 1]
    assert lab.ask("holes(c)") != original

    lab.restart()
    pair.node.locator(".jb-stopped").first.wait_for()  # Nobody draws on in vain.
    lab.photograph("restarted")
    lab.command("notebook:run-all-cells")
    assert lab.ask(drawn) == before
    pair.show().wait_for("Editing mine.bmp, unsaved")
    lab.photograph("restored")
    assert pictures_on(lab) == 3

    lab.reopen()
    pair.node.scroll_into_view_if_needed()
    pair.still.wait_for(state="visible")
    lab.photograph("reopened")


def test_a_rerun_or_a_deleted_cell_leaves_nothing_behind(lab):
    before = lab.ask("comms()")
    viewer = lab.run('jb_agents.watch("random", "JB-Minesweeper-v0")')
    once = lab.ask("comms()")
    for _ in range(3):
        viewer.run_again()
    assert lab.ask("comms()") == once > before

    editor = lab.run("editor = jb_env.edit()").show()
    assert lab.ask(CHECKERS) == 1
    editor.command("notebook:delete-cell")
    lab.until(lambda: lab.ask(CHECKERS) == 0)
    lab.command("notebook:undo-cell-action")  # The widget is back with its cell.
    editor.show().drag(PLACES[0], button="right")
    wait_for_holes(lab, "editor", 1)
    lab.keep_first_cell_only()
    assert [lab.ask("comms()"), lab.ask(CHECKERS)] == [before, 0]


def test_a_second_view_of_another_size_paints_where_it_is_clicked(lab):
    editor = lab.run("editor = jb_env.edit()").show()
    editor.command("notebook:duplicate-below")  # with its output
    other = lab.page.locator(".jb-screen").nth(1)
    other.evaluate("box => box.style.width = '480px'")
    lab.until(lambda: editor.widget.evaluate("image => image.naturalWidth") == 480)
    editor.show().drag(PLACES[0], button="right")
    wait_for_holes(lab, "editor", 1)


def test_an_error_between_cells_is_shown_in_the_widget(lab):
    lab.run("is_broken = False")
    viewer = lab.run('jb_agents.watch(lambda obs: 3 // (not is_broken), "JB-Ice-v0")').show()
    lab.ask("globals().update(is_broken=True)")
    viewer.drag((20, 300))
    lab.page.keyboard.press("n")
    viewer.node.get_by_text("ZeroDivisionError").wait_for()
    lab.photograph("error")


def test_a_training_is_shown_and_says_when_it_was_interrupted(lab):
    training = lab.start('jb_agents.train("JB-Ice-v0", 10**9, watch=True)')
    wait_for_frames(lab, training)
    lab.photograph("training")
    lab.command("notebook:interrupt-kernel")
    training.show().wait_for(", stopped")
    lab.photograph("stopped")
    lab.command("docmanager:save")
    outputs = json.loads((lab.folder / "test.ipynb").read_text())["cells"][1]["outputs"]
    (kept,) = [str(each) for each in outputs if "data:image/jpeg" in str(each)]
    assert ", stopped" in kept


def test_a_human_loop_that_clears_its_output_keeps_one_picture(lab):
    loop = lab.run(HUMAN_LOOP)
    loop.still.wait_for(state="visible")
    assert (pictures_on(lab), lab.finish(loop)) == (1, "step 2\n")
