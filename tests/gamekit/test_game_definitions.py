"""A mistake in a game's class is refused at registration, in one line."""

import pytest
from edited_maze import edited

import jb_env

CLASS = "    name = "
FIELD = 'Field("row", "i8", 0, HEIGHT - 1)'
OPTION = 'Option("bump_penalty", 0.01, real(0, 1)'
PAIR = '(("bump_penalty", "f8"),)'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name = "maze"', "", "needs a name"),
        ("@kernel\ndef act", "def act", "put @kernel above it"),
        ("action_names =", "actions =", "needs action_names"),
        ('("up", "down", "left", "right")', '("up")', "action_names must be a tuple"),
        ("act, observe)", "act, observe, tick=act)", "ticks_per_second"),
        ("(begin, act,", "(act, begin,", r"begin kernel must take \(s, level, config\), which act"),
        ('Option("bump_penalty"', 'Option("bump"', "'bump_penalty', but no option has that name"),
        ('"f8"),)', '"i8"),)', "declares bump_penalty as 'i8', which cannot hold 0.01"),
        (PAIR, '("bump_penalty", "f8")', "config_fields must be a tuple such as"),
        (PAIR, '(("bump_penalty", "f8"))', "with a comma after each item"),
        (PAIR, '(("bump_penalty", "text"),)', "a name and a number type"),
        (PAIR, '(("frame_skip", "i8"),)', "the engine's name 'frame_skip'"),
        ('a wall."),)', 'a wall."))', "options must be a tuple such as"),
        ('a wall"),)', 'a wall"))', "parts must be a tuple such as"),
        (OPTION, 'Option("obs_type", 0.01, real(0, 1)', "the engine's name 'obs_type'"),
        (OPTION, 'Option("bump_penalty", 2, real(0, 1)', "the default of Maze's bump_penalty must"),
        (OPTION, 'Option("bump_penalty", 0.01, (0, 1)', r"needs values from real\(...\)"),
        ("(3, 2 * REACH + 1)", "51", r"part view needs a shape such as \(5,\)"),
        ("REACH + 1), 0, 1,", "REACH + 1), 1, 0,", "part view needs a low and then a high"),
        ("shape=(WALLS,)", "shape=(WALLS)", r"'doors' needs a shape such as \(5,\)"),
        (FIELD, 'Field("steps", "i8")', "'steps' is one that the engine adds; rename it"),
        (FIELD, 'Field("column", "i8")', "'column' is listed twice"),
        ('"doors", "i8", 0, WIDTH - 1', '"doors", "?"', 'array of bools.*use the type "u1"'),
        (FIELD, 'Field("row", "O")', "'row' needs a type such as"),
        (FIELD, 'Field("row", "i1", 0, 200)', "holds only -128 to 127"),
        (FIELD, 'Field("row", "u8", -1, 1)', "holds only 0 to"),
        (FIELD, 'Field("row", "i8", 8, 0)', "smallest value first"),
        (FIELD, 'Field("row", "i8", (3, 3))', "give a shape as shape="),
        (FIELD, '("row", "i8")', r"write Layout\(Field"),
        (CLASS, '    info = {"coins": "f4"}\n' + CLASS, "values are int, float or bool"),
        (CLASS, '    info = {"reward": float}\n' + CLASS, "the engine's name 'reward'"),
        (CLASS, '    info = {"coins": int}\n' + CLASS, "needs a report kernel"),
        (CLASS, "    frame_size = 200\n" + CLASS, r"frame_size must be \(height, width\)"),
        (CLASS, '    interface_options = ("sight",)\n' + CLASS, "option 'sight', which is not"),
    ],
)
def test_a_mistake_is_named(old, new, message):
    with pytest.raises(ValueError, match=message) as caught:
        edited(old, new)
    assert "\n" not in str(caught.value)


def test_an_integer_field_cannot_hold_an_option_whose_default_only_looks_like_one():
    with pytest.raises(ValueError, match="cannot hold fractions"):
        edited('"f8"),)', '"i8"),)', "0.01, real", "1, real")


def test_a_value_that_its_config_field_cannot_hold_is_refused():
    changes = '"f8"),)', '"i1"),)', "0.01, real(0, 1)", "1, jb_env.gamekit.int_range(0, 999)"
    edited(*changes)
    with pytest.raises(ValueError, match="cannot hold 300"):
        jb_env.make("Maze-v0", bump_penalty=300)
