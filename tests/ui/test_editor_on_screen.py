"""The real editor, driven as a person would."""

import shutil

import pytest
from ui.desktop import needs_desktop
from ui.driver import GAME_IDS, Idle, game_of

import jb_env
from jb_env.core.view import view_of
from jb_env.ui.editor.document import Document
from jb_env.ui.editor.workbench import Workbench
from jb_env.ui.toolkit.painter import Painter

pytestmark = [pytest.mark.slow, needs_desktop]


def places_on_screen(document):
    """Where the editor shows each cell and each button of a document."""
    painter, bench = Painter.off_screen(), Workbench(document, Idle())
    bench.draw(painter, painter.area.cut_bottom(40)[1], document.draft, (0, 0))
    buttons = {command: area.at(0.5, 0.5) for command, area in painter.buttons.items()}
    return (lambda cell: bench.canvas.area_of(cell).at(0.5, 0.5)), buttons


# The file, a tool's key and its stroke, a button, and what the level then is.
DRAWINGS = [
    ("mine.bmp", "x", (6, 4), (30, 11), "less rows", {"rows": 90, "track_tiles": 590}),
    ("mine.txt", "l", (5, 40), (5, 70), "more crabs", {"platforms": 6, "crabs": 1}),
    ("mine.txt", "b", (1, 10), (1, 40), "more speed", {"enemies": 5, "speed": 3}),
    ("mine.txt", "l", (0, 0), (4, 4), "more rows", {"rows": 10, "mines": 5}),
]


@pytest.mark.filterwarnings("ignore::jb_env.LevelWarning")
@pytest.mark.parametrize(
    ("env_id", "drawing"), list(zip(GAME_IDS, DRAWINGS, strict=True)), ids=GAME_IDS
)
def test_draw_undo_save_play_and_load(desktop, env_id, drawing):
    (name, tool, start, end, button, facts), game = drawing, game_of(env_id)
    path, saved = desktop.folder / name, f"Editing {name}"
    place, buttons = places_on_screen(Document(game, path))
    desktop.start("edit", name, "--game", game.name)
    desktop.wait_for(saved, f"Blank {game.title}")
    desktop.drag(place((3, 8)), place((5, 1)))
    desktop.wait_for(f"{saved}, unsaved", f"A stroke in {game.title}")
    desktop.press("ctrl+z", saved)
    desktop.press(tool)
    desktop.drag(place(start), place(end))
    desktop.click(*buttons[button])
    desktop.wait_for(f"{saved}, unsaved", f"Drawn {game.title}")
    desktop.press("ctrl+s", saved)
    desktop.click(*buttons["p"])
    desktop.wait_for(f"Playing {game.title}", f"Trial of {game.title}")
    desktop.press("Escape", saved)
    desktop.press("e")
    desktop.until(lambda: desktop.title().startswith(f"expert on {name}"))
    desktop.press("Escape", saved)
    desktop.quit_by("Escape")

    env = jb_env.make(env_id, level=path)
    assert env.reset(seed=0)[0] in env.observation_space
    assert facts.items() <= view_of(env).pool[0].describe().items()


@pytest.mark.skipif(not shutil.which("setxkbmap"), reason="needs setxkbmap")
@pytest.mark.parametrize(
    ("layout", "plus", "minus"), [("de", "35", "61"), ("es", "35", "61"), ("fr", "50+21", "15")]
)
def test_plus_and_minus_zoom_on_other_keyboards(desktop, layout, plus, minus):
    """The keys are given by X's codes for their places."""

    def board():
        return desktop.screenshot().crop((210, 60, 1030, 640)).tobytes()

    desktop.use_layout(layout)
    desktop.start("edit", "mine.txt", "--game", "minesweeper")
    desktop.wait_for("Editing mine.txt")
    desktop.until(lambda: len(set(board())) > 9)
    usual = board()
    desktop.press(plus)
    desktop.until(lambda: board() != usual)
    desktop.press(minus)
    desktop.until(lambda: board() == usual)


def test_a_killed_editor_loses_nothing(desktop):
    game, path = game_of("JB-Minesweeper-v0"), desktop.folder / "mine.txt"
    place, _ = places_on_screen(Document(game, path))
    desktop.start("edit", path.name)
    desktop.wait_for("Which game?")
    desktop.press("Down Down Return", "Editing mine.txt")
    desktop.drag(place((2, 0)), place((2, 3)))
    desktop.wait_for("Editing mine.txt, unsaved")
    desktop.program.kill()
    desktop.program.wait()

    desktop.start("edit", path.name, "--game", game.name)
    desktop.wait_for("Unsaved changes")
    desktop.press("Return", "Editing mine.txt, unsaved")
    desktop.press("Escape", "Save your changes?")
    desktop.quit_by("Return")
    assert path.read_text().splitlines()[2] == "****....."
