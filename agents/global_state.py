"""Giving the caller back the process-wide settings that a learner may change."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np

from jb_env.util.random_state import kept_random_state


@contextlib.contextmanager
def kept_global_state() -> Iterator[None]:
    """Put back the random generators and, if torch is imported, its threads and cuDNN's flags."""
    with kept_random_state(), contextlib.ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            cudnn = torch.backends.cudnn
            for flag in ("deterministic", "benchmark"):  # SB3 and RLlib set them when they seed.
                stack.callback(setattr, cudnn, flag, getattr(cudnn, flag))
        yield


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """With the global generators seeded, so that a user's code that draws from them repeats."""
    with kept_random_state():
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(seed)
        yield
