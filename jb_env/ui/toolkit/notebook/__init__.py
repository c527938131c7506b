"""Screens as widgets in a notebook."""
