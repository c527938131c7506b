"""Regenerate what the docs take from the envs: their tables, and with --media their pictures."""

import math
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from PIL import Image

import jb_agents
import jb_env
from jb_agents.curricula import settings as level_replay
from jb_agents.learners.fast import settings as fast
from jb_agents.recipes.loading import KEYS
from jb_agents.studies.review import review
from jb_agents.training.launch import training
from jb_env.core.view import view_of
from jb_env.gamekit.common_options import (
    COMMON_OPTIONS,
    LEVEL_ORDER,
    TICK_OPTIONS,
    TIME_LIMIT,
)
from jb_env.gamekit.level import shipped
from jb_env.gamekit.registry import lookup
from jb_env.recording.replay import every_tick
from jb_env.recording.video import write_gif
from jb_env.ui.arcade.levels import COVERS
from jb_env.ui.editor.document import Document
from jb_env.ui.editor.workbench import Workbench
from jb_env.ui.toolkit.painter import Painter
from jb_env.ui.viewer.learning import Training
from jb_env.ui.viewer.learning_watcher import LearningWatcher
from jb_env.ui.viewer.lineup import Lineup
from jb_env.ui.viewer.scene import Scene

DOCS = Path(__file__).parent
sys.path.append(str(DOCS.parent / "benchmarks"))

from experiments import fill, table  # noqa: E402

# page: (id, the agent in its pictures, the GIF's seconds, the tick on the arcade's cover)
GAMES = {
    "jumpyball": ("JB-Grass-v0", "ppo", 8, 420),
    "mario-bros": ("JB-MarioBros-v0", "expert", 14, 640),
    "megamania": ("JB-Megamania-v0", "expert", 10, 130),
    "minesweeper": ("JB-Minesweeper-v0", "expert", 30, 30),
}


def options_table(options, first="Option"):
    rows = [[f"`{o.name}`", f"`{o.default!r}`", o.values.words, o.meaning] for o in options]
    return table([first, "Default", "Values", "Meaning"], rows)


def game_tables(env_id):
    env = jb_env.make(env_id)
    game = view_of(env).game
    names = game.action_names
    actions = [f"{number} ({name})" for number, name in enumerate(names)]
    actions = actions if len(names) <= 20 else [*actions[:2], "and so on up to " + actions[-1]]
    parts = [[f"`{p.name}`", " x ".join(map(str, p.shape)), p.meaning] for p in game.parts]
    keys = ", ".join(f"`{key}`" for key in env.reset(seed=0)[1])
    sections = {
        f"Actions: `{env.action_space}`": f"The actions are {', '.join(actions)}.",
        f"Observation: {env.observation_space.shape[0]:,} floats": table(
            ["Part", "Shape", "Content"], parts
        ),
        "Rewards": table(["Event", "Reward"], game.rewards.items()),
        "Info": f"The `info` dict has the keys {keys}.",
    }
    if game.options:
        sections["Options"] = options_table(game.options)
    return "\n\n".join(f"### {title}\n\n{content}" for title, content in sections.items())


def pages():
    """Each page that has generated parts, with the text that it should have."""
    parts = {name: {"tables": game_tables(env_id)} for name, (env_id, *_) in GAMES.items()}
    of_levels = [*lookup("JB-Random-v0").generator_options, LEVEL_ORDER]
    parts["api"] = {
        "options": options_table([*COMMON_OPTIONS, *TICK_OPTIONS, *of_levels, TIME_LIMIT])
    }
    parts["recipes"] = {"keys": options_table(KEYS, "Key")}
    parts["fast-learner"] = {"fast": options_table(fast.OPTIONS, "Setting")}
    parts["curricula"] = {"replay": options_table(level_replay.OPTIONS, "Setting")}
    return {DOCS / f"{name}.md": fill(DOCS / f"{name}.md", **each) for name, each in parts.items()}


def write_media():
    for name, (env_id, agent, seconds, tick) in GAMES.items():
        env = jb_env.make(env_id)
        replay = jb_agents.record(jb_agents.load(agent, env), env)
        replay.save(DOCS / "media" / f"{name}.gif", seconds)
        view, states = every_tick(replay)
        state = next(state for number, state in enumerate(states) if number == tick)
        canvas = view.paint(0, state, view.window_scale)
        cover = Image.frombytes("RGB", canvas.shape[::-1], canvas.tobytes(), "raw", "RGBX")
        cover.thumbnail((660, 640), Image.Resampling.LANCZOS)
        COVERS.mkdir(exist_ok=True)
        cover.save(COVERS / f"{lookup(env_id).game.name}.png", optimize=True)


def write_playable():
    """The page that the README links to, so that a clone can be played before it is installed."""
    jb_agents.share("JB-Desert-v0", agents=["ppo"]).save(DOCS / "play/JB-Desert-v0.html")


def save_picture(painter, name):
    picture = Image.fromarray(painter.rgb())
    picture.save(DOCS / "media" / f"{name}.png", optimize=True)


def write_screens():
    painter = Painter.off_screen((1280, 680))
    (episode,) = next(Lineup("JB-Sky-v0", {}, ["ppo"]).rounds())
    episode.play_to(math.inf)
    step = min((episode.failures or [0])[0] + 120, episode.steps - 40)
    Scene("ppo on JB-Sky-v0", [episode], details=True).draw(painter, painter.area, 4 * step)
    save_picture(painter, "inspector")

    document = Document(lookup("JB-MarioBros-v0").game, shipped("mario_bros/stage_3.txt"))
    found = review(document.level())
    checker = SimpleNamespace(
        notes=found.notes, review=found, problem=None, failure="", is_current=True, is_busy=False
    )
    painter.start(painter.surface)
    Workbench(document, checker).draw(
        painter, painter.area.cut_bottom(8)[1], document.draft, (0, 0)
    )
    save_picture(painter, "editor")


def write_learning():
    """The README's GIF: small, with few frames, and with letters to match."""
    with (
        tempfile.TemporaryDirectory() as folder,
        training(
            "JB-Ice-v0", 300_000, {}, recipe="fast/jumpyball_quick", folder=Path(folder) / "run"
        ) as trainer,
    ):
        watcher = LearningWatcher(
            Training("JB-Ice-v0", lookup("JB-Ice-v0"), {}, envs=6), live=False
        )
        trainer.watcher = watcher.on_update
        trainer.train(progress=False)
        watcher.finish()
    painter = Painter.off_screen((560, 368))
    write_gif(lambda rate, _: watcher.film(painter, rate, 24), DOCS / "media/learning.gif", 10)


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
    if "--media" in sys.argv:
        write_media()
        write_screens()
        write_playable()
        write_learning()
