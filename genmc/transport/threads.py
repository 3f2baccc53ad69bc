"""Work shared between threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int
) -> Iterator[Result]:
    """Yield results in order, with at most `ahead` items queued for each thread.

    `Executor.map` queues everything at once. A short queue bounds memory, and soon ends on Ctrl-C.
    """
    pool = ThreadPoolExecutor(threads)
    queued: deque[Future[Result]] = deque()
    try:
        for item in items:
            queued.append(pool.submit(work, item))
            if len(queued) > ahead * threads:
                yield queued.popleft().result()
        while queued:
            yield queued.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
