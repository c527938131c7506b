"""Starting or joining Ray. A local Ray stays on loopback and tells nobody anything."""

import asyncio
import contextlib
import os
import queue
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar
from unittest import mock

from jb_agents.parallel.jobs import Failure, Receive, attempt
from jb_env.util.errors import UserError, require
from jb_env.util.signals import defer_signals

_QUIET = {"RAY_USAGE_STATS_ENABLED": "0"}
# Despite its name, this is the switch that keeps a node on loopback on every system.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_RETRIES = 5
_POLL_SECONDS, _SWITCH_SECONDS = 0.2, 30
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@contextlib.contextmanager
def loopback_only() -> Iterator[None]:
    """Ray nodes that start within this bind to loopback and contact no other host."""
    with mock.patch.dict(os.environ, _QUIET | _LOOPBACK):
        private = require("ray", "ray")._private

        # With usage statistics and the dashboard both off, Ray still starts the dashboard's
        # process, which then probes the clouds' metadata addresses. It has no switch for that.
        def skip(node: Any, **_: Any) -> None:
            node._webui_url = None

        with (
            mock.patch.object(private.ray_constants, "ENABLE_RAY_CLUSTER", False),
            mock.patch.object(private.node.Node, "start_api_server", skip),
        ):
            yield


@contextlib.contextmanager
def connected(where: bool | str) -> Iterator[Any]:
    """Ray, on the cluster at an address or else local. One that already runs is left running."""
    address = where if isinstance(where, str) else "local"
    is_local = address.startswith(("local", "127."))
    with loopback_only() if is_local else mock.patch.dict(os.environ, _QUIET):
        ray = require("ray", "ray")
        if ray.is_initialized():
            yield ray
            return
        try:
            ray.init(address, include_dashboard=False, logging_level="error", log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise UserError(f"Ray does not answer at {address}: {error}") from None
        try:
            yield ray
        finally:
            ray.shutdown()


def map_tasks(
    job: Callable[[_Item], _Result], items: Sequence[_Item], where: bool | str
) -> Iterator[_Result]:
    """`job` of each item, in order. A task whose worker dies runs again elsewhere."""
    with connected(where) as ray:
        task, shared = ray.remote(max_retries=_RETRIES)(_call), ray.put(job)
        for pending in [task.remote(shared, item) for item in items]:
            yield ray.get(pending)


def _call(job: Callable[[_Item], _Result], item: _Item) -> _Result:
    return job(item)


def run_on_ray(
    keys: Sequence[int], packed_job: Callable[[int], bytes], receive: Receive, where: bool | str
) -> None:
    """Do the job of each key as a Ray task.

    If a worker dies, `packed_job` is asked again, so the new job can go on from the last message.
    Ctrl-C is passed on to the jobs, as `run_in_processes` does it.
    """
    deaths: Counter[int] = Counter()
    reporting: set[Any] = set()
    with connected(where) as ray:
        # Ray's own cancelling would drop what a task sends on its way out.
        switch = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(_Switch).remote()
        task, stop = ray.remote(max_retries=0)(_messages_of), [switch.wait.remote()]
        running = {task.remote(packed_job(key), stop): key for key in keys}

        def read(stream: Any, retries: int) -> None:
            key = running[stream]
            try:
                message = ray.get(next(stream))
            except StopIteration:
                del running[stream]
                return
            except ray.exceptions.RayError as error:
                del running[stream]
                deaths[key] += 1
                if deaths[key] <= retries and not isinstance(error, ray.exceptions.RayTaskError):
                    running[task.remote(packed_job(key), stop)] = key
                    return
                message = Failure(f"Ray lost it ({type(error).__name__})", str(error))
            reporting.add(stream)
            receive(key, message)

        def follow(retries: int) -> None:
            while running:
                for stream in ray.wait(list(running), timeout=_POLL_SECONDS)[0]:
                    with defer_signals():  # A save must not be lost on its way to the disk.
                        read(stream, retries)

        try:
            follow(_RETRIES)
        except (KeyboardInterrupt, SystemExit):  # Ray turns SIGTERM into the latter.
            switch.set.remote()
            for stream in running.keys() - reporting:
                ray.cancel(stream)
                del running[stream]
            follow(0)
            raise
        finally:
            for stream in running:
                ray.cancel(stream)
            # A call that is still open when Ray shuts down would end this process.
            ray.wait([switch.set.remote(), *stop], num_returns=2, timeout=_SWITCH_SECONDS)
            ray.kill(switch)


class _Switch:
    def __init__(self) -> None:
        self._event = asyncio.Event()

    async def set(self) -> None:
        self._event.set()

    async def wait(self) -> None:
        await self._event.wait()


def _messages_of(job: bytes, stop: list[Any]) -> Iterator[Any]:
    """What a job sends while it runs in a thread, and at last its failure if it has one."""
    ray = require("ray", "ray")
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
    is_due, has_stopped = threading.Event(), threading.Event()

    def send(message: Any) -> None:
        messages.put(message)
        if is_due.is_set() and not has_stopped.is_set():
            has_stopped.set()
            raise KeyboardInterrupt

    def work() -> None:
        with contextlib.suppress(KeyboardInterrupt):
            if failure := attempt(job, send):
                messages.put(failure)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        while thread.is_alive() or not messages.empty():
            if ray.wait(stop, timeout=0)[0]:
                is_due.set()
            with contextlib.suppress(queue.Empty):
                yield messages.get(timeout=_POLL_SECONDS)
    finally:
        is_due.set()
