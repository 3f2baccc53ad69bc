import threading
from itertools import count

from genmc.transport.threads import map_in_threads


def test_an_endless_map_ends_with_the_one_around_it():
    started, steps = threading.Event(), count()

    def work(endless):
        if not endless:
            return started.wait(timeout=60)
        return sum(1 for _ in map_in_threads(lambda _: started.set(), steps, threads=1, ahead=1))

    outer = map_in_threads(work, [False, True], threads=2, ahead=1)
    assert next(outer)
    outer.close()
    assert next(steps) > 0
