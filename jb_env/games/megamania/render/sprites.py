"""Megamania's pixel art. One pixel here is 4 x 4 of the 800 x 600 screen.

Drawings are left halves, mirrored. In a foe, h, l, m and d are its colour from brightest to
darkest; 1 and 2 show in one frame of its animation each; * and + blink in turn.
"""

import numpy as np

from jb_env.graphics.noise import hash_unit
from jb_env.graphics.paint import colour
from jb_env.graphics.pixels import sprite
from jb_env.kernels.types import Array

_INK = {
    "w": colour(250, 250, 255),
    "s": colour(186, 198, 224),
    "g": colour(112, 124, 164),
    "k": colour(24, 18, 46),
    "c": colour(120, 232, 255),
    "b": colour(44, 132, 232),
    "n": colour(30, 72, 168),
    "y": colour(255, 236, 130),
    "o": colour(255, 140, 48),
    "r": colour(232, 56, 72),
}
_FOE_COLOURS = (
    ((255, 214, 232), (255, 128, 184), (226, 64, 144), (142, 36, 112)),
    ((226, 255, 190), (140, 232, 96), (62, 180, 84), (28, 110, 80)),
    ((255, 242, 186), (255, 196, 72), (236, 136, 40), (158, 76, 44)),
    ((232, 218, 255), (184, 148, 255), (134, 96, 236), (80, 56, 164)),
)

# A foe for each speed, from 1 to 9.
_FOES = (
    # saucer
    """........ ......cc .....cww ....ccwc ....cccc ....bbcc ..hhhhhh .hllllll
       lm*mm+mm mmmmmmmm .ddddddd ...gssss ....1.2g ...1..2.""",
    # jellyfish
    """.....hhh ...hhlll ..hlllll .hllllll .llwwlll .llwklll .mlkkllm .mmmmmmm
       dmdmmdmd .l.l..l. .1212.12 1.21.212 1.21.21. .1.21.2.""",
    # moth
    """....s... 11...s.. hl1...s. hllh2.*s lwwlhhss lwkllmgs mllllmss 2mmmmdgs
       .2ddddss ..hllmgs .hl+lmss .lllm2.g .1mm2... ..1.....""",
    # crab
    """.11.22.. hl..hl.. hl.hl... lllm.ww. .lm..wk. .md..m.. ..dhhhhh ..hlllll
       .hlll*ll .lllllkk .mmmmmmm 12dddddd 12.12... 1.21.2..""",
    # watcher
    """.1.....* .21..hhh ..mhhlll ..hllwww .hllwwww .llwwwbb +llwwbkk +mlwwbkk
       .mlswwbb .mmlswww ..mmlsss ..dmmmmm .21..ddd .1.....*""",
    # crystal
    """.......h .1....hw 111..hhl .1..hhll ...hhlll ..hhllww .hhllww* .lmmmww*
       ..mmmmww ...dmmml .2..ddmm 222..ddm .2....dd .......d""",
    # bat
    """.....h.. 1....hl. 11...lll 1l1.hlll lll2lyyl lmlllkyl mmmlllll mdmmmlwk
       m2dmmmwm 22.dmmmm 22..d.mm 2.....dm .....s.d ........""",
    # skull
    """s....... ss..hhhh .sshllll ..hlllll .hllllll .llkkkll .llk*kll .mlkkklm
       .mmlllmk ..dmmmmm ...dwkwk ...d1k1k ...dm2m2 ....dddd""",
    # mine
    """.......s .2.....s ..s...gg ...ghhhh ...hllll ..hllmmm 1.llmk** ssglmk*w
       1.mlmk** ..mmmmkk ...mmmmm ...gdddd ..s...gg .2.....s""",
)

_SHIP = """
    .........w .........w ........sw ........sw .......gsc .......scw .r.....scc .s....gsbc
    .s...nbsbb .sg.nbcsww .sgnbccsww gswbbbbssw gswsssgnbs .gg.ggg.gs ....1y1... ....2o2...
"""
_SHOT = ".c cw cw cw cw bc bc .c .b"
_BOMB = ".r .r .o ro ro oy yw oy .o"


def _mirrored(half: str, palette: dict[str, int]) -> Array:
    left = sprite(half, palette)
    return np.hstack([left, left[:, ::-1]])


def foes() -> Array:
    """Indexed by speed - 1, colour and frame."""
    return np.array(
        [
            [
                [_mirrored(half, _foe_palette(shades, frame)) for frame in (0, 1)]
                for shades in _FOE_COLOURS
            ]
            for half in _FOES
        ]
    )


def _foe_palette(shades: tuple[tuple[int, int, int], ...], frame: int) -> dict[str, int]:
    palette = _INK | {mark: colour(*shade) for mark, shade in zip("hlmd", shades, strict=True)}
    shown, hidden = ("12", "21")[frame]
    lit, unlit = ("*+", "+*")[frame]
    return palette | {shown: palette["l"], hidden: 0, lit: _INK["y"], unlit: _INK["r"]}


def ships() -> Array:
    """Two frames, in which the exhaust flickers."""
    flames = ({"1": _INK["o"], "2": 0}, {"1": _INK["y"], "2": _INK["r"]})
    return np.array([_mirrored(_SHIP, _INK | flame) for flame in flames])


def shot() -> Array:
    return _mirrored(_SHOT, _INK)


def bomb() -> Array:
    return _mirrored(_BOMB, _INK)


def blasts(frames: int = 6, size: int = 22) -> Array:
    """A flash that opens into a ragged ring of embers."""
    y, x = np.indices((size, size))
    grain = hash_unit(x, y)
    distance = np.sqrt((2 * x + 1 - size) ** 2 + (2 * y + 1 - size) ** 2) / size + 0.2 * grain
    age = np.arange(frames)[:, None, None] / (frames - 1)
    depth = 0.62 + 0.45 * age - distance  # inside the ring's outer edge
    burning = (depth > 0) & (distance > 1.1 * age - 0.15) & (hash_unit(y, x) > 0.9 * age - 0.25)
    heat = np.clip(depth * 7 + 1.4 - 2 * age, 0, 3).astype(np.int64)
    embers = np.array([_INK[mark] for mark in "royw"], np.uint32)
    return np.asarray(embers[heat] * burning)
