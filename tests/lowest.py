"""Print the lowest versions that pyproject.toml allows, for `make test-lowest` to install."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = [project["optional-dependencies"][name] for name in ("play", "train", "video", "datasets")]
wanted = [each for group in (project["dependencies"], *extras) for each in group]
# Make's TORCH chooses the build of torch, which would otherwise be a download of several GB.
print(*(each.replace(">=", "==") for each in wanted if not each.startswith("torch")))
