"""jb-env edit."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jb_env.cli.commands.play import DataFlag, open_arcade
from jb_env.cli.flags import AgentFlag
from jb_env.gamekit.generating import DEFAULT_DIFFICULTY

if TYPE_CHECKING:
    from jb_env.ui.arcade.menus import Arcade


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
            min=0,
            max=1,
            help=f"The generated level's difficulty. The default is {DEFAULT_DIFFICULTY}.",
        ),
    ] = None,
    agent: AgentFlag = None,
    data: DataFlag = None,
) -> None:
    """Draw or change a level in a window.

    Example: jb-env edit stage_6.txt --game mario_bros
    """
    from jb_env.ui.editing import check_agent
    from jb_env.ui.editor.document import Document, games_for

    # Mistakes are reported in the terminal, before a window opens.
    documents = {each: Document(each, file) for each in games_for(file, game)}
    if agent:
        check_agent(agent, list(documents))

    async def program(arcade: "Arcade") -> None:
        from jb_env.ui.toolkit.widgets import Page

        games, first = list(documents), None
        page = Page("Which game?", file.name)
        if not (chosen := await arcade.choose_game(page, games) if games[1:] else games[0]):
            return
        document = documents[chosen]
        if seed is not None or difficulty is not None:
            how_hard = DEFAULT_DIFFICULTY if difficulty is None else difficulty
            first = document.editing.draft_of(chosen.generator().make(seed or 0, how_hard))
        await arcade.menu(chosen).edit(document, first, agent or "ppo")

    open_arcade(program, data)
