"""The env ids. The engine, the window and the commands find the games through these."""

from typing import Any

from jb_env.gamekit.registry import ENTRIES, Entry, add

_JUMPYBALL = "jb_env.games.jumpyball.game:JumpyBall"
_JUMPYBALL_STEPS, _JUMPYBALL_SOLVED = 4000, 90.0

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
            reward_threshold=_JUMPYBALL_SOLVED,
        )
    )
add(
    Entry(
        "JB-Random-v0",
        _JUMPYBALL,
        "JumpyBall on endless generated levels",
        generated=True,
        max_episode_steps=_JUMPYBALL_STEPS,
        reward_threshold=_JUMPYBALL_SOLVED,
    )
)
add(
    Entry(
        "JB-Gauntlet-v0",
        _JUMPYBALL,
        "The benchmark: hard generated levels, with one life",
        generated=True,
        max_episode_steps=_JUMPYBALL_STEPS,
        reward_threshold=_JUMPYBALL_SOLVED,
        defaults={"difficulty": (0.5, 1), "lives": 1},
    )
)
add(
    Entry(
        "JB-MarioBros-v0",
        "jb_env.games.mario_bros.game:MarioBros",
        "A platformer: flip and kick every enemy",
        level="mario_bros",
        reward_threshold=38.0,
    )
)
add(
    Entry(
        "JB-Megamania-v0",
        "jb_env.games.megamania.game:Megamania",
        "A shooter: clear each formation before the energy runs out",
        level="megamania",
        reward_threshold=135.0,
    )
)
add(
    Entry(
        "JB-Minesweeper-v0",
        "jb_env.games.minesweeper.game:Minesweeper",
        "A logic game, with action masks",
        # The game's own limit depends on the board. This is that of the largest one, with flags.
        max_episode_steps=16_384,
        reward_threshold=1.2,
    )
)


def _add_variant(env_id: str, base: str, summary: str, **options: Any) -> None:
    """As `register` does, but without checking the options, which would import the game."""
    add(ENTRIES[base].variant(env_id, options)._replace(summary=summary))


_add_variant(
    "JB-GauntletWild-v0",
    "JB-Gauntlet-v0",
    "The curriculum track: randomly painted levels, most of them useless",
    style="wild",
    rows=100,
    difficulty=0.7,
    patience=80,
)
_add_variant(
    "JB-GauntletMemory-v0",
    "JB-Gauntlet-v0",
    "The memory track: the way is dark on most steps",
    visible_every=8,
)
_add_variant(
    "JB-GauntletPixels-v0",
    "JB-Gauntlet-v0",
    "The pixels track: small frames from above, in three of the five themes",
    rows=400,
    difficulty=(0, 0.5),
    # On bends and with short jumps, a ball that sees nothing rarely finishes by luck.
    obstacles=("ribbon", "slalom", "fork", "stairs", "rings", "rails"),
    gravity=3,
    thrust=0.3,
    themes=("ice", "desert", "grass"),
    obs_type="pixels",
    camera="above",
    screen_size=32,
)
_add_variant(
    "JB-GauntletMines-v0",
    "JB-Minesweeper-v0",
    "The mines track: small, dense boards to learn deduction on",
    preset="dense",
)
