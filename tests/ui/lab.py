"""A real JupyterLab on loopback, in a real Chromium, with one notebook open."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

from kit import environment, stop
from sharing.browser import chromium

PATIENCE = 240
TIMELINE_Y = 661  # in the viewer's layout
_SERVER = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LanguageServerManager.autodetect=False",  # The search starts a dozen processes.
]
_NOTEBOOK = "jupyterapp.shell.currentWidget"


def until(condition, seconds=0.05, sleep=time.sleep):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        sleep(seconds)
    return result


def kernel_variables(folder):
    """No display, and none of the user's settings or files."""
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    own = dict.fromkeys((*homes, "XDG_DATA_HOME"), folder / ".home")
    return environment(DISPLAY=None, WAYLAND_DISPLAY=None, SDL_VIDEODRIVER=None, **own)


@contextlib.contextmanager
def open_lab(folder):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"cells": [], "metadata": kernel, "nbformat": 4, "nbformat_minor": 5}
    (folder / "test.ipynb").write_text(json.dumps(notebook))
    settings = folder / ".home/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    token = secrets.token_hex(16)
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *_SERVER],
            env=kernel_variables(folder) | {"JUPYTER_TOKEN": token},
            cwd=folder,
            stderr=log,
        )
    try:
        until(lambda: "is running at" in (folder / "server.log").read_text())
        record = until(lambda: next(folder.glob(".home/jpserver-*.json"), None))
        port = json.loads(until(record.read_text))["port"]
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1400, "height": 1000})
            page.set_default_timeout(1000 * PATIENCE)
            page.goto(f"http://127.0.0.1:{port}/doc/tree/test.ipynb?token={token}")
            yield Lab(page, folder)
    finally:
        stop(server)


class Lab:
    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.wait_for_kernel()
        if page.locator("#filebrowser").is_visible():
            self.command("application:toggle-left-area")

    def wait_for_kernel(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status === 'idle'")

    def reload(self):
        self.command("docmanager:save")
        self.page.reload()
        self.wait_for_kernel()

    def reopen(self):
        """As on another day: the saved notebook, with a kernel that knows no widget."""
        self.command("docmanager:save")
        self.page.evaluate(f"{_NOTEBOOK}.sessionContext.shutdown()")
        self.page.reload()
        self.wait_for_kernel()

    def restart(self):
        self.page.evaluate(f"{_NOTEBOOK}.sessionContext.restartKernel()")
        self.wait_for_kernel()

    def keep_first_cell_only(self):
        for index in range(self._count() - 1, 0, -1):
            Cell(self, index).command("notebook:delete-cell")
        Cell(self, 0).run_again()

    def _count(self):
        return self.page.evaluate(f"{_NOTEBOOK}.content.widgets.length")

    def until(self, condition):
        return until(condition, 50, self.page.wait_for_timeout)

    def command(self, name):
        self.page.evaluate("name => jupyterapp.commands.execute(name).then(() => {})", name)

    def start(self, code):
        """Type code into a new cell and run it, without waiting for it."""
        cell, keyboard = Cell(self, self._count() - 1), self.page.keyboard
        if cell.stored()["source"]:
            cell.command("notebook:insert-cell-below")
            cell = Cell(self, self._count() - 1)
        cell.node.locator(".cm-content").click()
        keyboard.insert_text(code[:-3])  # Keys would indent each line by themselves.
        keyboard.type(code[-3:])
        self.until(lambda: cell.stored()["source"] == code)
        keyboard.press("Control+Enter")
        return cell

    def finish(self, cell):
        """Wait for a cell that was started, and return what it printed."""
        self.until(lambda: cell.stored()["execution_count"])
        outputs = cell.stored()["outputs"]
        assert not (errors := [each for each in outputs if "traceback" in each]), errors
        return "".join("".join(each["text"]) for each in outputs if each.get("name") == "stdout")

    def run(self, code):
        cell = self.start(code)
        self.finish(cell)
        return cell

    def ask(self, expression):
        """Its value in the kernel. This adds no cell, so the page stays where it is."""
        reply = self.page.evaluate(
            f"""async value => {{
                const request = {{code: '', silent: true, user_expressions: {{value}}}}
                const kernel = {_NOTEBOOK}.sessionContext.session.kernel
                return (await kernel.requestExecute(request).done).content.user_expressions.value
            }}""",
            f"__import__('json').dumps({expression})",
        )
        assert reply["status"] == "ok", reply
        return json.loads(reply["data"]["text/plain"][1:-1])

    def is_idle(self):
        """Whether the kernel spends next to no CPU time on the coming second."""
        before = self.ask("__import__('time').process_time()")
        self.page.wait_for_timeout(1000)
        return self.ask("__import__('time').process_time()") - before < 0.03

    def photograph(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.wait_for_timeout(600)
            self.page.screenshot(path=Path(folder) / f"notebook {name}.png")


class Cell:
    def __init__(self, lab, index, widget=0):
        self._lab, self._index, self._mouse = lab, index, lab.page.mouse
        self.node = lab.page.locator(f'.jp-Cell[data-windowed-list-index="{index}"]')
        self.widget = self.node.locator(".jb-screen img").nth(widget)
        self.still = self.node.locator(".jp-RenderedHTML img").nth(widget)

    def second(self):
        """The same cell's second widget."""
        return Cell(self._lab, self._index, 1)

    def stored(self):
        return self._lab.page.evaluate(f"{_NOTEBOOK}.content.widgets[{self._index}].model.toJSON()")

    def command(self, name):
        self._lab.page.evaluate(f"{_NOTEBOOK}.content.activeCellIndex = {self._index}")
        self._lab.command(name)

    def run_again(self):
        self.command("notebook:run-cell")
        return self

    def caption(self):
        return self.widget.get_attribute("alt") or ""

    def wait_for(self, words):
        self._lab.until(lambda: words in self.caption())

    def show(self):
        self.widget.evaluate("image => image.scrollIntoView({block: 'center'})")
        self._lab.until(lambda: self.widget.get_attribute("src").startswith("blob:"))
        return self

    def place(self, x, y):
        """On the page, of a point in the widget's layout of 1280 x 720."""
        box = self.widget.bounding_box()
        return box["x"] + x * box["width"] / 1280, box["y"] + y * box["height"] / 720

    def drag(self, start, end=None, button="left"):
        self._mouse.move(*self.place(*start))
        self._mouse.down(button=button)
        if end:
            self._mouse.move(*self.place(*end), steps=4)
        self._mouse.up(button=button)
