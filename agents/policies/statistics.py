"""Holding still the running statistics of normalizing wrappers while an agent is scored.

Otherwise scoring would change them, and an episode's result would depend on the episodes before it.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

# Each wrapper's attribute with statistics, and its switch: SB3's VecNormalize, and Gymnasium's two.
_SWITCHES = (
    ("ret_rms", "training"),
    ("obs_rms", "update_running_mean"),
    ("return_rms", "update_running_mean"),
)


def freeze_statistics(env: Any) -> list[tuple[Any, str]]:
    """Turn off each switch that is on, and return those."""
    own, turned = getattr(env, "__dict__", {}), []
    for statistics, switch in _SWITCHES:
        if statistics in own and getattr(env, switch, False):
            setattr(env, switch, False)
            turned.append((env, switch))
    for inner in [own.get("env"), own.get("venv"), *own.get("envs", ())]:
        turned += [] if inner is None else freeze_statistics(inner)
    return turned


@contextlib.contextmanager
def frozen_statistics(env: Any) -> Iterator[None]:
    turned = freeze_statistics(env)
    try:
        yield
    finally:
        for wrapper, switch in turned:
            setattr(wrapper, switch, True)
