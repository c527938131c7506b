"""The settings of a `LevelReplay`, and which of them go together."""

from collections.abc import Mapping
from typing import Any

from jb_agents.curricula.scores import SCORES
from jb_env.util.errors import UserError
from jb_env.util.options import Option, int_range, one_of, real, refuse_unknown, resolve

_MOST_EPISODES = 100_000  # in a round of screening
OPTIONS = (
    Option("score", "sfl", one_of(*SCORES), "What makes a level worth playing again."),
    Option("size", 1000, int_range(2, 100_000), "The number of levels in the pool."),
    Option(
        "replay",
        0.8,
        real(0, 1),
        "The share of training episodes on scored levels. The rest play new ones.",
    ),
    Option("mutation", 0.0, real(0, 1), "The share of new levels that are edits of scored ones."),
    Option(
        "temperature",
        1.0,
        real(0.01, 100),
        "A level's weight is its rank to the power of -1 / temperature, so 100 is nearly uniform.",
    ),
    Option(
        "staleness",
        0.3,
        real(0, 1),
        "How strongly levels that were not played recently are preferred.",
    ),
    Option(
        "screening",
        0.0,
        real(0, 0.95),
        "The share of all env steps that only score new levels. With 0, training scores them.",
    ),
    Option("candidates", 256, int_range(1, 100_000), "The new levels in a round of screening."),
    Option("trials", 4, int_range(1, 1000), "How often screening plays each of them."),
)


def check_options(given: Mapping[str, Any]) -> dict[str, Any]:
    refuse_unknown(given, [option.name for option in OPTIONS], "level_replay setting")
    options = resolve(OPTIONS, given)
    if not options["screening"]:
        if options["score"] == "regret":
            raise UserError(
                'the score "regret" comes from the expert\'s play during screening; '
                "add a setting such as screening=0.3"
            )
        for option in OPTIONS[-2:]:
            if options[option.name] != option.default:
                raise UserError(f"{option.name} applies to screening only; set screening above 0")
    elif options["score"] == "plr":
        raise UserError(
            'the score "plr" needs the advantages of a training update, which screening does not '
            'make; use score="maxmc", as robust PLR does'
        )
    if options["candidates"] * options["trials"] > _MOST_EPISODES:
        raise UserError(f"candidates times trials may be at most {_MOST_EPISODES:,}")
    return options
