"""A whole game in one file: walk down through four walls, each of which has one door."""

import jb_env
from jb_env.gamekit import Field, Game, Kernels, Layout, Option, Outcome, Part, below, kernel, real

WIDTH, WALLS = 9, 4
HEIGHT = 2 * WALLS + 1  # The odd rows are walls, and the last row is the goal.
REACH = WIDTH - 1  # how far the player sees to either side
MOVES = ((-1, 0), (1, 0), (0, -1), (0, 1))


@kernel
def is_open(s, row, column):
    if not (0 <= row < HEIGHT and 0 <= column < WIDTH):
        return False
    return row % 2 == 0 or column == s["doors"][row // 2]


@kernel
def begin(s, level, config):
    """Start an episode. Our own fields are all zero, so the player is in the top row."""
    s["column"] = below(s, WIDTH)
    for wall in range(WALLS):
        s["doors"][wall] = below(s, WIDTH)


@kernel
def act(s, level, config, action):
    """Take one action, and return its reward."""
    down, across = MOVES[action]
    if not is_open(s, s["row"] + down, s["column"] + across):
        return -config["bump_penalty"]
    s["row"] += down
    s["column"] += across
    if s["row"] == HEIGHT - 1:
        s["outcome"] = Outcome.CLEARED
    return down / (HEIGHT - 1)


@kernel
def observe(s, level, config, out):
    """Write the player's row and the two beside it, with the player in the middle."""
    at = 0
    for row in range(s["row"] - 1, s["row"] + 2):
        for column in range(s["column"] - REACH, s["column"] + REACH + 1):
            out[at] = is_open(s, row, column)
            at += 1


class Maze(Game):
    """Find the door in each wall."""

    name = "maze"
    layout = Layout(
        Field("row", "i8", 0, HEIGHT - 1),
        Field("column", "i8", 0, WIDTH - 1),
        Field("doors", "i8", 0, WIDTH - 1, shape=(WALLS,)),
    )
    parts = (Part("view", (3, 2 * REACH + 1), 0, 1, "1 is open, and 0 is a wall"),)
    action_names = ("up", "down", "left", "right")
    kernels = Kernels(begin, act, observe)

    # A game needs none of what follows, but this one's `act` reads bump_penalty.
    options = (Option("bump_penalty", 0.01, real(0, 1), "The penalty for walking into a wall."),)
    config_fields = (("bump_penalty", "f8"),)

    def as_text(self, state, level):
        rows = [["." if is_open(state, r, c) else "#" for c in range(WIDTH)] for r in range(HEIGHT)]
        rows[state["row"]][state["column"]] = "@"
        return "\n".join(map("".join, rows))


jb_env.register("Maze-v0", game=Maze, max_episode_steps=100)
