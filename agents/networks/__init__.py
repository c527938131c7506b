"""Trained networks and their files."""
