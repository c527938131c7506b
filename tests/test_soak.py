import pytest
from kit import KINDS, TESTS, run_python


@pytest.mark.slow
def test_random_play_and_strained_snapshots_stay_in_bounds():
    code = f"""
        import runpy, sys
        sys.argv[1:] = ["16000"]
        runpy.run_path({str(TESTS / "soak.py")!r}, run_name="__main__")
    """
    # Nearly all of its time goes to compiling.
    assert run_python(code, NUMBA_BOUNDSCHECK=1, NUMBA_OPT=0).split() == KINDS
