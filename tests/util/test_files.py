import concurrent.futures
import errno
import os
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import environment

from jb_env.util import documents, files, windows_paths
from jb_env.util.stats import estimate, wilson


def test_a_killed_write_leaves_the_old_file(tmp_path):
    code = (
        "import os, sys; from jb_env.util.files import replacing\n"
        "with replacing(sys.argv[1]) as path: path.write_text('half'); os.kill(os.getpid(), 9)"
    )
    files.write_bytes(tmp_path / "a.txt", b"whole")
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.txt"], env=environment())
    assert [(path.name, path.read_bytes()) for path in tmp_path.glob("[!.]*")] == [
        ("a.txt", b"whole")
    ]


def test_a_write_leaves_other_live_writes_alone(tmp_path):
    def write(number):
        files.write_bytes(tmp_path / f"{number % 5}.txt", b"x" * 100)

    with files.replacing(tmp_path / "slow.txt") as scratch:
        scratch.write_text("slow")
        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            list(pool.map(write, range(100)))
    assert sorted(path.stat().st_size for path in tmp_path.iterdir()) == [4] + [100] * 5


def test_a_replaced_file_keeps_its_permissions_and_may_have_the_longest_name(tmp_path):
    (path := tmp_path / ("n" * 255)).touch(0o600)
    mode = path.stat().st_mode
    files.write_bytes(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode) == (b"new", mode)


@pytest.mark.skipif(sys.platform == "win32", reason="only administrators can make links")
def test_a_link_stays_and_its_file_is_replaced(tmp_path):
    (link := tmp_path / "link").symlink_to(path := tmp_path / "a.txt")
    files.write_bytes(link, b"new")
    assert (link.is_symlink(), path.read_bytes()) == (True, b"new")


def test_a_write_waits_for_a_reader_to_close_the_file(tmp_path):
    (path := tmp_path / "a.txt").touch()
    with files.replacing(path) as scratch:
        scratch.write_bytes(b"new")
        threading.Timer(0.05, path.open("rb").close).start()
    assert path.read_bytes() == b"new"


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses")
def test_a_file_that_stays_open_is_kept_and_the_message_says_to_close_it(tmp_path):
    files.write_bytes(path := tmp_path / "a.txt", b"old")
    with path.open("rb"), pytest.raises(files.WriteError, match="another program has it open"):
        files.write_bytes(path, b"new")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


@pytest.mark.parametrize("name", ["NUL", "nul.bmp", "Nul .tar.gz", "nul/a", "12:30.gif", "a?.txt"])
def test_a_name_that_windows_forbids_is_refused_there(name, tmp_path, monkeypatch):
    monkeypatch.setattr(windows_paths, "IS_WINDOWS", True)
    with pytest.raises(files.WriteError, match=r"\(Windows (keeps|allows).*choose another name"):
        files.write_bytes(tmp_path / name, b"new")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", [r"C:\cone\null.bmp", r"\\?\C:\a", r"\\pc\aux\a", "a.con", "../é"])
def test_windows_allows_ordinary_names(path, monkeypatch):
    monkeypatch.setattr(windows_paths, "IS_WINDOWS", True)
    assert windows_paths.name_problem(path) is None


def test_windows_limit_on_a_path_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(windows_paths, "IS_WINDOWS", True)
    monkeypatch.setattr(os, "replace", failing(errno.ENOENT))  # Wine has no such limit.
    with pytest.raises(files.WriteError, match="limits a path to 260 characters"):
        files.write_bytes(tmp_path / ("n" * 200), b"new")


def failing(number):
    def fail(*args, **kwargs):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.mark.parametrize("call", ["fsync", "unlink", "rmdir", "listdir", "scandir"])
def test_a_write_survives_a_failing_side_job(call, tmp_path, monkeypatch):
    files.write_bytes(path := tmp_path / "a.txt", b"old")
    with monkeypatch.context() as patch:
        patch.setattr(os, call, failing(errno.EIO))
        files.write_bytes(path, b"new")
    assert path.read_bytes() == b"new"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_permissions_that_cannot_be_kept_cost_a_warning(tmp_path, monkeypatch):
    (path := tmp_path / "a.txt").touch(0o700)
    monkeypatch.setattr(os, "chmod", failing(errno.EPERM))
    with pytest.warns(UserWarning, match=r"a\.txt could not keep its permissions"):
        files.write_bytes(path, b"new")
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize("call", ["mkdir", "fsync", "replace"])
def test_a_full_disk_is_named_with_the_users_path_and_the_old_file_stays(
    call, tmp_path, monkeypatch
):
    files.write_bytes(path := tmp_path / "a.txt", b"old")
    with pytest.raises(files.WriteError) as caught, files.replacing(path) as scratch:  # noqa: PT012
        monkeypatch.setattr(os, call, failing(errno.ENOSPC))
        files.write_bytes(scratch, b"new")  # as a policy is saved to a checkpoint's scratch path
    message = str(caught.value)
    assert message.startswith(f"{path}: cannot be written (No space left on device); the disk")
    assert files.SCRATCH not in message
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_a_document_too_large_to_read_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="above the limit"):
        documents.write(tmp_path / "large.json", {"text": "x" * 100})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_text_reads_alike_in_every_encoding(encoding):
    assert files.decode("3 R\r\nx é".encode(encoding)) == "3 R\r\nx é"


def test_rates_get_wilsons_interval():
    assert estimate([True] * 200) == pytest.approx((1, 0.9812, 1), abs=1e-4)
    assert wilson(81, 263) == pytest.approx((0.3080, 0.2553, 0.3662), abs=1e-4)  # Newcombe (1998)


@pytest.mark.parametrize("count", [40, 1000])
def test_a_means_interval_is_about_two_standard_errors_on_each_side(count):
    mean, low, high = estimate([-1.0, 1.0] * (count // 2))
    assert mean == 0
    assert [-low, high] == pytest.approx([1.96 / count**0.5] * 2, rel=0.1)


@given(st.integers(0, 500), st.integers(0, 500))
def test_wilsons_interval_holds_the_rate_and_has_a_width(wins, losses):
    rate, low, high = wilson(wins, wins + losses + 1)
    assert 0 <= low <= rate < high <= 1


def test_a_mistake_in_json_has_its_line():
    with pytest.raises(ValueError, match=r"not JSON \(.*line [23]"):
        documents.parse('{\n"a": 1,\n}')
