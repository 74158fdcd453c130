"""Several measurements at once."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

from harness import BenchError, free_port

Job = TypeVar("Job")
Result = TypeVar("Result")

# A signal reaches only the main thread, so the others watch this.
_stopping = threading.Event()
_ports: set[int] = set()
_ports_lock = threading.Lock()


def unused_port() -> int:
    """Never the same one twice, since a port looks free until the server that was given it has started."""
    with _ports_lock:
        while (port := free_port()) in _ports:
            pass
        _ports.add(port)
        return port


def stop_if_asked() -> None:
    if _stopping.is_set():
        raise BenchError("stopped")


def in_parallel(work: Callable[[Job], Result], jobs: Sequence[Job], at_once: int) -> list[Result]:
    """The results in the order of the jobs. A failure or a signal ends the other jobs too."""
    with ThreadPoolExecutor(at_once) as pool:
        futures = [pool.submit(work, job) for job in jobs]
        try:
            for future in as_completed(futures):
                future.result()
        except BaseException:
            _stopping.set()
            pool.shutdown(cancel_futures=True)
            raise
        return [future.result() for future in futures]
