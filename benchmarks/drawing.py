"""Frames a second that the viewer and the editor can draw at 1280 x 720, in CPU time.

A frame is all that the screen does but wait and hand the pixels to the display. The viewer plays
on at its usual speed. In the editor each frame has a changed level, under a route and failures.
"""

import os
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

os.environ["SDL_VIDEODRIVER"] = "dummy"

import numpy as np
from experiments import table

from jb_agents.studies.review import review
from jb_env.core.settings import check_settings
from jb_env.gamekit.registry import lookup
from jb_env.gamekit.tools.editing import Draft
from jb_env.ui.editor.document import Document
from jb_env.ui.editor.workbench import Workbench
from jb_env.ui.toolkit.painter import SIZE
from jb_env.ui.toolkit.screen import Screen
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.viewer.lineup import Lineup
from jb_env.ui.viewer.scene import Scene

IDS = ["JB-Sky-v0", "JB-MarioBros-v0", "JB-Megamania-v0", "JB-Minesweeper-v0"]
FRAMES = 120


def frames_per_second(draw):
    draw(0)
    start = time.process_time()
    for frame in range(1, FRAMES + 1):
        draw(frame)
    return FRAMES / (time.process_time() - start)


def viewer(screen, env_id, envs, details):
    episodes = next(Lineup(env_id, {}, ["ppo"], envs=envs).rounds())
    scene, pace = Scene(env_id, episodes, details=details), episodes[0].view.ticks_per_second
    rate = 30 if envs > 1 else 60
    return lambda frame: scene.draw(screen, screen.begin(""), scene.reach(int(frame * pace / rate)))


def editor(screen, env_id, folder):
    game = lookup(env_id).game
    shipped = check_settings(env_id, {}).game.levels[0]
    level = shipped if lookup(env_id).level else game.generator().make(0, 0.5)
    document = Document(game, folder / f"{level.name}{level.suffixes[0]}")
    editing, found = document.editing, review(level, effort=0.3)
    document.change(editing.draft_of(level))
    checker = SimpleNamespace(
        notes=found.notes, review=found, problem=None, failure="", is_current=True
    )
    bench = Workbench(document, checker)

    def draw(frame):
        cells = document.draft.cells.copy()
        cells[1, 4:6] = np.roll([0, editing.brushes[0].value], frame)
        stroke = Draft(cells, document.draft.settings)
        bench.draw(screen, screen.begin(""), stroke, (600, 300))

    return draw


if __name__ == "__main__":
    screen, rows = Screen(), []
    pygame.display.set_mode(SIZE)
    with tempfile.TemporaryDirectory() as folder:
        for env_id in IDS:
            screens = (
                viewer(screen, env_id, 1, details=True),
                editor(screen, env_id, Path(folder)),
                viewer(screen, env_id, 16, details=False),
            )
            rows.append([f"`{env_id}`", *(f"{frames_per_second(each):.0f}" for each in screens)])
    print(table(["Id", "Inspector", "Editor", "Grid of 16"], rows))
