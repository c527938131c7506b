"""The options that an agent is scored with, and how its training departs from a track's rules."""

from collections.abc import Mapping
from typing import Any

from jb_agents.gauntlet.rules import broken_rules
from jb_agents.gauntlet.tracks import TRACKS, Track, check_track
from jb_agents.networks.needs import interface_names
from jb_agents.policies.loading import AgentLike, run_of
from jb_agents.policies.observing import trained_options
from jb_env.core.settings import recorded, unused_options
from jb_env.gamekit.registry import Entry, lookup
from jb_env.util.errors import UserError, brief
from jb_env.util.options import refuse_unknown

_UNRECORDED = "this is not an entry, as only a run's folder records how an agent trained"


def observation_names(track: Track) -> list[str]:
    entry = lookup(track.env_id)
    return [each.name for each in entry.options if each.name in interface_names(entry.game)]


def conditions_on(
    name: str, split: str, agent: AgentLike, given: Mapping[str, Any]
) -> dict[str, Any]:
    """What `GauntletResult.conditions` describes."""
    track = check_track(name, split)
    entry, observing = lookup(track.env_id), observation_names(track)
    refuse_unknown(given, observing, "observation option")
    rules, trained, learned_in, reasons = _defaults(entry), {}, {}, []
    if run := run_of(agent):
        own = lookup(run.env_id)
        if own.game.name != entry.game.name:
            raise UserError(
                f"{run.folder} plays {own.game.title}, but the {name} track is "
                f"{entry.game.title}; choose another track"
            )
        trained, learned_in = run.options, _defaults(own) | run.training_options
        reasons = [f"this is not an entry, as {each}" for each in broken_rules(run, track)]
    elif agent in ("expert", "random"):
        reasons = ["this is a reference and not an entry"]
    elif agent != "ppo":
        reasons = [_UNRECORDED]
    options = trained_options(agent, observing) | recorded(given)
    unused = unused_options(entry, rules | options).keys()
    options = {
        key: value
        for key, value in options.items()
        if key in given or (key not in unused and value != rules[key])
    }
    fixed = {*track.fixed, "frame_skip"}
    departures = {
        key: value
        for each in (learned_in, options)
        for key, value in each.items()
        if key in fixed and key not in unused and not _is_within(value, rules[key])
    }
    if shown := {key: value for key, value in departures.items() if key != "level"}:
        reasons.append(
            f"with {as_words(shown)}, this is a control and not an entry of the {name} track, "
            f"which has {as_words({key: rules[key] for key in shown})}"
        )
    if "level" in departures and not reasons:
        reasons.append("this is not an entry, as it trained on levels of its own")
    # Training is free to choose its levels, except as far as the track fixes them.
    free = {"level", *observing, *fixed, *(each.name for each in entry.generator_options)}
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
        "departures": departures,
        "entry": not reasons,
        "reasons": reasons,
    }


def cautions(conditions: Mapping[str, Any]) -> list[str]:
    """A sentence for each thing that a reader of the result must know."""
    rules, found = _defaults(lookup(TRACKS[conditions["track"]].env_id)), [*conditions["reasons"]]
    if trained := conditions["trained_with"]:
        found.append(
            f"this run trained with {as_words(trained)}, but the Gauntlet's rules have "
            f"{as_words({key: rules[key] for key in trained})}, and it is scored under those"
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
