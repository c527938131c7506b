"""The pool that envs and trainings share their work out with."""

import contextlib
import threading
import weakref

import numpy as np
import pytest

from jb_env.util.threads import ThreadPool


@pytest.mark.parametrize("count", [1, 2, 5])
def test_each_item_is_done_once_and_comes_back_in_order(count):
    done = []

    def job(item):
        done.append(item)
        return -item

    with contextlib.closing(ThreadPool(count)) as pool:
        for _ in range(50):
            assert pool.both(lambda: 7, lambda _: pool.map(job, range(4))) == (7, [0, -1, -2, -3])
    assert sorted(done) == sorted([0, 1, 2, 3] * 50)


def test_the_caller_helps_with_the_other_job_once_its_own_is_done():
    meeting = threading.Barrier(2, timeout=60)

    def job(_):
        meeting.wait()
        return threading.current_thread()

    with contextlib.closing(ThreadPool(2)) as pool:
        _, threads = pool.both(lambda: None, lambda _: pool.map(job, range(2)))
    assert threads[0] is not threads[1] is threading.current_thread()


@pytest.mark.parametrize("failing", [0, 1])
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_error_on_either_thread_comes_out_once_all_work_has_ended(failing, error):
    meeting, ended = threading.Barrier(2, timeout=60), []

    def job(item):
        meeting.wait()
        if item == failing:
            raise error
        threading.Event().wait(0.05)
        ended.append(item)

    with contextlib.closing(ThreadPool(2)) as pool:
        with pytest.raises(error):
            pool.both(lambda: None, lambda _: pool.map(job, range(2)))
        assert ended == [1 - failing]
        assert pool.map(abs, [-1, -2]) == [1, 2]


def test_results_are_not_kept_while_the_other_threads_are_busy():
    """An update would otherwise hold the activations of all its minibatches at once."""
    is_over = threading.Event()

    def there(_):
        results = list(map(weakref.ref, pool.map(lambda _: np.zeros(1), range(3))))
        kept = [each() for each in results]
        is_over.set()
        return kept

    with contextlib.closing(ThreadPool(2)) as pool:
        assert pool.both(lambda: is_over.wait(60), there) == (True, [None] * 3)
