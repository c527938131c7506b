"""Shared pages: their size, the time to make them, and their frame rate in Chromium.

python benchmarks/pages.py [ID ...] prints a row for each id: KB, the seconds (and CPU seconds) of
the first and of a later command, frames a second, and milliseconds a frame.
python benchmarks/pages.py --map draws docs/media/class-map.png, from scripted players.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import jb_agents
import jb_env
from jb_env.games.jumpyball import generate_level
from jb_env.recording.replay import pairs

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
IDS = ("JB-Ice-v0", "JB-MarioBros-v0", "JB-Megamania-v0", "JB-Minesweeper-v0")
# The frames of four seconds of a race, and the median of the milliseconds that one took.
FRAMES = """async () => {
    stage.play(stage.tapeOf("ppo", [stage.course.rivals[0][1]]));
    stage.wait = 1e-9;
    const frame = stage.frame.bind(stage), times = [];
    stage.frame = (elapsed) => {
        const start = performance.now();
        stage.painted = [];
        frame(elapsed);
        times.push(performance.now() - start);
    };
    await new Promise((done) => setTimeout(done, 1000));
    times.length = 0;
    const start = performance.now();
    await new Promise((done) => setTimeout(done, 4000));
    const rate = (1000 * times.length) / (performance.now() - start);
    return [rate, times.sort((a, b) => a - b)[times.length >> 1]];
}"""


def timed(env_id, page, cache):
    """Wall and CPU seconds of the command."""
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "jb_env", "share", env_id, "--agent", "ppo", "-o", page]
    variables = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run(command, env=variables, check=True, capture_output=True)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    return f"{time.perf_counter() - start:.1f} ({used:.1f})"


def measure(env_id, folder):
    from sharing.browser import chromium, visit

    path = folder / "page.html"
    first, again = (timed(env_id, path, folder / env_id) for _ in range(2))
    with chromium() as browser, visit(browser, path) as page:
        rate, milliseconds = page.evaluate(FRAMES)
    size = path.stat().st_size // 1000
    print(f"| `{env_id}` | {size} | {first} | {again} | {rate:.0f} | {milliseconds:.1f} |")


def draw_map(folder):
    """Each player is the expert, which now and then holds random keys for a moment."""
    level = generate_level(4, 1, rows=156)
    level.name = "canyon"
    env = jb_env.make("JB-Ice-v0", level=level, frame_skip=1, sticky_actions=0)
    start = json.dumps(jb_agents.record("expert", env).to_json() | {"actions": []})
    for player in range(30):
        rng, expert = np.random.default_rng(player), jb_agents.load("expert", env)
        obs, actions = env.reset(seed=0)[0], []
        while len(actions) < 3000 and not env.unwrapped.state["outcome"]:
            action = int(rng.integers(18) if rng.random() < 0.55 else expert(obs))
            for _ in range(4):
                if not env.unwrapped.state["outcome"]:
                    obs = env.step(action)[0]
                    actions.append(action)
                    action %= 9  # A jump is a tap.
        parts = [{"skip": 1, "actions": pairs(actions)}]
        games = [{"id": str(player), "course": 0, "seed": 0, "parts": parts}]
        header = {"format": "jb_env.games", "version": 1, "name": f"script {player}"}
        document = header | {"courses": [start], "games": games}
        (folder / f"{player}.games").write_text(json.dumps(document))
    study = jb_agents.study(level, ["ppo"], replays=folder, episodes=100, effort=0.1)
    study.plot_people(0, "ppo").save(ROOT / "docs/media/class-map.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:] == ["--map"]:
            draw_map(Path(scratch))
        else:
            for each in sys.argv[1:] or IDS:
                measure(each, Path(scratch))
