"""Watching agents and replays."""
