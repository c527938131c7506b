"""Plumbing that knows nothing of games: errors, files, options and progress."""
