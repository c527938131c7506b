"""One game on bare kernels, measured in pixels, and maps to play it on."""

import numpy as np
from hypothesis import strategies as st

from jb_env.gamekit.stepping import make_config
from jb_env.games.megamania import Level, rules
from jb_env.games.megamania.formation import enemy_x, enemy_y, shift, sway
from jb_env.games.megamania.game import Megamania
from jb_env.games.megamania.observe import PARTS, observe
from jb_env.games.megamania.state import LAYOUT, PIXEL

ID = "JB-Megamania-v0"
GAME = Megamania({}, [])


def map_text(enemies, speed=1, mode="R"):
    lines = [""] * 6
    for x, y in sorted(enemies):
        row = y // 50 - 1
        lines[row] += " " * ((x - 40) // 10 - lines[row].count(" ")) + "x"
    return "\n".join([str(speed), mode, *lines])


places = st.tuples(st.sampled_from(range(40, 800, 10)), st.sampled_from(range(50, 301, 50)))
maps = st.tuples(
    st.lists(places, min_size=1, max_size=64), st.integers(1, 9), st.sampled_from("RLBS")
)


class Bench:
    def __init__(self, enemies=((40, 50),), speed=1, mode="R", seed=0):
        self.level = Level(map_text(enemies, speed, mode)).packed[0]
        self.config = make_config((), {"frame_skip": 1})[0]
        self.s = np.zeros(1, LAYOUT.dtype)[0]
        self.s["rng"] = seed
        rules.begin(self.s, self.level, self.config)

    def run(self, action=0, ticks=1):
        reward = rules.act(self.s, self.level, self.config, int(action))
        return reward + sum(rules.tick(self.s, self.level, self.config) for _ in range(ticks))

    def run_unharmed(self, action=0, ticks=1):
        reward = 0.0
        for _ in range(ticks):
            reward += self.run(action)
            self.s["bomb_y"] = 0
        return reward

    def put_shot(self, x, y):
        self.s["ship_x"], self.s["shot_y"] = round(x * PIXEL), round(y * PIXEL)
        self.s["shot_flying"] = True

    def put_bomb(self, x, y, owner=0):
        slot = self.s["bomb_y"].argmin()
        self.s["bomb_x"][slot], self.s["bomb_y"][slot] = round(x * PIXEL), round(y * PIXEL)
        self.s["bomb_owner"][slot] = owner

    @property
    def ship(self):
        return self.s["ship_x"] / PIXEL

    @property
    def shot(self):
        return self.s["shot_y"] / PIXEL if self.s["shot_flying"] else None

    @property
    def bombs(self):
        slots = zip(self.s["bomb_owner"], self.s["bomb_x"], self.s["bomb_y"], strict=True)
        return {int(owner): (x / PIXEL, y / PIXEL) for owner, x, y in slots if y}

    @property
    def alive(self):
        return self.s["alive"].nonzero()[0].tolist()

    def enemy(self, number=0):
        level, ticks = self.level, int(self.s["ticks"])
        x = enemy_x(level, number, shift(level, ticks))
        return x / PIXEL, enemy_y(level, number, sway(level, ticks)) / PIXEL

    def observe(self):
        sizes = [int(np.prod(part.shape)) for part in PARTS]
        out = np.full(sum(sizes), np.nan, np.float32)
        observe(self.s, self.level, self.config, out)
        pieces = np.split(out, np.cumsum(sizes)[:-1])
        return {p.name: piece.reshape(p.shape) for p, piece in zip(PARTS, pieces, strict=True)}

    def draw(self, height=300, width=400, state=None):
        canvas = np.zeros((height, width), np.uint32)
        state = self.s if state is None else state
        GAME.kernels.draw(state, self.level, self.config, GAME.art(height, width), canvas)
        return canvas
