"""The options that the engine gives to every game."""

from jb_env.util.options import FLAG, Option, Values, int_range, one_of, one_or_pair, or_none, real

RENDER_MODES = ("human", "rgb_array", "ansi")
_CHECKED_LATER = Values("", lambda _: True)

DIFFICULTY = one_or_pair(real(0, 1), "(lowest, highest)")
PIXEL_OPTIONS = (
    Option(
        "screen_size", 64, one_or_pair(int_range(16, 2048), "(height, width)"), "size of the pixels"
    ),
    Option("grayscale", False, FLAG, "one channel a frame instead of three"),
)
OBSERVATION_NAMES = ("obs_type", *(option.name for option in PIXEL_OPTIONS), "frame_stack")
COMMON_OPTIONS = (
    Option("obs_type", "grid", one_of("grid", "grid_dict", "pixels"), "what the agent observes"),
    *PIXEL_OPTIONS,
    Option(
        "frame_stack",
        1,
        int_range(1, 16),
        "how many of the latest observations are joined along the last axis, oldest first",
    ),
    Option("render_mode", None, or_none(one_of(*RENDER_MODES)), "what `render` does"),
    Option(
        "level",
        None,
        _CHECKED_LATER._replace(words="a path, a folder, a loaded level or a list of them"),
        "levels in place of the id's own",
    ),
)
LEVEL_ORDER = Option(
    "level_order", "run", one_of("run", "random"), "all stages in turn, or one drawn per episode"
)
TIME_LIMIT = Option("time_limit", True, FLAG, "whether the game's own time limit truncates")
FRAME_SKIP, STICKY_ACTIONS = 4, 0.1
TICK_OPTIONS = (
    Option("frame_skip", FRAME_SKIP, int_range(1, 64), "ticks in a step"),
    Option(
        "sticky_actions", STICKY_ACTIONS, real(0, 1), "chance that a step repeats the last action"
    ),
)
GENERATOR_OPTIONS = (
    Option("difficulty", (0, 1), DIFFICULTY, "within a pair, each level's seed fixes it"),
    Option(
        "level_seeds",
        None,
        _CHECKED_LATER._replace(words="a range, a list, or None for all"),
        "the levels to draw from",
    ),
)
