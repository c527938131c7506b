"""The exact probability of a mine under each closed cell, from the visible board alone.

Single numbers settle what they can. The remaining cells beside a number are then swept one at
a time. Partial layouts that have used equally many mines, and leave the same mines missing around
the numbers in progress, have the same future, so they share a node of a graph. Counting paths
through that graph counts all layouts without listing them.

A board is flat, with a rim of OUTSIDE, and `around` holds the offsets of a cell's neighbours.
"""

import math

import numpy as np

from jb_env.kernels.jit import allocating_kernel, kernel
from jb_env.kernels.types import Array

CLOSED, OUTSIDE = -1, -2
UNDECIDED = -1.0
IMPOSSIBLE = -math.inf  # the logarithm of no layouts
TOO_HARD = math.inf

MAX_NODES = 2**20
NODE_DTYPE = np.dtype(
    [
        ("missing", "i8"),  # a slot of four bits for each number in progress
        ("mines", "i8"),
        ("next", "i4", (2,)),  # the node after no mine, and after a mine, or _NO_NODE
        ("weight", "f8"),  # proportional, within a layer, to the ways to finish the layout
        ("share", "f8"),  # the part of all layouts that pass through here
    ],
    align=True,
)
_NO_NODE = 0  # a real node of weight 0, so that dead ends need no test
_SLOTS = 15
_GUARDS = int("8" * _SLOTS, 16)  # A slot holds 0 to 7. Its fourth bit catches a borrow.
_HASH_FACTOR = 0x2545F491


@allocating_kernel
def deduce(board: Array, around: Array, probabilities: Array) -> tuple[bool, Array, Array]:
    """Settle the cells that one number at a time decides; other closed cells are UNDECIDED.

    Returns whether the numbers agree, and for each the mines missing around it and its
    undecided neighbours.
    """
    missing, undecided = board.copy(), np.zeros_like(board)
    for cell in range(len(board)):
        probabilities[cell] = UNDECIDED if board[cell] == CLOSED else 0.0
        if board[cell] == CLOSED:
            for offset in around:
                undecided[cell + offset] += 1
    settling = True
    while settling:
        settling = False
        for number in range(len(board)):
            if board[number] < 0:
                continue
            if not 0 <= missing[number] <= undecided[number]:
                return False, missing, undecided
            if undecided[number] and not 0 < missing[number] < undecided[number]:
                settling, mine = True, int(missing[number] > 0)
                for offset in around:
                    if probabilities[number + offset] == UNDECIDED:
                        probabilities[number + offset] = mine
                        for further in around:
                            undecided[number + offset + further] -= 1
                            missing[number + offset + further] -= mine
    return True, missing, undecided


@allocating_kernel
def find_probabilities(
    board: Array, around: Array, mines: int, nodes: Array, probabilities: Array
) -> float:
    """Fill `probabilities`, and return the logarithm of the number of layouts that fit the board.

    If the graph does not fit in `nodes`, the result is TOO_HARD and the numbers are estimates,
    of which each 0 is still certain.
    """
    agree, missing, undecided = deduce(board, around, probabilities)
    unsettled = 0
    for probability in probabilities:
        mines -= probability == 1
        unsettled += probability == UNDECIDED
    if not agree or mines < 0:
        return IMPOSSIBLE
    steps = np.empty((unsettled, 4), np.int64)
    length = _plan(board, around, probabilities.copy(), missing, undecided.copy(), steps)
    layers = np.empty(unsettled + 2, np.int64)
    if length < 0 or not _grow(steps[:length], mines, nodes, layers):
        _estimate(board, around, missing, undecided, mines / max(unsettled, 1), probabilities)
        return TOO_HARD
    layouts = _count_layouts(nodes, layers[: length + 2], mines, unsettled - length)
    if layouts != IMPOSSIBLE:
        _accumulate_probabilities(
            nodes, layers, steps[:length], mines, unsettled - length, probabilities
        )
    return layouts


@allocating_kernel
def _plan(
    board: Array, around: Array, marks: Array, missing: Array, undecided: Array, steps: Array
) -> int:
    """Order the undecided cells beside numbers. Returns how many, or -1 if slots run out.

    A step is a cell and three words of slots: the mines missing around the numbers that it brings
    in, a 1 for each number that it touches, and each number's cells still to come.
    """
    holders = np.zeros(_SLOTS, np.int64)  # 0, a place on the rim, marks a free slot
    length = fresh = 0
    while True:
        # Finishing the number that is nearest its end keeps few in progress.
        number = 0
        for holder in holders:
            if holder and (not number or undecided[holder] < undecided[number]):
                number = int(holder)
        while not number and fresh < len(board):
            number = fresh if board[fresh] >= 0 and undecided[fresh] else 0
            fresh += 1
        if not number:
            return length
        cell = 0
        for offset in around:
            if marks[number + offset] == UNDECIDED:
                cell = number + offset
        marks[cell] = 0
        entering = touched = room = 0
        for offset in around:
            near = cell + offset
            if board[near] >= 0:
                slot = _find(holders, near)
                if slot < 0:
                    slot = _find(holders, 0)
                    if slot < 0:
                        return -1
                    holders[slot] = near
                    entering += int(missing[near]) << 4 * slot
                touched += 1 << 4 * slot
                undecided[near] -= 1
        for slot in range(_SLOTS):
            if holders[slot] and undecided[holders[slot]]:
                room += int(undecided[holders[slot]]) << 4 * slot
            else:
                holders[slot] = 0
        step = steps[length]
        step[0], step[1], step[2], step[3] = cell, entering, touched, room
        length += 1


@kernel
def _find(values: Array, wanted: int) -> int:
    for place in range(len(values)):
        if values[place] == wanted:
            return place
    return -1


@allocating_kernel
def _grow(steps: Array, mines: int, nodes: Array, layers: Array) -> bool:
    """Build the graph, or say that it does not fit. Layer i starts at the node `layers[i]`."""
    nodes[_NO_NODE]["weight"] = nodes[_NO_NODE]["share"] = 0
    nodes[1]["missing"] = nodes[1]["mines"] = 0
    layers[0], layers[1] = 1, 2
    for layer in range(len(steps)):
        entering, touched, room = steps[layer, 1], steps[layer, 2], steps[layer, 3]
        first, count = layers[layer], layers[layer + 1]
        if count + 2 * (count - first) > len(nodes):
            return False
        table = np.zeros(4 * (count - first) + 1, np.int32)
        for index in range(first, layers[layer + 1]):
            node = nodes[index]
            for mine in range(2):
                node["next"][mine] = _NO_NODE
                guarded = ((node["missing"] + entering) | _GUARDS) - mine * touched
                missing, used = guarded & ~_GUARDS, node["mines"] + mine
                if guarded & ((room | _GUARDS) - missing) & _GUARDS != _GUARDS or used > mines:
                    continue
                place = _look_up(table, nodes, missing, used)
                if table[place] == _NO_NODE:
                    table[place] = count
                    nodes[count]["missing"], nodes[count]["mines"] = missing, used
                    count += 1
                node["next"][mine] = table[place]
        layers[layer + 2] = count
    return True


@kernel
def _look_up(table: Array, nodes: Array, missing: int, mines: int) -> int:
    """The place in a hash table of the node with these values, or the free place for it."""
    place = ((missing % 1_000_000_007 + mines * 1_000_003) * _HASH_FACTOR >> 16) % len(table)
    while table[place] != _NO_NODE:
        node = nodes[table[place]]
        if node["missing"] == missing and node["mines"] == mines:
            break
        place = place + 1 if place + 1 < len(table) else 0
    return place


@kernel
def _log_choose(cells: int, mines: int) -> float:
    if mines > cells:
        return IMPOSSIBLE
    return math.lgamma(cells + 1.0) - math.lgamma(mines + 1.0) - math.lgamma(cells - mines + 1.0)


@kernel
def _count_layouts(nodes: Array, layers: Array, mines: int, interior: int) -> float:
    """Count the ways to finish, last layer first. `interior` cells are beside no number."""
    layouts = IMPOSSIBLE
    for index in range(layers[-2], layers[-1]):
        layouts = max(layouts, _log_choose(interior, mines - nodes[index]["mines"]))
    if layouts == IMPOSSIBLE:
        return layouts
    for index in range(layers[-2], layers[-1]):
        node = nodes[index]
        node["weight"] = math.exp(_log_choose(interior, mines - node["mines"]) - layouts)
        node["share"] = 0
    for layer in range(len(layers) - 3, -1, -1):
        total = 0.0
        for index in range(layers[layer], layers[layer + 1]):
            node = nodes[index]
            node["weight"] = nodes[node["next"][0]]["weight"] + nodes[node["next"][1]]["weight"]
            node["share"] = 0
            total += node["weight"]
        # The counts of a large board would overflow, so each layer is scaled to a sum of 1.
        for index in range(layers[layer], layers[layer + 1]):
            nodes[index]["weight"] /= total
        layouts += math.log(total)
    return layouts


@kernel
def _accumulate_probabilities(
    nodes: Array, layers: Array, steps: Array, mines: int, interior: int, probabilities: Array
) -> None:
    """Follow all layouts through the graph, and note the part that puts a mine on each cell."""
    nodes[layers[0]]["share"] = 1
    for layer in range(len(steps)):
        probability = 0.0
        for index in range(layers[layer], layers[layer + 1]):
            node = nodes[index]
            if node["share"] > 0:
                clear, mined = nodes[node["next"][0]], nodes[node["next"][1]]
                total = clear["weight"] + mined["weight"]
                clear["share"] += node["share"] * (clear["weight"] / total)
                mined["share"] += node["share"] * (mined["weight"] / total)
                probability += node["share"] * (mined["weight"] / total)
        probabilities[steps[layer, 0]] = probability
    interior_mines = 0.0
    for index in range(layers[len(steps)], layers[len(steps) + 1]):
        interior_mines += nodes[index]["share"] * (mines - nodes[index]["mines"])
    for cell in range(len(probabilities)):
        if probabilities[cell] == UNDECIDED:
            probabilities[cell] = interior_mines / interior


@kernel
def _estimate(
    board: Array,
    around: Array,
    missing: Array,
    undecided: Array,
    density: float,
    probabilities: Array,
) -> None:
    """Give each undecided cell the worst odds of any number beside it."""
    for cell in range(len(board)):
        if probabilities[cell] == UNDECIDED:
            worst = 0.0
            for offset in around:
                if board[cell + offset] >= 0:
                    worst = max(worst, missing[cell + offset] / undecided[cell + offset])
            probabilities[cell] = worst if worst > 0 else density
