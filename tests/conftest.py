import os
import signal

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
