"""The games that the browsers play."""

import collections

FROG = "Frog-v0"
GAMES = ["JB-Ice-v0", "JB-MarioBros-v0", "JB-Megamania-v0", "JB-Minesweeper-v0", FROG]


def final_state(attempt):
    """The bytes of the state that Python reaches with a visitor's actions."""
    collections.deque(attempt.play(engine := attempt.engine()), 0)
    return list(engine.states.tobytes())
