"""Every `jb-env` command in the manual's shell blocks runs, in its page's order, with tiny budgets.

Each page starts in an empty folder. A file that a page takes for granted is listed in READER_HAS.
"""

import functools
import glob
import itertools
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import msgspec
import pytest
from kit import EXAMPLES, ROOT, TESTS, shorten_gauntlet
from typer.main import get_command

import jb_agents
import jb_env
from jb_agents.api import watching
from jb_agents.parallel.jobs import attempt
from jb_agents.training import groups
from jb_agents.training.resuming import Request
from jb_env.cli import app, main
from jb_env.core import engine
from jb_env.core.display import window
from jb_env.games.jumpyball import generate_level
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.viewer import learning_watcher

SHRINK = 5000  # Steps are divided and not capped, so that a resumed run must still ask for more.
EPISODE_STEPS, FRAMES = 20, 3
LOWERED = {"--seeds": 2, "--episodes": 2, "--count": 1, "--seconds": 0.1, "--effort": 0.05}
ADDED = {"difficulty": ["--effort", "1"], "bench": ["--seconds", "0.01"]}
RAY = "--ray|--address"
WHOLE_EPISODES = ("check", "difficulty", "generate")  # They need to know whether a level is won.
MINE = """
class Hopper:
    def __init__(self, envs): pass
    def __call__(self, obs): return [9] * len(obs)
"""


def commands_of(page):
    blocks = "".join(re.findall("```sh\n(.*?)```", page.read_text(), re.DOTALL))
    return re.findall("(?m)^(?:jb-env|python -m jb_env) (.*)", blocks.replace("\\\n", ""))


def write_level(path):
    generate_level(0, 0.3, rows=420 if path.stem == "mine" else 80).save(path)  # for --row 400


def write_levels(folder):
    folder.mkdir()
    write_level(folder / "first.bmp")


def write_replay(path):
    env = jb_env.make("JB-Ice-v0")
    jb_agents.record(jb_agents.load("ppo", env), env).save(path)


def write_games(folder):
    """What a pupil saves on the page of canyon.png, after she has held the forward key."""
    env = jb_env.make("JB-Ice-v0", level="canyon.png", frame_skip=1, sticky_actions=0)
    start = jb_agents.record(jb_agents.load("random", env), env).to_json() | {"actions": []}
    game = {"id": "a", "course": 0, "seed": 0, "parts": [{"skip": 1, "actions": [[3, 60]]}]}
    document = {"name": "A", "courses": [json.dumps(start)], "games": [game]}
    folder.mkdir()
    (folder / "a.games").write_text(json.dumps({"format": "jb_env.games", "version": 1} | document))


READER_HAS = {
    **dict.fromkeys(["mine.bmp", "my-desert.bmp", "canyon.png"], write_level),
    **dict.fromkeys(["one.replay", "two.replay"], write_replay),
    "my_levels/": write_levels,
    "class/": write_games,
    "runs/JB-Ice-v0-1": lambda path: jb_agents.train("JB-Ice-v0", folder=path),
}


def with_small_budgets(command, words):
    for flag, word in itertools.pairwise(["", *words, *ADDED.get(command, [])]):
        if flag == "--steps":
            yield str(int(float(word)) // SHRINK)
        else:
            yield f"{min(LOWERED[flag], float(word)):g}" if flag in LOWERED else word


def small_recipe(request, new_recipe=Request.new_recipe):
    recipe = new_recipe(request)
    steps = recipe.steps if "steps" in request.settings else recipe.steps // SHRINK
    return msgspec.structs.replace(recipe, steps=steps)


def without_ray(words):
    """The same work on this machine. Ray has tests of its own, and no test may try an address."""
    pairs = itertools.pairwise(["", *words])
    return [word for flag, word in pairs if flag != "--address" and not re.match(RAY, word)]


def run_here(keys, packed_job, receive, *_, **__):
    """A group's runs need no processes, which would spend their time on imports."""
    for key in keys:
        if failure := attempt(packed_job(key), functools.partial(receive, key)):
            receive(key, failure)


@pytest.fixture
def shown(monkeypatch):
    """Windows open in memory, and are closed after a few frames. This lists their colours."""
    colours, polls = [], itertools.count(1)

    def events():
        if next(polls) % FRAMES:
            return []
        colours.append(len(set(pygame.surfarray.array2d(pygame.display.get_surface())[::8].flat)))
        return [pygame.event.Event(pygame.QUIT)]

    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setattr(window, "_NO_SCREEN", ())
    monkeypatch.setattr(pygame.event, "get", events)
    monkeypatch.setattr(learning_watcher._InWindow, "end", lambda view, _: view.close())
    return colours


@pytest.fixture
def _readers_folder(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    shutil.copy(TESTS / "frog.py", tmp_path)
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for file in tmp_path.glob("*.py"):  # Other tests' modules of these names come back afterwards.
        monkeypatch.setitem(sys.modules, file.stem, None)
        monkeypatch.delitem(sys.modules, file.stem)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path / "data")
    monkeypatch.setattr(Request, "new_recipe", small_recipe)
    monkeypatch.setattr(groups, "run_in_processes", run_here)
    write_video = watching.write_video
    monkeypatch.setattr(watching, "write_video", lambda *given: write_video(*given[:2], 0.1))
    shorten_gauntlet(monkeypatch, 4)


PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if commands_of(page)
]


@pytest.mark.slow
@pytest.mark.usefixtures("_readers_folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_run(page, shown, capsys):
    for line in commands_of(page):
        words = shlex.split(line, comments=True)
        at = next(n for n, word in enumerate(words) if word in get_command(app).commands)
        command = words[at]
        get_command(app).commands[command].make_context(command, words[at + 1 :])  # as written
        if "rllib" in words:  # It cannot run without Ray.
            continue
        with pytest.MonkeyPatch.context() as patch:
            if command not in WHOLE_EPISODES:
                patch.setattr(engine, "step_limit", lambda _: EPISODE_STEPS)
            for name in READER_HAS.keys() & words if command not in ("generate", "edit") else ():
                if not Path(name).exists():
                    READER_HAS[name](Path(name))
            words = [each for word in words for each in sorted(glob.glob(word)) or [word]]  # noqa: PTH207
            shown.clear()
            status = main(without_ray(with_small_budgets(command, words)))
        printed = capsys.readouterr()
        assert status == 0, f"jb-env {line}\n{printed.out}{printed.err}"
        assert shown[0] > 20 if command in ("watch", "play", "edit") else printed.out, line
        for flag, path in itertools.pairwise(words):
            assert flag not in ("-o", "--out", "--record") or Path(path).exists(), line
