"""What the manual says of test levels is true."""

import re

import pytest
from kit import ROOT

import jb_env
from jb_env.core.view import view_of


def tracks(first, count, **options):
    envs = jb_env.make_vec("JB-Random-v0", count, **options)
    envs.reset(options={"level_seed": range(first, first + count)})
    return [view_of(envs).level(env)["track"].tobytes() for env in range(count)]


@pytest.mark.parametrize("options", [{}, {"difficulty": 0, "obstacles": ["bridge"]}])
def test_levels_of_the_length_that_it_advises_do_not_repeat_but_short_ones_do(options):
    advised = int(
        re.search(r"at least (\d+) rows\. Short", (ROOT / "docs/levels.md").read_text())[1]
    )
    repeats = {}
    for rows in (80, advised):
        training = set(tracks(0, 2000, rows=rows, **options))
        repeats[rows] = sum(each in training for each in tracks(2**31, 300, rows=rows, **options))
    assert repeats[80] > 150
    assert repeats[advised] == 0
