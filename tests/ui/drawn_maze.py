"""The maze of the manual with a `draw` kernel, and no adapter."""

from maze import HEIGHT, WIDTH, Maze, act, begin, is_open, observe

from jb_env.gamekit import Kernels, kernel


@kernel
def draw(s, level, config, art, canvas):
    high, wide = canvas.shape
    for y in range(high):
        for x in range(wide):
            row, column = y * HEIGHT // high, x * WIDTH // wide
            floor = 0xC8B4A0 if is_open(s, row, column) else 0x503020
            canvas[y, x] = 0x40CAFF if row == s["row"] and column == s["column"] else floor


class DrawnMaze(Maze):
    name = "drawn_maze"
    kernels = Kernels(begin, act, observe, draw=draw)
    frame_size = (90, 90)
