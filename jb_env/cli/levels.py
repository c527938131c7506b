"""jb-env check, generate and difficulty."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from PIL import Image

import jb_env
from jb_env.cli.common import (
    AddressFlag,
    JsonFlag,
    LevelFlag,
    RayFlag,
    print_json,
    print_table,
    resolve_target,
)
from jb_env.core.batch import Batch
from jb_env.core.errors import LevelWarning, UserError
from jb_env.core.files import replacing
from jb_env.core.game import Review
from jb_env.core.level import BaseLevel
from jb_env.core.progress import progress_bar

_NO_WIN_FOUND = 1
_TRIAL_EPISODES = 10
LevelsArgument = Annotated[
    str, typer.Argument(help="A level file, a folder of them, or an env id.")
]


def _load(target: str, level: Path | None) -> Batch:
    env_id, options, _ = resolve_target(target, level)
    batch = Batch(env_id, {"level": options.get("level")})
    if not (batch.has_users_level or batch.entry.level):
        raise UserError(f"{env_id} has no fixed level; give a level file")
    return batch


def check(
    target: LevelsArgument,
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the pictures.")] = Path(
        "checks"
    ),
    level: LevelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Check a level after an edit.

    Shows warnings, whether it can be won, and where it is hard, with a picture. The exit status
    is 1 if no win was found.

    Example: jb-env check mine.bmp
    """
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LevelWarning)
        batch = _load(target, level)
    notes = [str(each.message) for each in caught if each.category is LevelWarning]
    if not as_json:
        print(*(f"warning: {note}\n" for note in notes), sep="", end="")
    reports = []
    for each in batch.game.levels:
        review = batch.game.review(each) or _review_by_play(batch.entry.env_id, each)
        picture = out / f"{each.name}.check.png"
        with replacing(picture) as scratch:
            Image.fromarray(review.picture).save(scratch)
        facts = {"name": each.name, "winnable": review.winnable, "picture": str(picture)}
        reports.append(facts | each.describe() | review.facts)
        if not as_json:
            described = (
                f"{key.replace('_', ' ')} {value}" for key, value in each.describe().items()
            )
            print(f"{each.name}: {', '.join(described)}", *review.lines, sep="\n  ")
            print(f"  Picture: {picture}")
    if as_json:
        print_json({"warnings": notes, "levels": reports})
    if not all(report["winnable"] for report in reports):
        raise typer.Exit(_NO_WIN_FOUND)


def _review_by_play(env_id: str, level: BaseLevel) -> Review:
    import jb_agents

    env = jb_env.make(env_id, level=level, render_mode="rgb_array")
    episodes = jb_agents.evaluate(jb_agents.load("expert", env), env, _TRIAL_EPISODES).episodes
    wins = sum(episode["success"] for episode in episodes)
    env.reset(seed=0)
    picture: Any = env.render()
    line = (
        f"{'Winnable' if wins else 'No win found'}: the expert won {wins} of {len(episodes)} games."
    )
    return Review(wins > 0, [line], {"expert_wins": wins, "games": len(episodes)}, picture)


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
    from jb_agents.sweeps import sweep_difficulty
    from jb_env.games.jumpyball import Level

    batch = _load(target, None)
    levels = [level for level in batch.game.levels if isinstance(level, Level)]
    if not levels:
        raise UserError(f"difficulty scores JumpyBall levels; for {batch.game.title} use check")
    with progress_bar("Measuring", len(levels), shown=len(levels) > 1) as report:
        results = sweep_difficulty(levels, seed, ray=address or ray, report=report)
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
