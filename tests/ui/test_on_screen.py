"""The real window, driven as a person would."""

import shutil
import struct
import time

import numpy as np
import pytest
from ui.desktop import needs_desktop

import jb_agents
import jb_env
from jb_env.core.display.window import fit
from jb_env.gamekit.registry import lookup
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.hand_play import Controls
from jb_env.games.jumpyball import Level
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.arcade.storage import Ranked, Storage
from jb_env.ui.toolkit.painter import NIGHT

pytestmark = [pytest.mark.slow, needs_desktop]
NAME = "Zoë Юля 明"
GAMES = ["JB-Ice-v0", "JB-MarioBros-v0", "JB-Megamania-v0", "JB-Minesweeper-v0"]


def storage_of(desktop, env_id):
    return Storage(lookup(env_id).game.name, desktop.folder / ".data/jb_env", pytest.fail)


def enter_game(desktop, env_id):
    desktop.start("play")
    desktop.wait_for("Arcade")
    desktop.click(300, 296 + 50 * GAMES.index(env_id))
    desktop.wait_for(lookup(env_id).game.title)


def just_before_the_end(playthrough):
    """A save in which the rest of the game has been played but for its last moment."""
    env, actions = playthrough.env, playthrough.replay.actions
    expert, rng = jb_agents.load("expert", env), np.random.default_rng(0)
    safe_cells = [] if playthrough.view.game.ticks_per_second else unopened_safe_cells(playthrough)
    while True:
        snapshot = env.get_state()
        if safe_cells:
            action = safe_cells.pop()
        elif playthrough.hand_play.ranks_by == "time" or not playthrough.result:
            action = expert(None)
        else:
            action = int(rng.integers(3))
        if env.step(action)[2]:
            env.set_state(snapshot)
            # An action game must end with no key held, which is the action 0.
            if not playthrough.view.game.ticks_per_second or env.step(action := 0)[2]:
                env.set_state(snapshot)
                return playthrough.to_json(), action
        actions.append(action)


def unopened_safe_cells(playthrough):
    env, snapshot, safe = playthrough.env, playthrough.env.get_state(), []
    for cell in np.flatnonzero(env.action_masks()[: env.action_space.n // 2]).tolist():
        env.step(cell)
        safe += [cell] * (playthrough.outcome is not Outcome.LOST)
        env.set_state(snapshot)
    return safe


def place_of(playthrough, action):
    """The point in the window at which a click makes this move."""
    width, height = fit(playthrough.paint().shape[::-1], (1280, 680))
    points = [
        (x, y)
        for x, y in np.mgrid[0:1:90j, 0:1:90j].reshape(2, -1).T
        if playthrough.hand_play.action(
            Controls(pointer=(x, y), click="left"), playthrough.env.state
        )
        == action
    ]
    x, y = np.mean(points, axis=0)
    return 640 + (x - 0.5) * width, 340 + (y - 0.5) * height


@pytest.mark.parametrize("env_id", GAMES)
def test_start_play_pause_save_quit_continue_end_and_rank(desktop, env_id):
    game, storage = lookup(env_id).game, storage_of(desktop, env_id)
    playing, has_courses = f"Playing {game.title}", len(game.hand_play().courses) > 1
    desktop.add_keys(NAME)
    enter_game(desktop, env_id)
    if has_courses:
        desktop.press("Return", "New game", f"New game of {game.title}")
    desktop.press("Return", playing)
    if game.ticks_per_second:
        desktop.press("space")
        desktop.hold("Left", playing)
    else:
        desktop.click(640, 400)
        desktop.press("Right Right")
    desktop.wait_for(playing)
    desktop.press("p", "Paused", f"Paused {game.title}")
    desktop.press("Down Down Return", "New game" if has_courses else game.title)
    if has_courses:
        desktop.press("Escape", game.title)
    desktop.quit_by("Up Return")

    playthrough = storage.read("save", Playthrough.from_json)
    played = list(playthrough.replay.actions)
    assert any(action % 3 == 1 for action in played) if game.ticks_per_second else len(played) == 1
    save, last_action = just_before_the_end(playthrough)
    storage.write("save", save)

    enter_game(desktop, env_id)
    desktop.press("Down Return")
    if not game.ticks_per_second:
        desktop.wait_for(playing)
        desktop.click(*place_of(playthrough, last_action))
    desktop.wait_for("Your name")
    desktop.type(NAME)
    desktop.wait_for("Your name", f"Name in {game.title}")
    end = "Victory" if playthrough.hand_play.ranks_by == "time" else "Game over"
    desktop.press("Return", end, f"End of {game.title}")
    desktop.press("Up Return", game.title)
    desktop.quit_by("Escape Escape")

    (ranked,) = storage.rankings()[playthrough.course]
    assert ranked.name == NAME
    (path,) = (storage.folder / "replays").iterdir()
    again = Playthrough(replay := jb_env.load_replay(path))
    assert replay.actions[: len(played)] == played
    assert [again.env.step(action)[2] for action in replay.actions][-2:] == [False, True]
    assert not game.ticks_per_second or again.result == ranked.value


def test_the_other_screens(desktop):
    storage = storage_of(desktop, "JB-MarioBros-v0")
    storage.folder.mkdir(parents=True)
    (storage.folder / "save.json").write_text('{"format": "jb_env.sa')
    records = [(b"Ana\0junk", 900), (b"Bo", 800), *[(b"", 0)] * 3]
    (desktop.folder / "highscores.bin").write_bytes(
        b"".join(struct.pack("<14si", *r) for r in records)
    )
    enter_game(desktop, "JB-MarioBros-v0")
    desktop.press("Down Return")
    desktop.until((storage.folder / "save.set-aside-1.json").exists)
    desktop.wait_for("Mario Bros.", "A damaged save")
    desktop.press("Down Down Down Return", "Load map")
    desktop.press("Return", "Path")
    desktop.type("nowhere.txt")
    desktop.press("Return")
    desktop.wait_for("Mario Bros.", "A missing map")
    desktop.press("Down Down Return", "Ranking")
    desktop.press("Return", "Import")
    desktop.press("Up Return", "Ranking", "Imported")
    assert storage.rankings() == {"All stages": [Ranked("Ana", 900), Ranked("Bo", 800)]}
    desktop.press("Escape Down Return", "Settings")
    desktop.press("Return", "Press a key")
    desktop.press("j", "Settings")
    assert storage.settings().keys["left"] == ["j"]
    desktop.press("Escape Down Return", "Help")
    desktop.press("Escape Down Return", "About")
    desktop.xdotool("windowsize", desktop.window, 600, 400)
    desktop.press("Escape", "Mario Bros.", "Resized")
    desktop.quit_by("Escape Escape")


def test_a_level_reloads_when_saved_and_survives_a_wrong_file(desktop):
    path, storage = desktop.folder / "mine.bmp", storage_of(desktop, "JB-Ice-v0")

    def has_notice():
        return desktop.screenshot().getpixel((2, 716)) != NIGHT

    def saved_level():
        (storage.folder / "save.json").unlink(missing_ok=True)
        desktop.press("Escape", "Paused")
        desktop.press("Down Return")
        desktop.until(lambda: storage.has("save"))
        desktop.press("Escape", "Playing JumpyBall", "Racing a ghost")
        playthrough = storage.read("save", Playthrough.from_json)
        return len(playthrough.view.game.levels[0].tiles), round(playthrough.env.state["row"])

    Level(np.ones((100, 16), np.uint8)).save(path)
    desktop.start("play", path, "--row", 50, "--ghost", "ppo")
    desktop.wait_for("Get ready")
    desktop.wait_for("Playing JumpyBall")
    desktop.until(lambda: not has_notice())
    path.write_bytes(path.read_bytes()[:500])
    desktop.until(has_notice)
    desktop.wait_for("Playing JumpyBall", "A half-written level")
    assert saved_level() == (100, 50)
    Level(np.ones((200, 16), np.uint8)).save(path)
    desktop.wait_for("Get ready", "Reloaded")
    desktop.wait_for("Playing JumpyBall")
    assert saved_level() == (200, 50)


def test_the_viewer_pauses_steps_scrubs_and_hands_over(desktop):
    env = jb_env.make("JB-Grass-v0")
    replay = jb_agents.record(jb_agents.load("ppo", env), env)
    replay.save(desktop.folder / "run.replay")
    desktop.start("watch", "run.replay", "--details")
    desktop.wait_for("Replay")
    desktop.press("Up Up")
    time.sleep(1)
    desktop.press("Right")
    step = int(desktop.until(lambda: desktop.title().partition("paused at step ")[2]))
    desktop.press("Right Right", f"Replay, paused at step {step + 2}", "Viewer")
    desktop.press("End")
    desktop.wait_for(f"Replay, paused at step {len(replay.actions)}", "Viewer at the end")
    desktop.drag((900, 661), (100, 500))
    desktop.wait_for("Replay, paused at step 0", "Viewer scrubbed")
    desktop.press("t", "Playing JumpyBall", "Taken over")
    desktop.press("Escape", "Replay, paused at step 0", "Viewer scrubbed")
    assert [desktop.switch_full_screen() for _ in range(2)] == [(1600, 900), (1280, 720)]
    desktop.press("space", "Replay")
    desktop.quit_by("Escape")


SLOW_FRAME = """
import time
from pathlib import Path
from jb_env.ui.toolkit.keys import is_key
from jb_env.ui.toolkit.window_host import run_in_window

async def count(screen, presses=0, escaped=False):
    while True:
        await screen.rest(f"{presses} presses" + ", escaped" * escaped)
        for event in screen.events():
            escaped |= is_key(event, "escape")
            presses += is_key(event, "down", repeats=True)
            if is_key(event, "down") and presses == 1:
                Path("busy").touch()
                while Path("busy").exists():
                    time.sleep(0.5)  # long enough for a held key to repeat

run_in_window(count)
"""


def test_a_tap_during_a_slow_frame_counts_once_and_a_held_key_repeats(desktop):
    desktop.start_python("-c", SLOW_FRAME)
    desktop.wait_for("0 presses")
    desktop.xdotool("keydown", "Down")
    desktop.until((desktop.folder / "busy").exists)
    desktop.xdotool("keyup", "Down")
    (desktop.folder / "busy").unlink()
    desktop.press("Escape", "1 presses, escaped")
    desktop.xdotool("keydown", "Down")
    desktop.until(lambda: int(desktop.title().split()[0]) > 3)


@pytest.mark.skipif(not shutil.which("setxkbmap"), reason="needs setxkbmap")
def test_a_russian_keyboard(desktop):
    a_key, p_key = "38", "33"  # X's codes for those places
    desktop.use_layout("ru")
    desktop.start("play", "JB-Megamania-v0")
    desktop.wait_for("Playing Megamania")
    desktop.hold(a_key, "Playing Megamania")
    desktop.press(p_key, "Paused")
    desktop.quit_by("Down Down Return")
    assert (
        1
        in storage_of(desktop, "JB-Megamania-v0").read("save", Playthrough.from_json).replay.actions
    )
