"""The env ids. The engine, the window and the commands find the games through these."""

from jb_env.gamekit.registry import Entry, add

_JUMPYBALL = "jb_env.games.jumpyball.game:JumpyBall"
_JUMPYBALL_STEPS = 4000

for _theme, _summary in {
    "Ice": "JumpyBall's first and gentlest level",
    "Desert": "JumpyBall's second level",
    "Grass": "JumpyBall's third level",
    "Forest": "JumpyBall's fourth level",
    "Sky": "JumpyBall's last and hardest level",
}.items():
    add(
        Entry(
            f"JB-{_theme}-v0",
            _JUMPYBALL,
            _summary,
            level=f"jumpyball/{_theme.lower()}.bmp",
            max_episode_steps=_JUMPYBALL_STEPS,
        )
    )
add(
    Entry(
        "JB-Random-v0",
        _JUMPYBALL,
        "JumpyBall on endless generated levels",
        generated=True,
        max_episode_steps=_JUMPYBALL_STEPS,
    )
)
add(
    Entry(
        "JB-Gauntlet-v0",
        _JUMPYBALL,
        "The benchmark: hard generated levels, with one life",
        generated=True,
        max_episode_steps=_JUMPYBALL_STEPS,
        defaults={"difficulty": (0.5, 1), "lives": 1},
    )
)
add(
    Entry(
        "JB-MarioBros-v0",
        "jb_env.games.mario_bros.game:MarioBros",
        "A platformer: flip and kick every enemy",
        level="mario_bros",
    )
)
add(
    Entry(
        "JB-Megamania-v0",
        "jb_env.games.megamania.game:Megamania",
        "A shooter: clear each formation before the energy runs out",
        level="megamania",
    )
)
add(
    Entry(
        "JB-Minesweeper-v0",
        "jb_env.games.minesweeper.game:Minesweeper",
        "A logic game, with action masks",
    )
)
