"""Importing this makes Python collect garbage rarely, and not at all as it exits.

Numba makes so many objects that collecting them takes over a third of a short process's time.
.ci/run makes this its Pythons' sitecustomize, so that it also holds for every child process.
"""

import atexit
import gc

gc.set_threshold(50_000, 20)
atexit.register(gc.freeze)
