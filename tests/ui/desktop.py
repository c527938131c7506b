"""A real X display with real key and mouse events, for the arcade to run on."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from kit import environment, stop
from PIL import ImageGrab

PATIENCE = 120
needs_desktop = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)


class Desktop:
    def __init__(self, folder):
        self.folder, self.program = folder, None
        read, write = os.pipe()
        # With -r, a key whose release comes late does not type its letter again.
        command = f"Xvfb -displayfd {write} -screen 0 1600x900x24 -nolisten tcp -noreset -r".split()
        self._server = subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL)
        os.close(write)
        with os.fdopen(read) as pipe:
            self._display = f":{pipe.readline().strip()}"
        self._variables = environment(
            DISPLAY=self._display,
            SDL_VIDEODRIVER="x11",
            SDL_AUDIODRIVER="dummy",
            LC_ALL="C.UTF-8",
            XDG_DATA_HOME=folder / ".data",
        )
        # In the middle it would highlight whatever opens below it, sooner or later.
        self.xdotool("mousemove", 0, 0)

    def close(self):
        for process in filter(None, (self.program, self._server)):
            stop(process)

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=self._variables, capture_output=True, text=True).stdout

    def start(self, *words):
        self.start_python("-m", "jb_env", *words)

    def start_python(self, *words):
        command = [sys.executable, *map(str, words)]
        self.program = subprocess.Popen(command, env=self._variables, cwd=self.folder)
        self.window = None

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert self.program.poll() is None, "the program has ended"
            assert time.monotonic() < deadline, f"still on {self.title()!r}"
            time.sleep(0.03)
        return result

    def title(self):
        found = self.xdotool("search", "--onlyvisible", "--class", ".").split()
        if found and found[0] != self.window:
            self.window = found[0]
            self.xdotool("windowfocus", "--sync", self.window)
        return self.xdotool("getwindowname", self.window).removesuffix(" - jb_env\n")

    def wait_for(self, title, picture=None):
        """Wait for a screen. With SCREENSHOTS set to a folder, its picture goes there."""
        self.until(lambda: self.title() == title)
        if folder := os.environ.get("SCREENSHOTS"):
            time.sleep(0.3)
            self.screenshot().save(Path(folder) / f"{picture or title}.png")

    def screenshot(self):
        lines = self.xdotool("getwindowgeometry", "--shell", self.window).split()
        x, y, width, height = (int(line.partition("=")[2]) for line in lines[1:5])
        return ImageGrab.grab((x, y, x + width, y + height), xdisplay=self._display)

    def press(self, keys, then=None, picture=None):
        # On a busy machine a slower press is a held key. So are two without a gap, to SDL.
        self.xdotool(*" ".join(f"key --delay 0 {key} sleep 0.03" for key in keys.split()).split())
        if then:
            self.wait_for(then, picture)

    def hold(self, key, title):
        """Hold a key for some frames of the screen with this title."""
        self.xdotool("keydown", key)
        frames = set()

        def has_moved():
            if self.title() == title:
                frames.add(self.screenshot().tobytes())
            return len(frames) > 3

        self.until(has_moved)
        self.xdotool("keyup", key)

    def click(self, x, y, button=1):
        self.xdotool("mousemove", "--window", self.window, int(x), int(y), "click", button)

    def drag(self, start, end):
        moves = [("mousemove", "--window", self.window, int(x), int(y)) for x, y in (start, end)]
        self.xdotool(*moves[0], "mousedown", 1, *moves[1], "mouseup", 1)

    def switch_full_screen(self):
        """Returns the new size. SDL opens several windows on the way, and draws in the last."""
        old = self.window
        self.press("F11")

        def drawn_size():
            with contextlib.suppress(ValueError):  # That window is gone already.
                if self.title() and self.window != old and self.screenshot().getbbox():
                    return self.title() and self.screenshot().size
            return None

        return self.until(drawn_size)

    def use_layout(self, name):
        subprocess.run(["setxkbmap", name], env=self._variables, check=True)

    def add_keys(self, text):
        """For its foreign letters, which xdotool would give a key for only a moment."""
        letters = sorted({letter for letter in text if not letter.isascii()})
        keys = "".join(f"key <FK{n}> {{[U{ord(each):04X}]}};" for n, each in enumerate(letters, 13))
        keymap = f"""xkb_keymap {{
            xkb_keycodes {{include "evdev"}}; xkb_types {{include "complete"}};
            xkb_compat {{include "complete"}}; xkb_symbols {{include "pc+us" {keys}}};
        }};"""
        command = ["xkbcomp", "-w", "0", "-", self._display]  # Xvfb needs it too.
        subprocess.run(command, input=keymap, text=True, check=True)

    def type(self, text):
        self.xdotool("type", "--delay", 20, text)

    def quit_by(self, keys):
        self.press(keys)
        assert self.program.wait(PATIENCE) == 0
