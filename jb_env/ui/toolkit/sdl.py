"""pygame, loaded with our settings for SDL and with its types visible to the type checker."""

from typing import TYPE_CHECKING

from jb_env.core.display.window import load_pygame

if TYPE_CHECKING:
    import pygame
else:
    pygame = load_pygame()

__all__ = ["pygame"]
