"""The expert, with its forecast of the enemies and its table of moves."""
