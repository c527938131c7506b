"""Frames a second of the inspector in JupyterLab, and the time from a click to its frame.

Both are measured in the page, by the clock, so run this on a quiet machine. It needs Chromium on
the PATH, and takes about half a minute.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import numpy as np
from experiments import table
from ui.lab import TIMELINE_Y, open_lab

SECONDS, CLICKS = 8, 20
REST = 700  # milliseconds, by which the frames of the mouse's move have come
LISTEN = """image => {
    const now = () => ({at: performance.now(), caption: image.alt})
    window.loads = []
    image.addEventListener('load', () => loads.push(now()))
    image.addEventListener('pointerdown', () => { loads = []; window.clicked = now() })
}"""
# The caption names the step, so it tells the click's own frame from an earlier one.
ANSWER = "loads.find(each => each.caption != clicked.caption)?.at - clicked.at"


def frames_per_second(page):
    page.evaluate("loads = []")
    page.wait_for_timeout(1000 * SECONDS)
    return page.evaluate("loads.length") / SECONDS


def click_milliseconds(page, viewer, x):
    page.mouse.move(*viewer.place(x, TIMELINE_Y))
    page.wait_for_timeout(REST)
    page.mouse.down()
    delay = page.wait_for_function(ANSWER).json_value()
    page.mouse.up()
    return delay


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, open_lab(Path(folder)) as lab:
        code = 'import jb_agents\njb_agents.watch("ppo", "JB-Sky-v0", details=True)'
        viewer = lab.run(code).show()
        viewer.widget.evaluate(LISTEN)
        rate = frames_per_second(lab.page)
        size = viewer.widget.evaluate("image => `${image.naturalWidth} x ${image.naturalHeight}`")
        viewer.drag((250, TIMELINE_Y))
        lab.until(lab.is_idle)
        delays = [click_milliseconds(lab.page, viewer, x) for x in np.linspace(1000, 300, CLICKS)]
    header = ["Size", "Frames a second", "Click to frame, median", f"Slowest of {CLICKS} clicks"]
    row = [size, f"{rate:.0f}", f"{np.median(delays):.0f} ms", f"{max(delays):.0f} ms"]
    print(table(header, [row]))
