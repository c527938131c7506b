"""The options that the engine gives to every game."""

from jb_env.util.options import FLAG, Option, Values, int_range, one_of, one_or_pair, or_none, real

RENDER_MODES = ("human", "rgb_array", "ansi")
_CHECKED_LATER = Values("", lambda _: True)

DIFFICULTY = one_or_pair(real(0, 1), "(lowest, highest)")
PIXEL_OPTIONS = (
    Option(
        "screen_size",
        64,
        one_or_pair(int_range(16, 2048), "(height, width)"),
        "The size of pixel observations.",
    ),
    Option(
        "grayscale",
        False,
        FLAG,
        "Whether pixel observations have one gray channel instead of three.",
    ),
)
OBSERVATION_NAMES = ("obs_type", *(option.name for option in PIXEL_OPTIONS), "frame_stack")
COMMON_OPTIONS = (
    Option(
        "obs_type", "grid", one_of("grid", "grid_dict", "pixels"), "The form of the observation."
    ),
    *PIXEL_OPTIONS,
    Option(
        "frame_stack",
        1,
        int_range(1, 16),
        "How many recent observations are joined along the last axis, oldest first.",
    ),
    Option(
        "render_mode",
        None,
        or_none(one_of(*RENDER_MODES)),
        "Whether to show a window, or to have `render` return an image or text.",
    ),
    Option(
        "level",
        None,
        _CHECKED_LATER._replace(words="a path, a folder, a loaded level or a list of them"),
        "The levels to play instead of the id's default levels.",
    ),
)
LEVEL_ORDER = Option(
    "level_order",
    "run",
    one_of("run", "random"),
    "An episode plays all stages in order ('run'), or one at random ('random').",
)
TIME_LIMIT = Option(
    "time_limit", True, FLAG, "Whether the game's own time limit truncates the episode."
)
FRAME_SKIP, STICKY_ACTIONS = 4, 0.1
TICK_OPTIONS = (
    Option("frame_skip", FRAME_SKIP, int_range(1, 64), "The number of game ticks in one step."),
    Option(
        "sticky_actions",
        STICKY_ACTIONS,
        real(0, 1),
        "The probability that a step ignores its action and repeats the previous one.",
    ),
)
GENERATOR_OPTIONS = (
    Option(
        "difficulty",
        (0, 1),
        DIFFICULTY,
        "The generator's difficulty. With a pair, each level's seed picks a value in that range.",
    ),
    Option(
        "level_seeds",
        None,
        _CHECKED_LATER._replace(words="a range, a list, or None for all"),
        "The seeds of the generated levels that episodes choose from.",
    ),
)
