"""`python tests/compiled.py SITE` gives the package in SITE the kernels that the checkout has.

They are cached under a digest of their sources, so one that differs is compiled as usual.
"""

import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def copy_kernels(site):
    for folder, package in (("jb_env", "jb_env"), ("agents", "jb_agents")):
        for path in (ROOT / folder).rglob("*.nb[ic]"):
            copy = Path(site, package, path.relative_to(ROOT / folder))
            if copy.parents[1].is_dir():  # The folder of a deleted module may still have its cache.
                copy.parent.mkdir(exist_ok=True)
                shutil.copy(path, copy)


if __name__ == "__main__":
    copy_kernels(sys.argv[1])
