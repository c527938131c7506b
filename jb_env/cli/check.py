"""jb-env check."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from PIL import Image

import jb_env
from jb_env.cli.flags import JsonFlag, LevelFlag, LevelsArgument
from jb_env.cli.output import print_json
from jb_env.cli.target import load_levels
from jb_env.gamekit.analysis import Review
from jb_env.gamekit.level import BaseLevel
from jb_env.util.errors import LevelWarning
from jb_env.util.files import replacing

_NO_WIN_FOUND = 1
_TRIAL_EPISODES = 10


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
        settings = load_levels(target, level)
    notes = [str(each.message) for each in caught if each.category is LevelWarning]
    if not as_json:
        print(*(f"warning: {note}\n" for note in notes), sep="", end="")
    reports = []
    for each in settings.game.levels:
        review = settings.game.analyst().review(each) or _review_by_play(
            settings.entry.env_id, each
        )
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
