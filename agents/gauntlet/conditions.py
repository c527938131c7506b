"""The options that an agent is scored with, and how its training departs from a track's rules."""

from collections.abc import Mapping
from typing import Any

from jb_agents.gauntlet.tracks import TRACKS, Track, check_track
from jb_agents.policies.loading import AgentLike, run_of
from jb_env.core.settings import recorded, unused_options
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.registry import Entry, lookup
from jb_env.util.errors import UserError, brief
from jb_env.util.options import refuse_unknown


def observation_names(track: Track) -> tuple[str, ...]:
    return *OBSERVATION_NAMES, *lookup(track.env_id).game.interface_options


def conditions_on(
    name: str, split: str, agent: AgentLike, given: Mapping[str, Any]
) -> dict[str, Any]:
    """What `GauntletResult.conditions` describes."""
    track = check_track(name, split)
    entry, observing = lookup(track.env_id), observation_names(track)
    refuse_unknown(given, observing, "observation option")
    rules, trained, learned_in = _defaults(entry), {}, {}
    if run := run_of(agent):
        own = lookup(run.env_id)
        if own.game.name != entry.game.name:
            raise UserError(
                f"{run.folder} plays {own.game.title}, but the {name} track is "
                f"{entry.game.title}; choose another track"
            )
        usual = _defaults(own)
        trained = {key: usual[key] for key in observing} | run.options
        learned_in = usual | run.training_options
    options = {key: value for key, value in trained.items() if key in observing} | recorded(given)
    unused = unused_options(entry, rules | options).keys()
    options = {
        key: value
        for key, value in options.items()
        if key in given or (key not in unused and value != rules[key])
    }
    # Training is free to choose its levels, except as far as the track fixes them.
    free = {"level", *observing, *track.fixed, *(each.name for each in entry.generator_options)}
    return {
        "track": name,
        "split": split,
        "id": track.env_id,
        "options": options,
        "trained_with": {
            key: value
            for key, value in trained.items()
            if key in rules and key not in free and value != rules[key]
        },
        "departures": {
            key: value
            for each in (learned_in, options)
            for key, value in each.items()
            if key in track.fixed and key not in unused and not _is_within(value, rules[key])
        },
    }


def cautions(conditions: Mapping[str, Any]) -> list[str]:
    """A sentence for each thing that a reader of the result must know."""
    rules, found = _defaults(lookup(TRACKS[conditions["track"]].env_id)), []
    if trained := conditions["trained_with"]:
        found.append(
            f"this run trained with {as_words(trained)}, but the Gauntlet's rules have "
            f"{as_words({key: rules[key] for key in trained})}, and it is scored under those"
        )
    if departures := conditions["departures"]:
        found.append(
            f"with {as_words(departures)}, this is a control and not an entry of the "
            f"{conditions['track']} track, which has "
            f"{as_words({key: rules[key] for key in departures})}"
        )
    return found


def as_words(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={brief(value)}" for name, value in options.items())


def _defaults(entry: Entry) -> dict[str, Any]:
    defaults = {each.name: each.default for each in entry.options}
    return recorded(defaults | {"max_episode_steps": entry.max_episode_steps})


def _is_within(value: Any, rule: Any) -> bool:
    """Fewer themes than a track allows are no departure from it."""
    if isinstance(value, list) and isinstance(rule, list):
        return all(each in rule for each in value)
    return bool(value == rule)
