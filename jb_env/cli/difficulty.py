"""jb-env difficulty."""

import functools
from typing import Annotated

import typer

from jb_env.cli.flags import AddressFlag, JsonFlag, LevelsArgument, RayFlag
from jb_env.cli.output import print_json, print_table
from jb_env.cli.target import load_levels
from jb_env.util.errors import UserError
from jb_env.util.progress import progress_bar


def difficulty(
    target: LevelsArgument,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the action noise.")] = 0,
    ray: RayFlag = False,
    address: AddressFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Score the difficulty of JumpyBall levels, on all cores.

    The score is the expert's falls per 1,000 rows under action noise.

    Example: jb-env difficulty my_levels/
    """
    from jb_agents.parallel.sweeps import sweep
    from jb_env.games.jumpyball import Level, measure_difficulty

    settings = load_levels(target, None)
    levels = [level for level in settings.game.levels if isinstance(level, Level)]
    if not levels:
        raise UserError(f"difficulty scores JumpyBall levels; for {settings.game.title} use check")
    with progress_bar("Measuring", len(levels), shown=len(levels) > 1) as report:
        results = sweep(
            functools.partial(measure_difficulty, seed=seed), levels, address or ray, report
        )
    pairs = list(zip(levels, results, strict=True))
    if as_json:
        print_json([{"name": level.name, **result.to_json()} for level, result in pairs])
        return
    rows = [
        (
            level.name,
            f"{result.score:.1f}",
            "{:.1f} to {:.1f}".format(*result.interval),
            ", ".join(f"{section.start}-{section.end - 1}" for section in result.hardest()),
        )
        for level, result in pairs
    ]
    print_table(["level", "falls per 1,000 rows", "95% interval", "hardest rows"], rows)
