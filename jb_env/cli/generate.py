"""jb-env generate."""

from pathlib import Path
from typing import Annotated

import typer

from jb_env.cli.flags import JsonFlag
from jb_env.cli.output import print_json
from jb_env.util.errors import UserError


def generate(
    out: Annotated[Path, typer.Argument(help="A .bmp, .png or .gif; a folder with --count.")],
    seed: Annotated[int, typer.Option(help="The level's seed, or the first of several.")] = 0,
    difficulty: Annotated[float, typer.Option(help="From 0 to 1.")] = 0.5,
    count: Annotated[int, typer.Option(min=1, max=100_000, help="How many levels.")] = 1,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write generated JumpyBall levels.

    Example: jb-env generate mine.bmp --seed 7 --difficulty 0.8
    """
    from jb_env.games.jumpyball import Level, generate_level

    is_file = out.suffix.lower() in Level.suffixes
    if is_file and count > 1:
        raise UserError(f"{count} levels need a folder, not the file {out}")
    if out.suffix and not is_file and not out.is_dir():
        raise UserError(f"{out}: end a level's name in {', '.join(Level.suffixes)}")
    levels = {each: generate_level(each, difficulty) for each in range(seed, seed + count)}
    # The theme is read back from the file's name.
    paths = {k: out if is_file else out / f"{k}-{each.theme}.bmp" for k, each in levels.items()}
    for path in paths.values():
        if path.exists() and not force:
            raise UserError(f"{path} already exists; choose another name, or add --force")
    for each, path in paths.items():
        levels[each].save(path)
    if as_json:
        print_json(
            [{"path": str(p), "seed": k, "difficulty": difficulty} for k, p in paths.items()]
        )
    else:
        print(f"Wrote {out}" if is_file else f"Wrote {count} to {out}")
