"""The editor: drafts, files, rescue copies and the background check."""

import contextlib
import json
import shutil
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import FIXTURES
from PIL import Image
from test_fuzz import damage_file
from ui.driver import GAME_IDS, Idle, game_of

import jb_env
from jb_agents.studies.review import review
from jb_env.cli import main
from jb_env.gamekit.level import Note, shipped
from jb_env.gamekit.registry import entry_for_level
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.editor import controls, dialogs
from jb_env.ui.editor.checker import Checker
from jb_env.ui.editor.document import Document, games_for
from jb_env.ui.editor.rescue import read_rescue, rescue_path, write_rescue
from jb_env.ui.editor.strokes import Stroke, box, line
from jb_env.ui.toolkit.sdl import pygame

JUMPYBALL, MARIO, MEGAMANIA, MINESWEEPER = GAMES = list(map(game_of, GAME_IDS))
SHIPPED = sorted(path for path in shipped("").glob("*/**/*") if path.suffix in (".bmp", ".txt"))
DRAFTS = FIXTURES / "drafts-1"
every_game = pytest.mark.parametrize("game", GAMES, ids=lambda game: game.name)


def new_document(game, folder):
    return Document(game, folder / f"mine{game.level_type.suffixes[0]}")


def paint(document, cells, brush=0):
    editing = document.editing
    document.change(editing.paint(document.draft, cells, editing.brushes[brush]))


def test_opening_and_saving_a_shipped_level_leaves_it_the_same(tmp_path):
    assert len(SHIPPED) >= 18
    for number, source in enumerate(SHIPPED):
        game = entry_for_level(source).game
        document, copy = Document(game, source), tmp_path / str(number) / source.name
        document.save(copy)
        assert game.level_type.load(copy) == game.level_type.load(source), source.name
        assert Document(game, copy).draft == document.draft


@every_game
def test_a_generated_level_keeps_its_shape_in_the_editor(game):
    editing = game.editing()()
    level = game.generator().make(4, 0.7)
    assert editing.level_of(editing.draft_of(level), getattr(level, "theme", "mine")) == level


@every_game
@settings(max_examples=25)
@given(data=st.data())
def test_any_strokes_give_a_level_or_a_reason_and_can_be_undone(game, data, tmp_path):
    document = new_document(game, tmp_path)
    editing, blank = document.editing, document.draft
    for _ in range(data.draw(st.integers(1, 4))):
        cells = st.tuples(*(st.integers(0, side - 1) for side in document.draft.cells.shape))
        tool, brush = map(
            data.draw, map(st.sampled_from, (["brush", "line", "box"], editing.brushes))
        )
        stroke = Stroke(tool, brush, data.draw(cells))
        stroke.move_to(data.draw(cells))
        document.change(editing.paint(document.draft, stroke.cells, brush))
    setting = data.draw(st.sampled_from(editing.settings))
    document.change(
        editing.change(document.draft, setting.name, data.draw(st.sampled_from(setting.values)))
    )
    last, level = document.draft, document.level()
    assert level.message if isinstance(level, Note) else editing.draft_of(level) == last
    assert editing.picture(last, "mine", range(2), 8).shape[1] % last.cells.shape[1] == 0
    while document.can_undo:
        document.undo()
    assert document.draft == blank
    while document.can_redo:
        document.redo()
    assert document.draft == last


@pytest.mark.parametrize("game", [JUMPYBALL, MARIO], ids=lambda game: game.name)
@pytest.mark.slow
def test_a_new_level_can_be_won_and_is_only_called_easy(game, tmp_path):
    document = new_document(game, tmp_path)
    found = review(document.level(), effort=0.3)
    assert (found.winnable, document.warnings()) == (True, [])
    assert all(note.message.endswith("make the level harder") for note in found.notes)


@pytest.mark.parametrize("game", [MEGAMANIA, MINESWEEPER], ids=lambda game: game.name)
def test_a_new_level_with_nothing_in_it_invites_drawing(game, driver, tmp_path, monkeypatch):
    def script():
        assert driver.shows("Start drawing")
        assert not driver.shows("Not a level")
        yield

    monkeypatch.setattr(controls, "Checker", Idle)
    driver.run(lambda: driver.arcade.menu(game).edit(new_document(game, tmp_path)), script())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.bmp", b""),
        ("a.txt", b""),
        ("a.txt", b"\xef\xbb\xbf \r\n"),
        ("a.bmp", Image.new("RGB", (16, 200), "white")),
        ("a.png", Image.new("RGB", (1152, 648), "white")),
        ("a.png", Image.new("RGBA", (16, 50))),
    ],
)
def test_a_file_with_nothing_in_it_opens_as_a_new_level(name, content, tmp_path):
    path = tmp_path / name
    path.write_bytes(content) if isinstance(content, bytes) else content.save(path)
    games = games_for(path, None)
    assert games == (GAMES[1:] if name == "a.txt" else GAMES[:1])
    document = Document(games[0], path)
    assert (document.is_new, document.draft) == (True, document.editing.blank())
    assert not dialogs._loss(document, path)
    document.save(path)
    assert (document.is_new, games[0].level_type.load(path)) == (False, document.level())


def test_lines_and_boxes():
    assert line((2, 5), (0, 1)) == [(2, 5), (2, 4), (1, 3), (0, 2), (0, 1)]
    assert box((1, 3), (0, 2)) == [(0, 2), (0, 3), (1, 2), (1, 3)]


def test_marios_marks(tmp_path):
    document = new_document(MARIO, tmp_path)
    paint(document, box((10, 0), (20, 119)), -1)
    paint(document, [(5, 30)], 4)
    paint(document, [(23, 13)], 2)
    level = document.level()
    assert (level.start, [each.pipe for each in level.returns]) == ((267, 83), [2, 2])
    paint(document, [(row, column) for row in range(9, 22) for column in range(40, 50, 2)])
    assert document.level() == Note("more than 64 platforms; remove this one", 21, 48)


def test_a_stroke_of_enemies_is_evenly_spaced(tmp_path):
    document = new_document(MEGAMANIA, tmp_path)
    paint(document, box((5, 0), (8, 20)))
    assert document.level().enemies == ((40, 300), (110, 300), (180, 300))


def test_the_readers_warnings_have_their_places(tmp_path):
    document = new_document(JUMPYBALL, tmp_path)
    paint(document, [(0, 8), *box((6, 0), (99, 15))], 2)
    assert [note[1:] for note in document.warnings()] == [(0, 8), (5, 5)]
    assert "shorten the level to 16 rows" in document.warnings()[1].message


def test_the_fiftieth_checkpoint_is_refused(tmp_path):
    document = new_document(JUMPYBALL, tmp_path)
    paint(document, line((0, 8), (48, 8)), 1)
    with pytest.raises(jb_env.LevelError, match="at most 49"):
        paint(document, [(60, 8)], 1)


@pytest.mark.parametrize(
    ("env_id", "name", "cell", "field", "value"),
    [
        (GAME_IDS[0], "jumpyball/ice.bmp", (30, 8), "row", 29.8),
        (GAME_IDS[1], "mario_bros/stage_1.txt", (5, 30), "x", 26700),
        (GAME_IDS[2], "megamania/map_1.txt", (2, 10), "ship_x", 300),
        (GAME_IDS[3], "minesweeper/patterns.txt", (4, 0), "open_count", 1),
    ],
)
def test_a_trial_starts_at_the_cursor(env_id, name, cell, field, value):
    document = Document(game_of(env_id), shipped(name))
    start = document.editing.start_at(document.draft, cell)
    level = document.editing.level_of(start.draft, "trial")
    assert Playthrough.trial(env_id, {"level": level}, start).env.state[field] == pytest.approx(
        value
    )


@pytest.fixture
def session(driver, tmp_path, monkeypatch):
    """Runs a script in the editor, on a copy of a shipped board."""
    monkeypatch.setattr(controls, "Checker", Idle)
    path = shutil.copy(shipped("minesweeper/patterns.txt"), tmp_path / "board.txt")

    def run(script):
        return driver.run(
            lambda: driver.arcade.menu(MINESWEEPER).edit(Document(MINESWEEPER, path)), script
        )

    run.path, run.before = path, path.read_bytes()
    run.rescues = lambda: list((tmp_path / "data/minesweeper/drafts").glob("*"))
    return run


TOP_LEFT, TOP_RIGHT = (350, 80), (890, 80)  # cells of the 9 x 9 board


def test_changes_are_dropped_only_when_the_person_says_so(driver, session):
    def script():
        yield from driver.drag(TOP_LEFT)
        yield from driver.press("escape")
        yield from driver.select("Keep editing")
        driver.post(pygame.QUIT)
        yield
        assert driver.title == "Save your changes?"
        yield from driver.press("escape")
        assert (driver.title, len(session.rescues())) == ("Editing board.txt, unsaved", 1)
        yield from driver.press("escape")
        yield from driver.select("Drop the changes")

    assert session(script())
    assert (session.path.read_bytes(), session.rescues()) == (session.before, [])


def test_a_file_that_changed_on_disk_is_not_overwritten_unasked(driver, session):
    def script():
        yield from driver.press("l")
        yield from driver.drag(TOP_LEFT, TOP_RIGHT)
        session.path.write_text("*.\n..\n")
        yield from driver.press("ctrl+s")
        assert driver.shows("board.txt was changed on disk")
        yield from driver.press("return")
        assert session.path.read_text() == "*.\n..\n"
        yield from driver.click("ctrl+s")
        yield from driver.select("Overwrite")
        assert session.path.read_text().startswith("*********\n.........\n")
        yield from driver.press("ctrl+z ctrl+shift+s")
        yield from driver.type("copy")
        assert driver.title == "Editing copy.txt"
        yield from driver.press("escape")

    assert session(script())
    assert session.path.with_stem("copy").read_bytes() == session.before
    assert session.rescues() == []


def test_an_unfinished_draft_is_not_saved_but_is_rescued(driver, session):
    def interrupted():
        yield from driver.press("ctrl+n return")
        yield from driver.click("more rows")
        yield from driver.click("set columns")
        yield from driver.type("99")
        assert driver.shows("Columns must be an integer from 2 to 64")
        yield from driver.press("ctrl+s")
        assert driver.shows("Not saved, as there is no mine")

    def resumed():
        yield from driver.select("Restore them")
        yield from driver.drag((620, 340))
        yield from driver.press("escape return")

    assert not session(interrupted())
    assert session.path.read_bytes() == session.before
    assert session(resumed())
    level = MINESWEEPER.level_type.load(session.path)
    assert (level.rows, level.columns, level.mines, session.rescues()) == (10, 9, 1, [])


def test_a_restored_draft_does_not_replace_a_newer_file_unasked(driver, session):
    def resumed():
        yield from driver.select("Restore them")
        yield from driver.press("ctrl+s")
        assert driver.shows("board.txt was changed on disk")

    def interrupted():
        yield from driver.press("l")
        yield from driver.drag(TOP_LEFT, TOP_RIGHT)

    assert not session(interrupted())
    session.path.write_text("*.\n..\n")
    session(resumed())
    assert session.path.read_text() == "*.\n..\n"


@pytest.mark.parametrize(
    ("size", "drops"), [((16, 1500), True), ((40, 30), True), ((16, 30), False)]
)
@pytest.mark.filterwarnings("ignore::jb_env.LevelWarning")
def test_a_picture_with_more_than_its_level_is_not_cropped_unasked(size, drops, tmp_path):
    picture = Image.new("RGB", size, "white")
    picture.paste("black", (0, 0, 16, min(size[1], 1020)))
    picture.putpixel((size[0] - 1, size[1] - 1), (0, 0, 0))
    picture.putpixel((8, 0), (255, 255, 255))  # The draft has this warning too.
    picture.save(path := tmp_path / "mine.png")
    paint(document := Document(JUMPYBALL, path), [(5, 5)], brush=-1)
    assert bool(dialogs._loss(document, path)) == drops
    document.save(path)
    assert not dialogs._loss(document, path)


def test_a_damaged_rescue_copy_is_set_aside(driver, session, tmp_path):
    file = rescue_path(tmp_path / "data/minesweeper/drafts", session.path)
    file.parent.mkdir(parents=True)
    file.write_text("{")

    def script():
        assert driver.shows("Unsaved changes could not be read")
        yield from driver.press("escape")

    assert session(script())
    assert [path.read_text() for path in session.rescues()] == ["{"]


@every_game
@pytest.mark.filterwarnings("ignore::jb_env.LevelWarning")
def test_frozen_drafts_open_whole(game, tmp_path):
    file = DRAFTS / f"{game.name}.json"
    editing = game.editing()()
    path, draft, based_on, *_ = read_rescue(file, editing)
    assert editing.level_of(draft, "mine") == game.level_type.load(file.with_suffix(path.suffix))
    write_rescue(tmp_path / "again.json", path, draft, based_on)
    again = json.loads((tmp_path / "again.json").read_text())
    assert again | {"path": ""} == json.loads(file.read_text()) | {"path": ""}


@every_game
@given(data=st.data())
def test_a_damaged_draft_is_refused_or_works(game, data, tmp_path):
    file = damage_file(data, DRAFTS / f"{game.name}.json", tmp_path / "draft.json")
    document = new_document(game, tmp_path)
    with contextlib.suppress(jb_env.FormatError):
        document.change(read_rescue(file, document.editing)[1])
    assert isinstance(document.level(), Note | game.level_type)


def test_the_check_comes_from_another_process_and_is_of_the_latest_draft(tmp_path):
    document = Document(MEGAMANIA, FIXTURES / "levels/piled_up.txt")
    with contextlib.closing(Checker()) as checker:
        checker.ask(Note("not a level yet"))
        checker.ask(document.level())
        while not (checker.is_current or checker.failure):
            time.sleep(0.05)
            checker.poll()
    assert "overlap" in checker.notes[0].message
    assert checker.notes[0].row is not None
    assert checker.review.interval[0] <= checker.review.hardness <= checker.review.interval[1]
    assert np.size(checker.review.paths[0])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("edit new.doc", "end a level's name in"),
        ("edit new.txt --game jumpyball", "ends in .bmp"),
        ("edit new.txt --game mario", "unknown game"),
        ("edit .", "this is a folder"),
        ("edit bad.txt --game minesweeper", "line 1, column 2"),
        ("edit new.bmp --agent nobody", "unknown agent"),
        ("edit new.txt", "there is no screen"),
    ],
)
def test_mistakes_get_one_line(words, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.txt").write_text("*?\n..\n")
    assert main(words.split()) == 2
    assert cause in capsys.readouterr().err
