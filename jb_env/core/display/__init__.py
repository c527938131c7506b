"""Showing an env: in a window, in a notebook, or as a frame."""
