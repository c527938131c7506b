"""Typing a name, and drawing one in the pixel font."""

import numpy as np
import pytest

from jb_env.graphics import font
from jb_env.ui.toolkit.widgets import Page, ask


def answer_after(driver, steps, longest=4096):
    answers = []

    async def program():
        answers.append(await ask(driver.screen, Page("Name"), "my-level", longest))

    def script():
        yield from steps
        yield from driver.press("return")

    driver.run(program, script())
    return answers[0]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("", "my-level"),
        ("a b", "ab"),
        ("ArrowRight 2", "my-level2"),
        ("ArrowLeft Delete Delete a", "a-level"),
        ("End Backspace Home ArrowRight x", "mxy-leve"),
        ("End +ArrowLeft +ArrowLeft x", "my-levx"),
        ("Home Backspace +End Delete", ""),
        ("End ^a x", "x"),
        ("Home a b c d", "abmy-level"),
    ],
)
def test_the_offered_text_can_be_replaced_or_edited(browser, driver, keys, expected):
    steps = (
        _
        for key in keys.split()
        for _ in browser.press(key.lstrip("+^"), shift="+" in key, control="^" in key)
    )
    assert answer_after(driver, steps, longest=10) == expected


@pytest.mark.parametrize(("clicks", "expected"), [(1, "my-levelx"), (2, "x")])
def test_a_click_sets_the_cursor_and_a_double_click_selects(browser, driver, clicks, expected):
    def steps():
        for count in range(clicks):
            yield from browser.click(*driver.screen.text_field.at(0.9, 0.5), clicks=count + 1)
        yield from browser.press("x")

    assert answer_after(driver, steps()) == expected


def test_a_drag_selects_and_a_long_pasted_text_is_one_line(browser, driver):
    def steps():
        field = driver.screen.text_field
        yield from driver.drag(field.at(0.9, 0.5), field.at(0, 0.5))
        browser.send("text", text="a" * 3000 + "\n")
        yield

    assert answer_after(driver, steps()) == "a" * 3000


def drawn(text):
    canvas = np.zeros((8, 60), np.uint32)
    font.write(canvas, text, 0, 0, 0xFFFFFFFF)
    return canvas.tobytes()


def test_letters_with_accents_and_of_other_alphabets_have_glyphs_of_their_own():
    letters = "?oöóòôõøaäåąeéèêcçčnñłæждяπω'(_"
    assert len(set(map(drawn, letters))) == len(letters)
    assert drawn("Höhle") == drawn("HO\N{COMBINING DIAERESIS}HLE")
    assert drawn("Straße") == drawn("strasse")
