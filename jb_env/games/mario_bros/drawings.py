"""The pixel art, a character to every 4 x 4 pixels of the stage. Figures face right."""

from jb_env.core.paint import colour

PALETTE = {
    "k": colour(22, 18, 38),
    "W": colour(255, 255, 255),
    "w": colour(196, 208, 228),
    "Y": colour(255, 244, 160),
    "y": colour(255, 204, 48),
    "o": colour(206, 132, 24),
    "S": colour(255, 206, 164),
    "s": colour(226, 152, 118),
    "H": colour(222, 104, 40),
    "h": colour(150, 62, 34),
    "C": colour(128, 232, 255),
    "c": colour(48, 176, 240),
    "b": colour(30, 108, 196),
    "L": colour(176, 248, 112),
    "G": colour(72, 200, 72),
    "g": colour(28, 124, 68),
    "T": colour(226, 232, 150),
    "P": colour(255, 156, 124),
    "R": colour(244, 68, 56),
    "r": colour(160, 32, 52),
}
ANGRY = {"P": colour(255, 190, 255), "R": colour(236, 72, 236), "r": colour(144, 36, 176)}
SPENT = {
    "W": colour(120, 124, 144),
    "C": colour(104, 108, 128),
    "c": colour(72, 76, 96),
    "b": colour(52, 54, 72),
    "y": colour(52, 54, 72),
}

# The plumber wears a hard hat with a lamp. A pose is a head on a body.
HEAD = """
.....WWWWW.......
....WWWWWWWyY....
...wWWWWWWWyYY...
...wwWWWWWWoy....
..wwwwwwwwwwwww..
...hHsSSWkSWk....
...hSsSSWkSWk....
...hSHSSSSSSSs...
....HHHSSHHHHs...
....hHHHHHkkH....
.....hHHHHHHH....
"""
HURT_HEAD = """
......WWWWW......
.....WWyYyWW.....
....wWWyYyWWw....
....wWWoyoWWw....
..wwwwwwwwwwwww..
....hSkSSSkSh....
....SSSkSkSSS....
....HSkSsSkSH....
....HHHHHHHHH....
....hHHkkkHHh....
.....hHkRkHh.....
"""
STANDING = """
...bcCchHHHHc....
..bcCCcchHHccc...
..bcCbccccccbc...
..bcCbccccccbc...
..oyyhhhhYYhhy...
..oyybcccccbby...
....bccb.bccb....
....bccb.bccb....
....hHHH.hHHH....
....hhhhhhhhhh...
"""
STRIDING = """
..bccCchHHHHc....
.bcCCccchHHcccyy.
bcCbbcccccccbcyy.
oyy.bccccccc.....
oyy.hhhhhYYh.....
...bccccccccc..H.
.hbcccb..bccccHH.
.hHccb....bcchHH.
.hHH........hhh..
..hhh............
"""
PASSING = """
....bcchHHHHc....
....bcCChHHcc....
....bbcCCcccc....
....bcbcCyycc....
....hhhhoyyhh....
....bcccccccc....
..hbccbbcccb.....
..hHcb.bccb......
..hHH..hHHH......
...hh..hhhhh.....
"""
JUMPING = """
..bccCchHHHHccc..
.bcCCccchHHccb...
bcCbbccccccc.....
oyy.bccccccc.....
oyy.hhhhhYYhc....
....bcccccccCc...
...bcccbbbbccc...
.hbcccb...hHHH...
.hHHcb....hhhhh..
.hHH.............
"""
FIST = """
..............yy.
.............oyyy
.............oyyy
..............ooo
...............Cc
...............Cc
...............Cc
..............cCb
..............Ccb
.............cCb.
.............Ccb.
"""
FLAILING = """
yy.bcchHHHhccb.yy
yyccCccchcccCccyy
.bbbbcccccccbbbb.
....bcccccccb....
....hhhYYYhhh....
...bcccccccccb...
.Hbcccb...bcccbH.
.HHccb.....bccHH.
.hHH.........HHh.
..hh.........hh..
"""

# An enemy is its upper part on each of two sets of legs.
TURTLE = """
..........TTT..
.........TTWkT.
...LLLL..TTWkTT
..LLGGLG.TTTTTT
.LLGggGGGoTTkk.
.LGgLLgGGgTTTT.
LGGgLGgGggoTT..
GggGggGgGgoTT..
gGGgGGgGggTT...
WWWWWWWWwwT....
"""
TURTLE_LEGS = (
    """
.oTT...oTT.....
.TTTT..TTTT....
""",
    """
..oTToTT.......
...TTToTT......
""",
)
CRAB = """
.PP.........PP.
PR.R.W...W.R.RP
PR.RWWk.WWkR.RP
RRRRWWk.WWkRRRR
.Rr..r...r..rR.
.rR.PPPPPPP.Rr.
..rPPRRRRRRRr..
...PRRkRRkRR...
...rRRRkkRRr...
"""
ANGRY_CRAB = """
P..P.......P..P
PR.Rkk...kkR.RP
PR.RWYk.kYWR.RP
RRRRWYY.YYWRRRR
.Rr..r...r..rR.
.rR.PPPPPPP.Rr.
..rPPRRRRRRRr..
...PRkWkWkWR...
...rRkkkkkkr...
"""
CRAB_LEGS = (
    """
..RrrrrrrrrrR..
.R..R.....R..R.
""",
    """
.RRrrrrrrrrrRR.
...R..R.R..R...
""",
)

# Side by side: the coin's four turns, and the sparkle of one that is collected.
COINS = """
..YYy.. ...Y... ...Y... ...Y... ...W...
.YYyyo. ..YYo.. ...Y... ..oYY.. .Y.W.Y.
.YyWyo. ..YWo.. ...W... ..oWY.. ...Y...
.YyWyo. ..YWo.. ...W... ..oWY.. ..YWY..
.YyYyo. ..Yyo.. ...Y... ..oyY.. WYWWWYW
.YyYyo. ..Yyo.. ...y... ..oyY.. ..YWY..
.Yyoyo. ..Yyo.. ...y... ..oyY.. ...Y...
.Yyoyo. ..Yyo.. ...y... ..oyY.. .Y.W.Y.
.yyyoo. ..yyo.. ...o... ..oyy.. ...W...
..ooo.. ...o... ...o... ...o... .......
"""

# The lamps 1, 2 and 3 show the uses that are left.
POW_BLOCK = """
.CCCCCCCCCCCCC.
CCccccccccccccb
Ccbbbbbbbbbbbcb
bbbbbbbbbbbbbbb
bWWWbWWWbWbbbWb
bWbWbWbWbWbbbWb
bWWWbWbWbWbWbWb
bWbbbWbWbWbWbWb
bWbbbWWWbbWbWbb
bbbbbbbbbbbbbbb
Ccccccccccccccb
Cc111c222c333cb
Cc111c222c333cb
Ccccccccccccccb
.bbbbbbbbbbbbb.
"""

# What he rides on as he re-enters.
LIFT = """
wWWWWWWWWWWWWWWWw
bwwywwwwywwwwywwb
..Cc....C....cC..
...C.........C...
"""

# A tile of platform for each stage in turn, and its shades from 1 (dark) to 4 (light).
LEDGES = (
    ("4444444444 3333313333 2222212222 1111111111 3133333333 2122222222", (232, 150, 100)),
    ("4444444444 3333333333 3112332113 3311221133 3333333333 1111111111", (140, 176, 214)),
    ("4444444444 4344443444 3233432343 2222321232 2212221222 1111111111", (96, 204, 176)),
    ("4444444441 4333333321 4343333421 4333333321 3222222221 1111111111", (184, 150, 240)),
    ("4444444444 1133331111 1333311111 3333111113 2222222222 1111111111", (240, 186, 84)),
)
