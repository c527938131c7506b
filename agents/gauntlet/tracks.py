"""The Gauntlet's five tracks, and the frozen levels that they are scored on."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

from jb_agents.evaluation import TEST_SEED
from jb_env.gamekit.level import gather, shipped
from jb_env.gamekit.registry import lookup
from jb_env.util.options import one_of


class Split(NamedTuple):
    first_level_seed: int  # Training draws its level seeds from below 2**31.
    first_episode_seed: int
    designed: str  # the folder of its designed levels


SPLITS = {
    "test": Split(2**40, TEST_SEED, "gauntlet"),
    "validation": Split(2**41, 3_000_000, "gauntlet_validation"),
}


class Part(NamedTuple):
    """A set of levels that gives one success rate."""

    meaning: str
    env_id: str
    options: Mapping[str, Any] = {}
    levels: int = 500  # A designed part has as many as its folder.
    episodes_per_level: int = 4


class Track(NamedTuple):
    question: str
    env_id: str  # to train on
    parts: Mapping[str, Part]
    # An entry trains and plays with the id's own value of these options. Any other is a control.
    fixed: tuple[str, ...]
    expert_note: str
    budget: int | None = None  # of env steps


_GAUNTLET = "JB-Gauntlet-v0"
_LEVELS = {
    "unseen": Part("generated levels that no training draws", _GAUNTLET),
    "worst": Part(
        "of those that the agent finished least (the expert has its own)", _GAUNTLET, {}, 50, 10
    ),
    "transfer": Part("designed levels; the indented rows are their families", _GAUNTLET, {}, 0, 10),
}
_PLANS = "It plans with the game's own physics, over the rows that the agent sees."
TRACKS = {
    "levels": Track("Does it carry over to new shapes?", _GAUNTLET, _LEVELS, (), _PLANS),
    "curriculum": Track(
        "Can it find the levels worth learning from?",
        "JB-GauntletWild-v0",
        _LEVELS,
        ("style", "level"),
        _PLANS,
        10_000_000,
    ),
    "memory": Track(
        "Can it remember?",
        "JB-GauntletMemory-v0",
        {"unseen": Part("generated levels that no training draws", "JB-GauntletMemory-v0")},
        ("visible_every",),
        "It sees more than the agent: the track is never dark for it.",
        10_000_000,
    ),
    "pixels": Track(
        "Can it see, also in looks that it never saw?",
        "JB-GauntletPixels-v0",
        {
            "unseen": Part(
                "generated levels that no training draws, in the training themes",
                "JB-GauntletPixels-v0",
                episodes_per_level=2,
            ),
            "new_themes": Part(
                "of the same levels, in the two other themes",
                "JB-GauntletPixels-v0",
                {"themes": ("forest", "sky")},
                episodes_per_level=2,
            ),
        },
        ("obs_type", "camera", "screen_size", "themes", "level"),
        "It sees more than the agent: it reads the exact state, and not the pixels.",
        3_000_000,
    ),
    "mines": Track(
        "Can it deduce, on boards larger than it trained on?",
        "JB-GauntletMines-v0",
        {
            "unseen": Part(
                "expert boards, of 16 x 30 cells with 99 mines",
                "JB-Minesweeper-v0",
                {"preset": "expert"},
                episodes_per_level=1,
            ),
            "small": Part("boards of the training size", "JB-GauntletMines-v0", {}, 1000, 1),
        },
        ("preset", "rows", "columns", "mines", "level"),
        "It sees what the agent sees, and works out each cell's probability of a mine.",
        2_800_000,
    ),
}


def check_track(track: str, split: str) -> Track:
    one_of(*SPLITS).check("split", split)
    return TRACKS[one_of(*TRACKS).check("track", track)]


@functools.cache
def designed_levels(split: str) -> list[Any]:
    """Named family-number-theme."""
    return gather(lookup(_GAUNTLET).game.level_type, shipped(SPLITS[split].designed))
