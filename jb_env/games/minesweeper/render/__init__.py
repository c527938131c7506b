"""Minesweeper's pictures."""
