"""The level editor, for every game."""
