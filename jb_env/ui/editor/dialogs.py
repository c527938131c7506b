"""The editor's questions, so that no work is dropped and no file replaced unasked."""

import secrets
from pathlib import Path

from jb_env.gamekit.level import Note
from jb_env.gamekit.tools.editing import Draft, Setting
from jb_env.ui.editor.document import Document
from jb_env.ui.editor.rescue import Rescue
from jb_env.ui.toolkit.screen import Screen
from jb_env.ui.toolkit.widgets import Page, ask, select, show_loading, typed_path
from jb_env.util.errors import UserError, brief

DIFFICULTIES = {"easy": 0.15, "medium": 0.5, "hard": 0.85}
SEEDS = 100_000


async def save(screen: Screen, document: Document, *, renaming: bool = False) -> bool:
    """Returns whether the level is now in its file."""
    if isinstance(problem := document.level(), Note):
        raise UserError(f"Not saved, as {problem.message}")
    path = await _ask_path(screen, document) if renaming else document.path
    if path and (loss := _loss(document, path)):
        page = Page("Overwrite?", f"{path.name} {loss}")
        answer = await select(screen, page, ["Cancel", "Save under another name", "Overwrite"])
        if answer != "Overwrite":
            return answer == "Save under another name" and await save(
                screen, document, renaming=True
            )
    if path:
        document.save(path)
    return path is not None


def _loss(document: Document, path: Path) -> str | None:
    """Why saving there would lose something."""
    if document.would_overwrite(path):
        return "was changed on disk since you opened it" if path == document.path else "exists"
    if path == document.path and document.drops_content and document.is_changed:
        return "holds more than its level, as the warning said, and saving drops that"
    return None


async def _ask_path(screen: Screen, document: Document) -> Path | None:
    folder, suffix = document.path.parent, document.path.suffix
    page = Page("Save as", f"A {suffix} file in {folder.resolve()}")
    if not (typed := await ask(screen, page, document.name)):
        return None
    path = typed_path(folder, typed)
    is_whole = path.suffix.lower() in document.game.level_type.suffixes
    return path if is_whole else path.parent / (path.name + suffix)


async def may_leave(screen: Screen, document: Document) -> bool:
    if not document.is_changed:
        return True
    page = Page("Save your changes?", document.path.name)
    unsaved = "Go on without saving" if document.caller else "Drop the changes"
    answer = await select(screen, page, ["Save", unsaved, "Keep editing"])
    return answer == unsaved or (answer == "Save" and await save(screen, document))


async def offer_rescue(screen: Screen, document: Document, rescue: Rescue) -> bool:
    """Take up a draft that an earlier editor left. Returns False if the person backs out."""
    page = Page("Unsaved changes", f"{document.path.name} has changes that were never saved")
    for copy in rescue.left_behind():
        answer: str | None = "Drop them"
        if copy.draft != document.draft:
            answer = await select(screen, page, ["Restore them", "Drop them"])
        if answer is None:
            return False
        if answer == "Restore them":
            rescue.take_up(copy)
            break
        rescue.drop(copy)
    return True


async def new_draft(screen: Screen, document: Document) -> Draft | None:
    generated = {f"Generated, {word}": value for word, value in DIFFICULTIES.items()}
    page = Page("Start anew", "Undo brings the present level back")
    answer = await select(screen, page, ["Blank", *generated])
    if answer not in generated:
        return document.editing.blank() if answer else None
    await show_loading(screen)
    level = document.game.generator().make(secrets.randbelow(SEEDS), generated[answer])
    return document.editing.draft_of(level)


async def ask_value(screen: Screen, setting: Setting, value: int | str) -> int | str:
    """A number is typed, and a word gives way to the next."""
    values = setting.values
    if isinstance(value, str):
        return values[(values.index(value) + 1) % len(values)]
    bounds = f"an integer from {values[0]} to {values[-1]}"
    typed = await ask(screen, Page(setting.name.title(), f"{bounds}; it is {value} now"), longest=6)
    if typed and not (typed.isdecimal() and int(typed) in values):
        raise UserError(f"{setting.name.title()} must be {bounds}, not {brief(typed)}")
    return int(typed) if typed else value
