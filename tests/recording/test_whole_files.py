"""A video or a replay is written whole and readable, or the old file stays."""

import subprocess
import sys

import numpy as np
import pytest
from kit import environment

import jb_env
from jb_env.recording import replay as replays
from jb_env.recording import video
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.arcade.storage import Storage
from jb_env.util import documents


@pytest.fixture
def playthrough():
    return Playthrough.new("JB-Ice-v0", {})


@pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit")
@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "a.replay"])
def test_a_recording_that_does_not_fit_is_an_error_and_the_old_file_stays(
    name, playthrough, tmp_path
):
    pytest.importorskip("imageio_ffmpeg")
    playthrough.replay.actions += [3, 4, 5] * 400
    playthrough.replay.save(tmp_path / "in.replay")
    playthrough.replay.save(tmp_path / name, 0.1)  # The kernels are now in the cache.
    old = (tmp_path / name).read_bytes()
    script = f'ulimit -f 4; exec "$0" -m jb_env record in.replay -o {name}'
    script += "" if name.endswith(".replay") else " --seconds 0.5"
    command = ["sh", "-c", script, sys.executable]
    done = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: {name}: cannot be written")
    assert (tmp_path / name).read_bytes() == old
    assert {path.name for path in tmp_path.iterdir()} == {name, "in.replay"}


def test_when_ffmpeg_ends_early_its_own_message_is_shown(tmp_path, monkeypatch):
    pytest.importorskip("imageio_ffmpeg")
    monkeypatch.setattr(video, "_H264", "-c:v missing -f mp4")
    frames = [np.zeros((480, 640, 3), np.uint8)] * 100  # more than a pipe holds
    with pytest.raises(ValueError, match=r"ffmpeg failed: .*Unknown encoder 'missing'"):
        video.write_video(lambda *_: iter(frames), tmp_path / "a.mp4", None)
    assert not list(tmp_path.iterdir())


def test_the_longest_replay_fits_the_readers_limit():
    largest_pair = len("[8191,1],")  # the last action of the largest board, never repeated
    assert 2 * replays.MAX_STEPS * largest_pair < documents.MAX_BYTES


def test_a_replay_loads_up_to_the_limit_and_is_refused_beyond(playthrough, tmp_path, monkeypatch):
    monkeypatch.setattr(replays, "MAX_STEPS", 250_000)
    replay, path = playthrough.replay, tmp_path / "long.replay"
    storage = Storage("game", tmp_path, pytest.fail)
    storage.write("save", playthrough.to_json())
    replay.actions += [1, 2] * 125_000
    replay.save(path)
    replay.actions.append(0)
    with pytest.raises(jb_env.FormatError, match="at most 250,000 steps"):
        replay.save(path)
    with pytest.raises(jb_env.FormatError, match="at most 250,000 steps"):
        storage.write("save", playthrough.to_json())
    assert jb_env.load_replay(path).actions == replay.actions[:-1]
    assert storage.read("save", Playthrough.from_json).replay.actions == []


def test_a_replay_that_would_not_load_is_not_written(playthrough, tmp_path):
    playthrough.replay.actions.append(99)
    with pytest.raises(jb_env.FormatError, match=r"bad\.replay"):
        playthrough.replay.save(tmp_path / "bad.replay")
    assert not list(tmp_path.iterdir())
