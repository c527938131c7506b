"""A search for a route through a level that never falls.

It grows a tree whose nodes are moments on the ground and whose edges are moves: random keys,
played with the game's own kernels until the ball next touches the track. Moves start from the
furthest nodes. The longer those lead nowhere, the further back the search goes for others.
"""

from dataclasses import dataclass, field

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.games.jumpyball.level import Level, packed_record
from jb_env.games.jumpyball.physics import TICK_SECONDS
from jb_env.games.jumpyball.rules import JUMP, THROTTLE_STRIDE, Throttle, column_under
from jb_env.games.jumpyball.simulate import config_for, first_state, step
from jb_env.games.jumpyball.state import COLUMNS, LAYOUT, PACKED_ROWS
from jb_env.kernels.jit import kernel
from jb_env.kernels.rng import bits53
from jb_env.kernels.types import Array, Config, PackedLevel, Record, State

_ROUNDS, _SHORT_ROUNDS, _MOVES_A_ROUND = 1000, 60, 800
_LONGEST_MOVE = 48  # steps, under the original's gravity
_SPEED_PER_STEP = 0.45  # what full throttle gains
_MAX_NODES = 200_000
_LINK = np.dtype([("parent", "i8"), ("move", "i8")])
# Nodes are kept in buckets by row, so that one can be drawn from a chosen distance.
_BUCKET_ROWS, _BUCKET_SIZE = 4, 2048
_SPEEDS, _DRIFTS = 128, 9  # classes of forward and sideways speed that tell nodes apart


@dataclass(frozen=True, eq=False)
class Solution:
    """The result of `solve`.

    Attributes:
        found: Whether a route was found. False does not prove that none exists.
        actions: The route's actions, for an env with `sticky_actions=0`, the same physics and
            otherwise default options. If no route was found, they lead to `furthest_row`.
        seconds: The game time that the actions take.
        furthest_row: The row that they reach.

    Example:
        >>> from jb_env.games.jumpyball import generate_level, solve
        >>> level = generate_level(seed=7, rows=200)
        >>> level.chart(solve(level).actions).save("route.png")
    """

    found: bool
    actions: Array = field(repr=False)
    seconds: float
    furthest_row: int

    def __str__(self) -> str:
        if self.found:
            return f"a route without a fall takes {self.seconds:.1f} s"
        return f"no route found; the search got as far as row {self.furthest_row}"


def solve(level: Level, **physics: float) -> Solution:
    """Search for a route to the finish without a fall. The result is the same on every run.

    Args:
        level: A JumpyBall level.
        **physics: The env options `gravity`, `steering` and `thrust`.

    Returns:
        A `Solution`.

    Example:
        >>> from jb_env.games.jumpyball import generate_level, solve
        >>> solve(generate_level(seed=7, rows=200)).found
        True
    """
    packed = packed_record(level)
    states, links, node = _grow(
        packed, config_for(**physics), first_state(packed), _ROUNDS, PACKED_ROWS
    )
    last = states[node]
    actions = np.zeros(last["steps"], np.int64)
    while node:
        parent, move = links[node].tolist()
        for taken, place in enumerate(range(states[parent]["steps"], states[node]["steps"])):
            actions[place] = _action(move, taken)
        node = parent
    found = bool(last["outcome"] == Outcome.CLEARED)
    return Solution(found, actions, int(last["ticks"]) * TICK_SECONDS, int(last["furthest"]))


def gets_to(level: PackedLevel, config: Config, start: Array, row: int) -> bool:
    """Whether a short search finds a way from a one-element state to a row, or to the finish."""
    states, _, node = _grow(level, config, start, _SHORT_ROUNDS, row)
    return bool(states[node]["row"] >= row or states[node]["outcome"] == Outcome.CLEARED)


def _grow(
    level: PackedLevel, config: Config, start: Array, rounds: int, goal: int
) -> tuple[Array, Array, int]:
    """The tree's states and links, and its best node."""
    states, links = np.empty(_MAX_NODES, LAYOUT.dtype), np.empty(_MAX_NODES, _LINK)
    states[0] = start[0]
    buckets = np.zeros((PACKED_ROWS // _BUCKET_ROWS, _BUCKET_SIZE), np.int32)
    counts = np.zeros(len(buckets), np.int64)
    visited = np.zeros((PACKED_ROWS, COLUMNS, _SPEEDS, _DRIFTS), np.bool_)
    tables = states, links, buckets, counts, visited
    return states, links, _search(level, config, start[0], *tables, rounds, goal)


@kernel
def _action(move: int, taken: int) -> int:
    """A move's random bits, read as keys: two steers, two throttles and the time of a jump."""
    steer = (move >> 4 if taken < move & 15 else move >> 8) & 3
    throttle = (move >> 16 if taken < (move >> 12) & 15 else move >> 20) & 3
    if throttle > Throttle.BRAKE or (move >> 24) & 3 == 0:
        throttle = Throttle.FORWARD.value
    jump = taken == ((move >> 28) & 15) >> ((move >> 32) & 3)
    return steer % THROTTLE_STRIDE + THROTTLE_STRIDE * throttle + JUMP * jump


@kernel
def _play(s: State, level: PackedLevel, config: Config, move: int) -> bool:
    """Play a move until the ball is on the track again, or finishes. False if it falls."""
    shortest = (move >> 36) & 15
    for taken in range(int(_LONGEST_MOVE * max(config["flight_seconds"], 1.0))):
        furthest = s["furthest"]
        step(s, level, config, _action(move, taken))
        touched = s["vy"] == 0 or s["furthest"] > furthest
        if s["falling"] or s["outcome"] != Outcome.PLAYING or (touched and taken >= shortest):
            return not s["falling"]
    return False


@kernel
def _draw_node(stream: Record, states: Array, buckets: Array, counts: Array, bucket: int) -> int:
    """Mostly the more promising of two nodes, from the last non-empty bucket up to this one."""
    while not counts[bucket]:
        bucket -= 1
    bits, count = bits53(stream), min(counts[bucket], _BUCKET_SIZE)
    one, other = buckets[bucket, (bits >> 2) % count], buckets[bucket, (bits >> 26) % count]
    faster_by = np.float64(states[other]["vz"]) - np.float64(states[one]["vz"])
    later_by = states[other]["steps"] - states[one]["steps"]
    return int(other if bits & 3 and faster_by > _SPEED_PER_STEP * later_by else one)


@kernel
def _is_new(s: State, visited: Array) -> bool:
    """Whether no node had this tile and about these speeds. From now on one has."""
    column = min(max(column_under(s["x"]), 0), COLUMNS - 1)
    speed = min(max(int(s["vz"]) + 8, 0), _SPEEDS - 1)
    drift = min(max(int(s["vx"]) + _DRIFTS // 2, 0), _DRIFTS - 1)
    new = not visited[int(s["row"]), column, speed, drift]
    visited[int(s["row"]), column, speed, drift] = True
    return new


@kernel
def _search(
    level: PackedLevel,
    config: Config,
    stream: Record,
    states: Array,
    links: Array,
    buckets: Array,
    counts: Array,
    visited: Array,
    rounds: int,
    goal: int,
) -> int:
    """Grow the tree from `states[0]`. Returns a node at the `goal` row, or else the furthest."""
    nodes, best, stalled = 1, 0, 0
    counts[0] = 1  # Draws from behind the start end at this bucket, which holds node 0.
    for _ in range(rounds):
        # Nodes go into buckets after their round, which keeps idle moves from piling up.
        first_new = nodes
        front = int(states[best]["row"]) // _BUCKET_ROWS
        stalled += 1
        for _ in range(_MOVES_A_ROUND):
            # Further back with each round that gains nothing, but mostly near the front.
            bits = bits53(stream)
            back = ((bits >> 2) % (min(3 * stalled, front) + 1)) >> (bits & 3)
            parent = _draw_node(stream, states, buckets, counts, front - back)
            move = bits53(stream)
            states[nodes] = states[parent]
            s = states[nodes]
            if not _play(s, level, config, move):
                continue
            links[nodes]["parent"], links[nodes]["move"] = parent, move
            if s["outcome"] == Outcome.CLEARED or s["row"] >= goal:
                return nodes
            if _is_new(s, visited):
                if s["row"] > states[best]["row"]:
                    best = nodes
                nodes += 1
                if nodes == len(states):
                    return best
        for node in range(first_new, nodes):
            bucket = int(states[node]["row"]) // _BUCKET_ROWS
            buckets[bucket, counts[bucket] % _BUCKET_SIZE] = node
            counts[bucket] += 1
            if bucket > front:
                stalled = 0
    return best
