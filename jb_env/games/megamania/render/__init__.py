"""Megamania's pictures."""
