import pytest
from kit import TESTS

import jb_env
from jb_env.util.importing import import_source


@pytest.fixture(autouse=True)
def _frog():
    jb_env.register("Frog-v0", game=import_source(str(TESTS / "frog.py")).Frog)
