"""Keys on other keyboard layouts."""

import pytest

from jb_env.ui.arcade.bindings import Bindings
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.keys import command_of, is_key, key_of
from jb_env.ui.toolkit.screen import Screen
from jb_env.ui.toolkit.sdl import pygame

DEFAULTS = {"left": ["left", "a"], "fire": ["space"]}


def press(label, position):
    scancode = getattr(pygame, f"KSCAN_{position}")
    return pygame.event.Event(pygame.KEYDOWN, key=ord(label), scancode=scancode, repeat=False)


def worked(bindings, event):
    controls = bindings.controls([event], [key_of(event)], Area(0, 0, 1, 1))
    assert controls.held == set(controls.pressed)
    return controls.pressed


@pytest.mark.parametrize("label", "aфq")
def test_controls_work_by_position(label):
    assert worked(Bindings(DEFAULTS, {}), press(label, "A")) == ("left",)


def test_a_russian_key_can_be_bound_and_serves_in_any_layout():
    bindings = Bindings(DEFAULTS, {})
    bindings.bind("fire", key_of(press("ж", "SEMICOLON")))
    again = Bindings(DEFAULTS, bindings.keys)
    assert [worked(again, press(label, "SEMICOLON")) for label in "ж;m"] == [("fire",)] * 3
    with pytest.raises(ValueError, match="P belongs to the arcade"):
        bindings.bind("fire", key_of(press("з", "P")))


def test_commands_follow_a_latin_label_and_else_the_position():
    assert is_key(press("з", "P"), "p")
    assert is_key(press("z", "Y"), "z")
    assert is_key(press("&", "1"), "1")


@pytest.mark.parametrize(
    ("label", "position", "mod", "typed"),
    [
        ("+", "RIGHTBRACKET", 0, "+"),  # German and Spanish
        ("-", "SLASH", 0, "-"),
        ("6", "6", 0, "-"),  # French
        ("6", "6", pygame.KMOD_SHIFT, "6"),
        ("=", "EQUALS", pygame.KMOD_SHIFT, "+"),
    ],
)
def test_signs_and_digits_are_what_the_key_types(label, position, mod, typed):
    event = press(label, position)
    event.mod, event.unicode = mod, typed
    assert command_of(event) == typed


def test_keys_stored_by_their_labels_keep_their_meaning():
    bindings = Bindings(DEFAULTS, {"left": ["q"]}, by_position=False)
    assert worked(bindings, press("q", "A")) == worked(bindings, press("й", "Q")) == ("left",)
    assert worked(bindings, press("a", "Q")) == ()


def test_a_key_is_released_though_the_layout_changed_meanwhile():
    screen = Screen()
    screen.post(press("ф", "A"))
    list(screen.events())
    assert [key.position for key in screen.keys_down()] == ["a"]
    screen.post(pygame.event.Event(pygame.KEYUP, key=ord("a"), scancode=pygame.KSCAN_A))
    list(screen.events())
    assert screen.keys_down() == []
