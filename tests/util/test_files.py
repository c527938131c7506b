import concurrent.futures
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import environment

from jb_env.util import documents, files
from jb_env.util.stats import estimate, wilson


def test_the_next_write_clears_what_a_killed_one_left(tmp_path):
    code = (
        "import os, sys; from jb_env.util.files import replacing\n"
        "with replacing(sys.argv[1]) as path: path.write_text('half'); os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.txt"], env=environment())
    assert [path.name for path in tmp_path.iterdir()] == [files.SCRATCH]
    files.write_bytes(tmp_path / "b.txt", b"whole")
    assert [path.name for path in tmp_path.iterdir()] == ["b.txt"]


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
    files.write_bytes(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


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


@given(st.integers(0, 500), st.integers(0, 500))
def test_wilsons_interval_holds_the_rate_and_has_a_width(wins, losses):
    rate, low, high = wilson(wins, wins + losses + 1)
    assert 0 <= low <= rate < high <= 1
