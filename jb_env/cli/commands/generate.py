"""jb-env generate."""

import itertools
import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from jb_env.cli.flags import JsonFlag, parse_pairs
from jb_env.cli.output import print_json
from jb_env.gamekit.game import Game
from jb_env.gamekit.generating import DEFAULT_DIFFICULTY
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import game_named, games_with_suffix, one_entry_per_game
from jb_env.util.errors import UserError
from jb_env.util.options import or_none, real
from jb_env.util.progress import progress_bar

# A level, and what --json says of it.
_Made = tuple[Any, dict[str, Any]]


def generate(
    target: Annotated[
        str, typer.Argument(help="The file to write, or a folder for several levels.")
    ],
    game: Annotated[
        str | None,
        typer.Option(help="jumpyball (the default), mario_bros, megamania or minesweeper."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the first level.")] = 0,
    difficulty: Annotated[
        float | None, typer.Option(help="The generator's difficulty, from 0 to 1. [default: 0.5]")
    ] = None,
    hardness: Annotated[
        float | None,
        typer.Option(help="Search for levels with this measured hardness, from 0 to 1."),
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=100_000, help="How many levels to write.")] = 1,
    options: Annotated[
        list[str] | None,
        typer.Option(
            "--option",
            "-O",
            metavar="NAME=VALUE",
            help="An option of the generator, such as no_guess=true.",
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write generated levels of any game.

    Example: jb-env generate maps/ --game megamania --count 5 --hardness 0.4
    """
    out, is_folder = Path(target), target.endswith(("/", os.sep)) or Path(target).is_dir()
    kind = _game_for(game, out)
    keywords, suffixes = parse_pairs(options), kind.level_type.suffixes
    is_file = out.suffix.lower() in suffixes and not is_folder
    if is_file and count > 1:
        raise UserError(f"{count} levels need a folder, not the file {out}")
    if out.suffix[1:].isalpha() and not (is_file or is_folder):  # hard_0.8 is a folder's name.
        hint = "" if game else ", or name another game with --game"
        raise UserError(f"{out}: end a level's name in {', '.join(suffixes)}{hint}")
    if hardness is not None and difficulty is not None:
        raise UserError("--hardness chooses the difficulty; give only one of the two")
    or_none(real(0, 1)).check("hardness", hardness)
    if keywords and not kind.generator().options:
        raise UserError(f"the generator of {kind.title} has no options; leave out -O")
    generator = kind.generator(**keywords)

    def free(path: Path) -> Path:
        if path.exists() and not force:
            raise UserError(f"{path} already exists; choose another name, or add --force")
        return path

    def placed(made: Iterator[_Made]) -> Iterator[tuple[Path, _Made]]:
        for number, (level, facts) in enumerate(itertools.islice(made, count), 1):
            name = generator.file_name(level, facts["seed"], number)
            yield free(out if is_file else out / name), (level, facts)

    earlier = sorted(p for p in out.glob("*") if p.suffix.lower() in suffixes and not is_file)
    if is_file:
        free(out)
    elif hardness is not None:  # A search is slow, so what it might run into is refused first.
        for path in earlier:
            if generator.might_name(path.name, seed, count):
                free(path)
    if hardness is not None:
        (out.parent if is_file else out).mkdir(parents=True, exist_ok=True)
    make, written = generator.make, []
    with progress_bar("Searching", count, shown=hardness is not None) as report:
        if hardness is None:
            # Nothing is written unless all can be. A search is slow, so it keeps what it finds.
            setting = DEFAULT_DIFFICULTY if difficulty is None else difficulty
            levels = iter(list(placed(_in_order(make, seed, setting))))
        else:
            levels = placed(_searched(make, seed, hardness))
        for path, (level, facts) in levels:
            level.save(path)
            written.append({"path": str(path), **facts})
            report(len(written))
    paths = {each["path"] for each in written}
    if left := [path.name for path in earlier if str(path) not in paths]:
        names = ", ".join(left[:10]) + f" and {len(left) - 10:,} more" * (len(left) > 10)
        warnings.warn(
            f"{out} also holds older levels, which were left as they are: {names}", stacklevel=1
        )
    if as_json:
        print_json(written)
        return
    for each in written if hardness is not None else ():
        print(
            "{path}: hardness {hardness:.2f}, seed {seed}, difficulty {difficulty:g}".format(**each)
        )
    print(f"Wrote {out}" if is_file else f"Wrote {count} level{'s' * (count > 1)} to {out}")


def _game_for(name: str | None, out: Path) -> type[Game]:
    """The game of this name; without one, the only game with such files, or else the first."""
    if name is not None:
        return game_named(name)
    fitting = games_with_suffix(out.suffix)
    return fitting[0] if len(fitting) == 1 else one_entry_per_game()[0].game


def _in_order(make: Callable[..., BaseLevel], first: int, difficulty: float) -> Iterator[_Made]:
    for seed in itertools.count(first):
        yield make(seed, difficulty), {"seed": seed, "difficulty": difficulty}


def _searched(make: Callable[..., BaseLevel], first: int, hardness: float) -> Iterator[_Made]:
    from jb_agents.studies.search import search

    for level, seed, difficulty, measured in search(make, hardness, first):
        yield level, {"seed": seed, "difficulty": difficulty, "hardness": measured}
