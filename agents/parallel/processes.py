"""Long jobs on this machine's cores, in processes that fail one at a time.

loky starts the processes. Unlike multiprocessing, it does not run the user's script again, so that
needs no main guard. Its pool is not used, as that ends all jobs when one process dies.
"""

import _thread
import contextlib
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing import resource_tracker
from multiprocessing.connection import wait
from typing import Any

from jb_agents.parallel.jobs import Failure, Receive, attempt
from jb_env.util.signals import defer_signals

# Each job keeps the threads that it would have alone, as their number changes a result. Idle ones
# must then sleep: spinning on cores that all are busy makes training many times slower.
_PATIENT_THREADS = {
    "OMP_WAIT_POLICY": "PASSIVE",
    "KMP_BLOCKTIME": "0",
    "OPENBLAS_THREAD_TIMEOUT": "4",
}
_POLL_SECONDS, _EXIT_SECONDS = 0.2, 5
_CAN_BLOCK = hasattr(signal, "pthread_sigmask")  # Windows cannot.
_MESSAGE, _FREE = range(2)  # A process that is free also says how its last job failed, if it did.


def run_in_processes(
    keys: Sequence[int], packed_job: Callable[[int], bytes], receive: Receive, may_reuse: bool
) -> None:
    """Do the job of each key, as many at a time as there are cores.

    With `may_reuse`, a process goes on to the next job, which saves it the imports.

    Ctrl-C is passed on to the jobs. Those that have sent a message get time to end by themselves,
    until a second Ctrl-C. If this process is killed, the jobs get a Ctrl-C too, and a few seconds.
    """
    import loky

    waiting, size = deque(keys), loky.cpu_count()
    workers: list[_Worker] = []
    try:
        while waiting or workers:
            while waiting and len(workers) < size:
                job = packed_job(waiting[0])
                with defer_signals():  # Or a process might start that nobody stops.
                    workers.append(_Worker(waiting.popleft(), job))
            ready = wait([each.connection for each in workers], _POLL_SECONDS)
            for worker in [each for each in workers if each.connection in ready]:
                kind, content = worker.read()
                if kind == _MESSAGE:
                    receive(worker.key, content)
                    continue
                if worker.send_job():
                    continue
                if content:
                    receive(worker.key, content)
                if waiting and may_reuse and not content:  # A failure may leave it in any state.
                    worker.key = waiting.popleft()
                    worker.job = packed_job(worker.key)
                    worker.send_job()
                else:
                    worker.close()
                    workers.remove(worker)
    finally:
        _stop(workers, receive)


class _Worker:
    def __init__(self, key: int, job: bytes) -> None:
        from loky.backend import get_context

        context = get_context("loky")
        self.key, self.has_reported = key, False
        self.job: bytes | None = job  # until the process is ready for it
        self.connection, far_end = context.Pipe()
        listening, self.lifeline = context.Pipe(duplex=False)
        variables = {k: v for k, v in _PATIENT_THREADS.items() if k not in os.environ}
        self.process = context.Process(target=_serve, args=(far_end, listening), env=variables)
        with far_end, listening, _ctrl_c_blocked(), _children_allowed():
            self.process.start()

    def read(self) -> tuple[int, Any]:
        try:
            kind, content = self.connection.recv()
        except (EOFError, OSError):
            self.job, self.has_reported = None, False
            self.process.join(_EXIT_SECONDS)
            status = self.process.exitcode
            cause = f"its process ended with the status {status}"
            return _FREE, Failure(cause + ", perhaps for lack of memory" * (status == -9))
        self.has_reported = kind == _MESSAGE
        return kind, content

    def send_job(self) -> bool:
        job, self.job = self.job, None
        if job is not None:
            with contextlib.suppress(OSError):  # If it has died, the next read says so.
                self.connection.send_bytes(job)
        return job is not None

    def close(self) -> None:
        self.connection.close()
        self.process.join(_EXIT_SECONDS)
        self.kill()

    def kill(self) -> None:
        if self.process.is_alive():
            with contextlib.suppress(OSError):
                os.kill(self.process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self.process.join()
        self.connection.close()
        self.lifeline.close()


def _stop(workers: list[_Worker], receive: Receive) -> None:
    try:
        for worker in workers:
            with contextlib.suppress(OSError):
                worker.lifeline.send(None)
        for worker in workers:
            while worker.has_reported:
                if worker.connection.poll(_POLL_SECONDS):
                    kind, content = worker.read()
                    has_obeyed = kind == _FREE and worker.process.exitcode == 0
                    if content and not has_obeyed:
                        receive(worker.key, content)
    finally:
        for worker in workers:
            worker.kill()


@contextlib.contextmanager
def _children_allowed() -> Iterator[None]:
    """A pool's worker may start none, lest they outlive it. The lifeline prevents that for ours."""
    process = multiprocessing.current_process()
    is_daemon, process.daemon = process.daemon, False
    try:
        yield
    finally:
        process.daemon = is_daemon


@contextlib.contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A new process inherits this, so Ctrl-C draws no traceback from it while it imports."""
    with contextlib.ExitStack() as stack:
        if _CAN_BLOCK:
            from loky.backend import resource_tracker as lokys_tracker

            for tracker in (resource_tracker, lokys_tracker):
                tracker.ensure_running()  # Its start would lift the block.
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _serve(connection: Any, lifeline: Any) -> None:
    def interrupt_once(*_: Any) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal and the lifeline both send one.
        raise KeyboardInterrupt

    def watch_lifeline() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv()
        _thread.interrupt_main()
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv()
        time.sleep(_EXIT_SECONDS)  # The parent is gone. A job that is in a kernel ignores Ctrl-C.
        os._exit(1)

    def send(message: Any) -> None:
        with contextlib.suppress(OSError):  # The lifeline ends the job, and lets it save.
            connection.send((_MESSAGE, message))

    with contextlib.suppress(KeyboardInterrupt, EOFError, OSError), connection:
        signal.signal(signal.SIGINT, interrupt_once)
        if _CAN_BLOCK:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        if ctrl_break := getattr(signal, "SIGBREAK", None):  # on Windows
            signal.signal(ctrl_break, signal.SIG_IGN)  # The lifeline passes it on.
        threading.Thread(target=watch_lifeline, daemon=True).start()
        failure = None
        while True:
            connection.send((_FREE, failure))
            failure = attempt(connection.recv_bytes(), send)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
