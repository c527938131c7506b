"""Golden rollouts: a digest of states, rewards, infos and observations for each id.

A released id's digests never change. `python tests/golden.py` adds those of a new id.
"""

import hashlib
import json

import numpy as np
from kit import FIXTURES, IDS, OBS_TYPES, arrays_in

import jb_env

GOLDEN = FIXTURES / "golden.json"


def digest(env_id, obs_type, steps=1500, count=4, **options):
    envs = jb_env.make_vec(env_id, count, obs_type=obs_type, **options)
    total, luck = hashlib.sha256(), 1
    result = envs.reset(seed=0)
    for step in range(steps):
        states = envs.unwrapped.state
        for array in arrays_in([result, [states[name] for name in sorted(states.dtype.names)]]):
            total.update(array.tobytes())
        if step % 5 == 0:  # Held actions get further than new ones at every step.
            luck = luck * 48271 % 2147483647
            actions = np.array(
                [(luck >> 3 * env) % envs.single_action_space.n for env in range(count)]
            )
        result = envs.step(actions)
    return total.hexdigest()[:16]


if __name__ == "__main__":
    known = json.loads(GOLDEN.read_text()) if GOLDEN.exists() else {}
    fresh = {i: {kind: digest(i, kind) for kind in OBS_TYPES} for i in IDS if i not in known}
    GOLDEN.write_text(json.dumps(known | fresh, indent=1) + "\n")
