"""The source stays small enough to find one's way in."""

import tomllib
from collections import Counter

from kit import ROOT


def test_no_folder_has_more_than_16_modules():
    modules = [path for name in ("jb_env", "agents") for path in (ROOT / name).rglob("*.py")]
    folder, count = Counter(path.parent for path in modules).most_common(1)[0]
    assert count <= 16, folder


def test_the_import_linter_overlooks_nothing():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    assert [key for each in contracts["contracts"] for key in each if "ignore" in key] == []
