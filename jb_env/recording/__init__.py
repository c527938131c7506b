"""Replays, and the videos and datasets made from them."""
