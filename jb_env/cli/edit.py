"""jb-env edit."""

import os
from pathlib import Path
from typing import Annotated

import typer

from jb_env.cli.flags import AgentFlag
from jb_env.cli.play import DataFlag, open_arcade
from jb_env.gamekit.game import Game
from jb_env.gamekit.generating import DEFAULT_DIFFICULTY
from jb_env.gamekit.registry import (
    entry_for_level,
    game_named,
    games_with_suffix,
    one_entry_per_game,
)
from jb_env.util.errors import UserError


def edit(
    file: Annotated[
        Path, typer.Argument(help="A level file of any game, or a name for a new one.")
    ],
    game: Annotated[
        str | None,
        typer.Option(help="The game's name, such as mario_bros, if the file does not tell."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Begin with the generated level of this seed.")
    ] = None,
    difficulty: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help=f"Of the generated level; {DEFAULT_DIFFICULTY} if left out."
        ),
    ] = None,
    agent: AgentFlag = None,
    data: DataFlag = None,
) -> None:
    """Draw or change a level in a window.

    Example: jb-env edit stage_6.txt --game mario_bros
    """
    from jb_env.ui.editor.document import Document

    games = _games_for(file, game)
    # An unreadable file is reported in the terminal, before a window opens.
    document = Document(games[0], file)
    with open_arcade(data) as arcade:
        from jb_env.ui.toolkit.widgets import Page

        if len(games) > 1:
            if not (chosen := arcade.choose_game(Page("Which game?", file.name), games)):
                return
            document = Document(chosen, file)
        first = None
        if seed is not None or difficulty is not None:
            how_hard = DEFAULT_DIFFICULTY if difficulty is None else difficulty
            first = document.editing.draft_of(document.game.generator().make(seed or 0, how_hard))
        arcade.menu(document.game).edit(document, first, agent or "ppo")


def _games_for(file: Path, name: str | None) -> list[type[Game]]:
    """The games that the file may be for."""
    if os.path.isdir(file):  # noqa: PTH112 (Path.is_dir raises on names that are too long)
        raise UserError(f"{file}: this is a folder; give one level's file")
    if name is not None:
        return [game_named(name)]
    if os.path.lexists(file):
        return [entry_for_level(file).game]
    if not (fitting := games_with_suffix(file.suffix)):
        kinds = [entry.game.level_type for entry in one_entry_per_game()]
        suffixes = dict.fromkeys(suffix for kind in kinds for suffix in kind.suffixes)
        raise UserError(f"{file}: end a level's name in one of {', '.join(suffixes)}")
    return fitting
