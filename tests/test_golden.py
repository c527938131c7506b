import json

from golden import GOLDEN, digest
from kit import KINDS, every_id, every_obs_type, run_python


@every_id
@every_obs_type
def test_dynamics_rewards_and_observations_are_those_of_this_version(env_id, obs_type):
    assert digest(env_id, obs_type) == json.loads(GOLDEN.read_text())[env_id][obs_type]


def test_kernels_give_the_same_results_uncompiled():
    cases = [(env_id, "grid", 300, 1) for env_id in KINDS]
    cases += [(env_id, "pixels", 6, 1) for env_id in KINDS]
    code = f"import golden; print(*(golden.digest(*case) for case in {cases}))"
    assert run_python(code, NUMBA_DISABLE_JIT=1).split() == [digest(*case) for case in cases]
