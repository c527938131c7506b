"""Pages in Firefox. Playwright cannot drive an ordinary one, so this speaks WebDriver BiDi."""

import json
import re
import shutil
import subprocess
import time

import pytest
from kit import stop
from sharing.games import GAMES, final_state

import jb_agents
from jb_env.recording.games_file import read_games

FIREFOX = next(filter(None, map(shutil.which, ("firefox-esr", "firefox"))), None)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not FIREFOX, reason="needs Firefox")]
LEFT, ESCAPE, ENTER = "\ue012", "\ue00c", "\ue006"


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


class Firefox:
    def __init__(self, socket, downloads):
        self._socket, self.downloads = socket, downloads
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self._socket.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, path):
        self._send(
            "browsingContext.navigate", context=self._tab, url=path.as_uri(), wait="complete"
        )

    def ask(self, expression):
        code = f"started.then((stage) => JSON.stringify({expression}))"
        target = {"context": self._tab}
        reply = self._send("script.evaluate", expression=code, target=target, awaitPromise=True)
        return json.loads(reply["result"]["value"])

    def _perform(self, kind, *actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", context=self._tab, actions=[source])

    def keys(self, keys, moves=("keyDown", "keyUp")):
        self._perform("key", *({"type": move, "value": key} for key in keys for move in moves))

    def click(self, selector):
        box = self.ask(f"document.querySelector({selector!r}).getBoundingClientRect()")
        x, y = int(box["x"] + 0.52 * box["width"]), int(box["y"] + box["height"] / 2)
        presses = ({"type": move, "button": 0} for move in ("pointerDown", "pointerUp"))
        self._perform("pointer", {"type": "pointerMove", "x": x, "y": y}, *presses)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    websocket = pytest.importorskip("websocket")
    folder = tmp_path_factory.mktemp("firefox")
    settings = {
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
    }
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in settings.items())
    (folder / "user.js").write_text("".join(lines))
    with (log := folder / "log").open("w") as file:
        command = [FIREFOX, "--headless", "--profile", folder, "--remote-debugging-port=0"]
        process = subprocess.Popen(command, stdout=file, stderr=file)
    try:
        address = wait_until(lambda: re.search(r"ws://127.0.0.1:\d+", log.read_text()))[0]
        options = {"suppress_origin": True, "http_no_proxy": ["127.0.0.1"], "timeout": 90}
        yield Firefox(websocket.create_connection(f"{address}/session", **options), folder)
    finally:
        stop(process)


@pytest.mark.parametrize("env_id", GAMES)
def test_a_game_by_hand_survives_a_reload_and_replays_in_python(firefox, tmp_path, env_id):
    jb_agents.share(env_id).save(path := tmp_path / "page.html")
    firefox.open(path)
    firefox.click("#card button")
    wait_until(lambda: firefox.ask("stage.mode") == "play")
    firefox.click("#picture")
    firefox.keys(LEFT, ["keyDown"])
    wait_until(lambda: firefox.ask("stage.moment.ticks > (stage.plan.isTurnBased ? 0 : 60)"))
    firefox.keys(LEFT, ["keyUp"])
    firefox.keys(ESCAPE)
    state = firefox.ask("[...stage.moment.state]")
    firefox.open(path)
    firefox.click("#name")
    firefox.keys(env_id + ENTER)
    file = firefox.downloads / f"{env_id}.games"
    wait_until(lambda: file.exists() and file.stat().st_size)
    (attempt,) = read_games(file).attempts
    assert any(attempt.replay.actions)
    assert final_state(attempt) == state
