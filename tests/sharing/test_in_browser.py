"""Pages in Chromium: the same states and frames as in Python, and real keys, clicks and touches."""

import hashlib
import json

import numpy as np
import pytest
from kit import IDS
from sharing.browser import (
    DESKTOP,
    PHONE,
    chromium,
    needs_chromium,
    visit,
    wait_for,
    wait_until_ready,
)
from sharing.games import FROG, GAMES, final_state

import jb_agents
import jb_env
from jb_env.core.view import view_of
from jb_env.gamekit.tools.hand_play import hand_play_of
from jb_env.graphics.pixels import to_rgb
from jb_env.recording.games_file import read_games
from jb_env.recording.replay import Replay

pytestmark = [pytest.mark.slow, needs_chromium]
NAME = "<img src=x> Zoë"

# Plays each game from its seed. Returns all the states, and the frames at some steps.
_PLAY = """async (text) => {
    const [games, shown] = JSON.parse(text);  // Playwright is slow to pass long lists.
    const { machine, course, plan } = stage, states = [], frames = [];
    const hex = async (parts) => [...new Uint8Array(await crypto.subtle.digest(
        "SHA-256", await new Blob(parts).arrayBuffer()))]
        .map((n) => n.toString(16).padStart(2, "0"));
    for (const [number, actions] of games.entries()) {
        let moment = machine.begin(course, plan.seeds[number % plan.seeds.length][1]);
        for (const action of actions) {
            const ghost = plan.hasGhost ? moment : undefined;
            states.push((moment = machine.step(course, moment, action, 1)).state);
            if (shown.includes(states.length)) {
                const { data } = machine.paint(course, moment, { ghost, cursor: 20, seconds: 7 });
                frames.push((await hex([data.filter((_, at) => at % 4 < 3)])).join(""));
            }
        }
    }
    return [(await hex(states)).join(""), frames];
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def page_of(folder, env_id, agents=()):
    jb_agents.share(env_id, agents).save(path := folder / "page.html")
    return path


@pytest.mark.parametrize("env_id", [*IDS, FROG])
def test_random_steps_give_the_same_states_and_frames_as_python(browser, tmp_path, env_id):
    with visit(browser, page_of(tmp_path, env_id)) as page:
        start = Replay.from_json(json.loads(page.evaluate("stage.course.start")))
        seeds = page.evaluate("stage.plan.seeds.map(([seed]) => seed)")
        env, rng = start.make_env().unwrapped, np.random.default_rng(0)
        view, states, frames, games, is_over = view_of(env), [], {}, [], True
        hold = 12 if view.game.ticks_per_second else 1
        for step, action in enumerate(
            rng.integers(env.action_space.n, size=5000).repeat(hold)[:5000], 1
        ):
            if is_over:
                env.reset(seed=seeds[len(games) % len(seeds)])
                games.append([])
            before, is_over = view.state(), env.step(action)[2]
            games[-1].append(int(action))
            states.append(view.states().tobytes())
            if env_id in GAMES and step % 211 == 0:
                frames[step] = hashlib.sha256(_windows_frame(view, before)).hexdigest()
        expected = [hashlib.sha256(b"".join(states)).hexdigest(), list(frames.values())]
        assert page.evaluate(_PLAY, json.dumps([games, list(frames)])) == expected
        assert len(set(states)) > 4000


def _windows_frame(view, ghost):
    canvas = view.paint(scale=view.window_scale)
    player = hand_play_of(view.game)(view.level())
    if draw_ghost := player.scene(view.game, *canvas.shape).ghost:
        draw_ghost(canvas, view.state(), ghost)
    player.cursor = (1, 4)
    player.decorate(canvas, view.state(), 7)
    return to_rgb(canvas).tobytes()


def touch(page, kind, *selectors):
    """Put fingers on the middles of some elements, or lift them all."""
    boxes = [page.locator(each).bounding_box() for each in selectors]
    points = [{"x": b["x"] + 0.52 * b["width"], "y": b["y"] + b["height"] / 2} for b in boxes]
    points = [point | {"id": number} for number, point in enumerate(points)]
    page.fingers = getattr(page, "fingers", None) or page.context.new_cdp_session(page)
    page.fingers.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


def play_a_little(page, env_id, is_phone):
    """Returns the actions that this must have led to."""
    if "Minesweeper" in env_id:
        box = page.locator("#picture").bounding_box()
        corner = box["x"] + 0.06 * box["width"], box["y"] + 0.17 * box["height"]
        if is_phone:
            touch(page, "Start", "#picture")
            page.wait_for_function("() => stage.moment.ticks")  # A long press flags.
            touch(page, "End")
            page.touchscreen.tap(*corner)
        else:
            middle = box["x"] + 0.52 * box["width"], box["y"] + box["height"] / 2
            page.mouse.click(*middle, button="right")
            page.mouse.click(*middle)  # A flagged cell does not open.
            page.mouse.click(*corner)
        return {13 * 16 + 5 * 16 + 8, 0}
    if env_id == FROG:
        for key in ("left", "right"):
            page.tap(f"#pad .{key}") if is_phone else page.keyboard.press(f"Arrow{key.title()}")
        page.tap("#pad >> text=wait") if is_phone else page.keyboard.press("Space")
        return {3, 4, 0}
    is_ball = env_id == "JB-Ice-v0"
    if is_phone:
        touch(page, "Start", "#pad .left", "#pad .up" if is_ball else "#pad button:not(.arrow)")
    else:
        page.keyboard.down("ArrowLeft")
        page.keyboard.down("ArrowUp" if is_ball else "Space")
    tick = page.evaluate("stage.moment.ticks")
    page.wait_for_function(f"() => stage.moment.ticks > {tick + 40}")
    if is_phone:
        touch(page, "End")
    return {4}  # left, with forward, jump or fire


def save(page, path):
    page.fill("#name", NAME)
    with page.expect_download() as download:
        page.click("#save")
    assert download.value.suggested_filename == "img-src-x-Zoë.games"
    download.value.save_as(path)
    return read_games(path)


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("env_id", GAMES)
def test_a_game_by_hand_survives_a_reload_and_replays_in_python(browser, tmp_path, env_id, device):
    with visit(browser, page_of(tmp_path, env_id), **device) as page:
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        (page.tap if device is PHONE else page.click)("#card >> text=Play")
        wait_for(page, "play")
        actions = play_a_little(page, env_id, device is PHONE)
        page.evaluate("dispatchEvent(new Event('blur'))")
        wait_for(page, "paused")
        state = page.evaluate("[...stage.moment.state]")
        page.reload()
        wait_until_ready(page)
        name, (attempt,) = save(page, tmp_path / "mine.games")
    assert name == NAME
    assert actions <= set(attempt.replay.actions)
    assert env_id != "JB-Minesweeper-v0" or len(attempt.replay.actions) == 2
    assert final_state(attempt) == state


def test_a_visitor_watches_scrubs_takes_over_and_races(browser, tmp_path):
    with visit(browser, page_of(tmp_path, "JB-Ice-v0", {NAME: "ppo"})) as page:
        env = jb_env.make("JB-Ice-v0", sticky_actions=0)
        jb_agents.record("ppo", env, 0)
        seconds = env.unwrapped.state["ticks"] * 0.016
        assert page.inner_text("#agents").split() == [
            *f"{NAME}finished 0:{seconds:.2f} Watch Race".split()
        ]
        page.click("#agents >> text=Watch")
        page.wait_for_function("() => stage.moment.ticks > 5")
        last = int(page.get_attribute("#scrub", "max"))
        page.fill("#scrub", str(last - 3))
        page.click("#take")
        page.keyboard.down("ArrowUp")
        page.wait_for_selector("text=You made it!")
        state = page.evaluate("[...stage.moment.state]")

        page.click("#agents >> text=Race")
        page.keyboard.down("ArrowDown")
        page.wait_for_selector("#lead >> text=behind")
        assert page.inner_text("#who") == f"Racing {NAME}"
        _, (taken_over, race) = save(page, tmp_path / "mine.games")
        assert f"taken over from {NAME}" in page.inner_text("#games")

        page.once("dialog", lambda dialog: dialog.accept())
        page.click("#clear")
        assert page.evaluate("localStorage.length") == 0
    assert [skip for skip, _ in taken_over.before] == [4]
    assert final_state(taken_over) == state
    assert (race.before, race.replay.seed) == ([], 0)


def test_a_notebooks_output_plays_without_a_kernel_or_storage(browser, tmp_path):
    output = jb_agents.share(FROG)._repr_html_()
    (path := tmp_path / "cell.html").write_text(
        output.replace("<iframe", "<iframe sandbox=allow-scripts"), "utf-8"
    )
    with browser.new_context(offline=True) as context:
        (page := context.new_page()).goto(path.as_uri())
        frame = page.frame_locator("iframe")
        frame.locator("#card >> text=Play").click()
        page.keyboard.press("ArrowLeft")
        page.keyboard.press("Escape")
        assert frame.locator("#save").inner_text() == "Save 1 game"
        assert "keeps no games" in frame.locator("#saved").inner_text()
