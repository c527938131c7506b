import os
import random
import secrets
import signal
import sys

import gymnasium
import numpy as np
import pytest
import rare_collections  # noqa: F401
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Tests run side by side.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each child process compiles every module.
os.environ["SDL_VIDEODRIVER"] = "dummy"
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it ignored.

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=1000)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _chance_is_the_same_in_every_run(request, monkeypatch):
    """Seed what a test leaves unseeded, such as action spaces, envs and the arcade's games."""
    rng = random.Random(request.node.nodeid)
    monkeypatch.setattr(np.random.bit_generator, "randbits", rng.getrandbits)
    monkeypatch.setattr(secrets, "randbits", rng.getrandbits)
    monkeypatch.setattr(secrets, "randbelow", rng.randrange)
    seed = rng.getrandbits(32)  # With 0, a test could not notice that our code called seed(0).
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@pytest.fixture(autouse=True)
def _ids_and_modules_of_a_test_are_its_own(monkeypatch):
    from jb_env.gamekit.registry import ENTRIES

    monkeypatch.setattr(sys, "path", list(sys.path))
    known, modules = set(gymnasium.registry), set(sys.modules)
    yield
    for env_id in gymnasium.registry.keys() - known:
        if ENTRIES.pop(env_id, None) or "jb_env" in str(gymnasium.registry[env_id].entry_point):
            del gymnasium.registry[env_id]
    for name in {"maze", "moon", "mine"} & sys.modules.keys() - modules:
        del sys.modules[name]


@pytest.fixture(autouse=True)
def _panels_are_tiny_and_kept_apart_from_the_users(monkeypatch, tmp_path_factory):
    from jb_agents.studies import learning

    monkeypatch.setenv("JB_ENV_PANELS", str(tmp_path_factory.getbasetemp() / "panels"))
    monkeypatch.setattr(learning, "PLAYERS", {"any": [(4000, {"net_arch": [8]})] * 2})
    monkeypatch.setattr(learning, "POOL", 4)
