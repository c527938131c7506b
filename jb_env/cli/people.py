"""People's results, for `jb-env difficulty --replays`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from jb_env.cli.flags import parse_pairs, refuse_unused
from jb_env.cli.output import print_json, print_table
from jb_env.cli.target import resolve_target
from jb_env.core.settings import check_settings
from jb_env.util.files import replacing

if TYPE_CHECKING:
    from jb_agents import Study
    from jb_agents.studies.people import People


def print_people(people: "People", levels: Sequence[Mapping[str, Any]]) -> None:
    best = {"time": "best times, s", "score": "best scores", "return": "best returns"}
    columns = ["place", "name", "levels finished", best[people.ranked_by], "games", "taken over"]
    ranking = [
        [
            *(row[key] for key in ("place", "name", "finished")),
            "-" if row["best"] is None else f"{row['best']:z,.2f}".removesuffix(".00"),
            row["games"],
            row["taken_over"] or "",
        ]
        for row in people.ranking
    ]
    wins = "{people_win_rate:.0%} ({people_low:.0%}-{people_high:.0%})"
    rates = [
        [row["name"], row["people"], wins.format(**row).replace("%", "")]
        for row in levels
        if row["people"]
    ]
    print_table(columns, ranking)
    print()
    print_table(["level", "players", "players' wins, %"], rates)
    print(f"\n{people.win_rule}\nA game that was taken over is listed, and does not count.")
    print(
        people.prediction.get(
            "summary", "These games are on no fixed level, so there is no hardness and no map."
        )
    )


def report_without_study(
    target: str,
    level: Path | None,
    flags: list[str] | None,
    replays: Path,
    *,
    as_json: bool,
    **unused: object,
) -> bool:
    """Print the people's results alone, if that is all that this game can give."""
    from jb_agents.studies.inbox import read_inbox
    from jb_agents.studies.people import People

    env_id, options, _ = resolve_target(target, level, flags)
    settings = check_settings(
        env_id, {k: v for k, v in options.items() if k != "max_episode_steps"}
    )
    has_levels = settings.has_users_level or settings.entry.level or settings.generated
    has_levels = has_levels and parse_pairs(flags).get("level_order") != "run"
    if has_levels:
        return False
    refuse_unused("with --replays on a game without fixed levels", **unused)
    people = People.alone(read_inbox(replays), settings)
    if as_json:
        print_json({"levels": people.win_rates(), **people.to_json()})
    else:
        print_people(people, people.win_rates())
    return True


def save_map(study: "Study", path: Path) -> Path:
    """One picture, with the maps of the levels that were played one below another."""
    # The first agent that the user named, or else the panel.
    agent = study.agents[:1] if len(study.agents) > 1 else []
    maps = [study.plot_people(at, *agent) for at, row in enumerate(study.levels) if row["people"]]
    size = max(each.width for each in maps), sum(each.height for each in maps)
    sheet, top = Image.new("RGB", size, maps[0].getpixel((0, 0))), 0
    for each in maps:
        sheet.paste(each, (0, top))
        top += each.height
    with replacing(path) as scratch:
        sheet.save(scratch)
    return path
