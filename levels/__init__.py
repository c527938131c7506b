"""The shipped levels: data only, a folder per game."""
