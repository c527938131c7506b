import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jb_agents.training.recipe import load_recipe
from jb_env import FormatError
from jb_env.util import documents
from jb_env.util.toml_text import parse_toml

CLEAN = """# It's "mine".\nsteps = 5\n[env]\nlevel = 'new\\a\xa0b.bmp'\nother = "c\\\\new.bmp"\n"""


@pytest.mark.parametrize(
    ("old", "new"), [("\n", "\r"), ("\n", "\r\n"), ("\n", "\r\r\n"), (" = ", "\xa0=\xa0")]
)
def test_line_ends_and_hard_spaces_change_nothing(old, new):
    assert parse_toml(CLEAN.replace(old, new)) == tomllib.loads(CLEAN)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("```toml", r"line 2.*'```toml'; remove this line"),
        (r'level = "C:\Users\me\a.bmp"', "single quotes"),
        (r'level = "levels\new.bmp"', r"levels\\new.bmp.*single quotes"),
        ("base = \u201cfast/short\u201d", "straight"),
        ("anneal = True", "lower case"),
        ("learning_rate = 0,02", "'learning_rate = 0,02'; correct it"),
    ],
)
def test_a_mistake_is_quoted_with_its_fix(line, message):
    with pytest.raises(FormatError, match=message):
        parse_toml(f"steps = 5\n{line}\n")


@given(st.text("ab=1.\"'\\#[] \xa0\r\n", max_size=20))
def test_any_text_is_a_table_or_a_format_error(text):
    try:
        table = parse_toml(text)
    except FormatError:
        return
    assert isinstance(table, dict)


def test_a_pasted_recipe_reads_as_its_base_and_an_empty_one_warns(tmp_path):
    (path := tmp_path / "mine.toml").write_text('base\xa0= "fast/short"\r', encoding="utf-16")
    assert load_recipe("JB-Ice-v0", path) == load_recipe("JB-Ice-v0", Path("fast/short"))
    path.write_bytes(b"")
    with pytest.warns(UserWarning, match=r"mine\.toml is empty"):
        load_recipe("JB-Ice-v0", path)


def test_a_mistake_in_json_has_its_line():
    with pytest.raises(FormatError, match=r"not JSON \(.*line [23]"):
        documents.parse('{\n"a": 1,\n}')
