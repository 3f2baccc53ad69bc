"""Work shared between threads."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = threading.local()


def map_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int
) -> Iterator[Result]:
    """Yield results in order, with at most `ahead` items queued for each thread.

    `Executor.map` queues everything at once. A short queue bounds memory, and soon ends on Ctrl-C. Only
    the main thread hears that, so a map within `work` ends when the one around it has.
    """
    ended, outer_ended = threading.Event(), getattr(_worker, "ended", threading.Event())
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "ended", ended))
    queued: deque[Future[Result]] = deque()
    try:
        for item in items:
            if outer_ended.is_set():
                raise CancelledError
            queued.append(pool.submit(work, item))
            if len(queued) > ahead * threads:
                yield queued.popleft().result()
        while queued:
            yield queued.popleft().result()
    finally:
        ended.set()
        pool.shutdown(cancel_futures=True)
