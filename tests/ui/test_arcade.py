"""The arcade's menus, pace, sound and notices."""

import shutil
import typing

import numpy as np
import pytest
from kit import run_python
from ui.driver import GAME_IDS, game_of

import jb_agents
import jb_env
from jb_env.gamekit.level import shipped
from jb_env.gamekit.tools.hand_play import Controls, Course, Sound
from jb_env.games.jumpyball import Level
from jb_env.ui.arcade import levels
from jb_env.ui.arcade.game_screens import open_speaker
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.arcade.storage import Storage
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.toolkit.sound import RATE, Speaker, synthesise

JUMPYBALL, MARIO, MEGAMANIA, MINESWEEPER = map(game_of, GAME_IDS)
every_game = pytest.mark.parametrize("env_id", GAME_IDS)


def storage_of(game, tmp_path):
    return Storage(game.name, tmp_path / "data", pytest.fail)


@pytest.mark.parametrize("frames_per_second", [10, 25, 60])
def test_a_slow_machine_drops_frames_and_keeps_the_pace(frames_per_second, driver, tmp_path):
    driver.frame_seconds = 1 / frames_per_second

    def script():
        yield from driver.until("Playing JumpyBall")
        yield from [None] * frames_per_second
        yield from driver.press("p down return")
        assert driver.shows("Saved")
        yield from driver.press("down return")  # The choice is still on Save.

    assert driver.run(
        lambda: driver.arcade.menu(JUMPYBALL).play(Course("", "JB-Ice-v0", {})), script()
    )
    saved = storage_of(JUMPYBALL, tmp_path).read("save", Playthrough.from_json)
    assert len(saved.replay.actions) == pytest.approx(62.5, abs=1)


def test_a_notice_has_room_of_its_own_and_stays_on_its_screen(driver):
    screen = driver.screen
    screen.tell("a long story " * 40)
    room = screen.begin("first")
    picture = screen.rgb()
    assert picture[: screen.rect(room).bottom].std(axis=(0, 1)).max() == 0
    assert picture[screen.rect(room).bottom :].std(axis=(0, 1)).max() > 10
    assert screen.begin("first") == room != screen.begin("second") == screen.begin("first")


def test_the_end_leads_with_the_result_and_offers_to_play_again(driver, tmp_path):
    course = Course("Tiny", "JB-Minesweeper-v0", {"rows": 2, "columns": 2, "mines": 3})

    def script():
        yield from driver.until("Playing Minesweeper")
        driver.frame_seconds = 0.25
        yield from driver.press("space")
        yield from driver.until("Your name")
        assert driver.shows("Victory 0:00.00")
        yield from driver.type("Ana")
        assert (driver.title, driver.shows("1.   Ana")) == ("Victory", True)
        yield from driver.press("return")
        assert driver.title == "Playing Minesweeper"

    driver.run(lambda: driver.arcade.menu(MINESWEEPER).play(course), script())


@pytest.mark.parametrize("env_id", GAME_IDS[:3])
def test_get_ready_stands_clear_of_the_games_own_lettering(env_id):
    playthrough = Playthrough.new(env_id, {})
    view, canvas = playthrough.view, np.zeros_like(playthrough.paint())
    view.game.annotate(canvas, view.state(), view.level())
    lettered = np.flatnonzero(canvas.any(axis=1)) / len(canvas)
    assert np.abs(lettered - playthrough.hand_play.prompt_height).min() > 0.05


def test_a_race_counts_down_and_shows_the_gap(driver):
    course = Course("", "JB-Ice-v0", {"level": Level(np.ones((100, 16), np.uint8))})
    driver.frame_seconds = 0.25

    def script():
        counts = []
        while driver.title != "Playing JumpyBall":
            counts += [text for text in driver.texts if text.isdigit()]
            yield
        assert list(dict.fromkeys(counts)) == ["3", "2", "1"]
        yield from [None] * 8
        assert driver.shows("2.0 s behind")  # The player has not moved.

    driver.run(lambda: driver.arcade.menu(JUMPYBALL).play(course, rival="expert"), script())


@pytest.mark.parametrize(("wait", "gap"), [(0, -0.8), (50, 0), (75, 0.4)])
def test_the_gap_is_the_time_between_the_two_at_one_place(wait, gap):
    rival, player = (Playthrough.new("JB-Ice-v0", {}) for _ in range(2))
    rival.replay.actions += [0] * 50 + [3] * 300
    player.race(rival.replay)
    for tick in range(wait + 150):
        player.advance(Controls({"forward"} if tick >= wait else set()), 0.016)
    assert player.gap() == pytest.approx(gap, abs=0.02)


@pytest.mark.parametrize(("game", "source"), [(MARIO, "stage_1.txt"), (MEGAMANIA, "map_1.txt")])
def test_the_next_numbered_files_extend_new_game(game, source, driver, tmp_path):
    storage, (own,) = storage_of(game, tmp_path), game.hand_play().courses
    folder, count = storage.levels_folder, len(levels.levels_of(own))
    folder.mkdir(parents=True)
    shutil.copy(shipped(game.name) / source, folder / f"fase{count + 4}.txt")
    assert levels.courses_of(game, folder) == [own]
    for _ in range(2):
        shutil.copy(shipped(game.name) / source, levels.next_own_file(game, folder))
    (folder / f"{game.generator().file_stem}_{count + 1} (1).txt").write_text("an old copy")

    def script():
        yield from driver.press("return return")
        yield from driver.until(f"Playing {game.title}")
        yield from driver.press("p")
        yield from driver.until("Paused")
        yield from driver.select("Save")

    driver.run(driver.arcade.menu(game).run, script())
    saved = storage.read("save", Playthrough.from_json)
    assert saved.course.endswith(f"s {count + 1} to {count + 2}")
    assert saved.view.pool == [*levels.levels_of(own), *levels.levels_of(own)[:1] * 2]


@every_game
def test_watching_and_generated_levels_from_the_menu(env_id, driver):
    game = game_of(env_id)
    driver.frame_seconds = 0.25

    def script():
        yield from driver.select("Watch the agent")
        yield from driver.select("Both, side by side")
        if driver.title == "Watch":
            yield from driver.press("return")
        yield
        assert driver.title == f"ppo and expert on {game.hand_play().courses[0].title}"
        yield from driver.press("escape")
        yield from driver.select("Generated level")
        yield
        yield from driver.select("Difficulty")
        assert driver.shows("medium")
        yield from driver.select("Play")
        yield from driver.until(f"Playing {game.title}")

    driver.run(driver.arcade.menu(game).run, script())


def test_about_credits_every_original(driver):
    def script():
        yield from driver.select("About")
        names = "Marcos Landi, Henry de Avila, Ruud Gelissen, jumpyball-decomp, Mario-Dos"
        assert all(map(driver.shows, names.split(", ")))

    driver.run(driver.arcade.menu(MARIO).run, script())


def test_a_preview_shows_no_mine_and_a_bad_file_has_none(tmp_path):
    (tmp_path / "bad.txt").write_text("?")
    assert levels.preview(MINESWEEPER, tmp_path / "bad.txt") is None
    drawn = levels.preview(MINESWEEPER, shipped("minesweeper/patterns.txt"))
    assert np.array_equal(drawn, levels.preview(MINESWEEPER, MINESWEEPER.hand_play().courses[1]))


@pytest.mark.parametrize(
    ("env_id", "expected"),
    [
        ("JB-Ice-v0", {"jump"}),
        ("JB-MarioBros-v0", {"jump", "bump", "hit"}),
        ("JB-Megamania-v0", {"shot", "hit"}),
        ("JB-Minesweeper-v0", {"click", "win"}),
    ],
)
def test_play_sets_off_its_sounds(env_id, expected):
    env, heard = jb_env.make(env_id, max_episode_steps=300), set()
    replay = jb_agents.record(jb_agents.load("expert", env), env, 1)
    playthrough = Playthrough(replay)
    for action in replay.actions:
        before = playthrough.env.state
        playthrough.env.step(action)
        heard |= set(playthrough.sounds(before))
    assert expected <= heard
    assert not heard & {"lose", "fall"}


def test_every_sound_is_short_audible_and_its_own():
    waves = [synthesise(sound) for sound in typing.get_args(Sound)]
    assert all(len(wave) < RATE and 2000 < np.abs(wave).max() < 10_000 for wave in waves)
    assert len({wave.tobytes() for wave in waves}) == len(waves)


@pytest.mark.parametrize(
    ("device", "muted", "plays"),
    [("dummy", False, True), ("dummy", True, False), ("none", False, False)],
)
def test_sound_needs_a_device_and_the_switch(device, muted, plays, monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", device)
    speaker = Speaker(muted=muted)
    speaker.play(["win"])
    assert bool(pygame.mixer.get_init()) == plays
    speaker.close()


def test_the_mute_switch_is_remembered(driver, tmp_path):
    def script():
        yield from driver.select("Settings")
        yield from driver.select("Sound")

    driver.run(driver.arcade.menu(MARIO).run, script())
    assert open_speaker(tmp_path / "data", pytest.fail).muted


def test_an_env_with_a_window_is_silent():
    code = """
        import jb_env
        env = jb_env.make("JB-Megamania-v0", render_mode="human")
        env.reset(), env.step(3)
        import pygame
        print(pygame.mixer.get_init())
    """
    assert run_python(code) == "None"
