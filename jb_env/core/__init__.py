"""The engine that every game runs on. It names no game."""
