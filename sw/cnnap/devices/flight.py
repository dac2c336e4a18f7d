"""Keeps several pieces of work in flight, so that the host and a board are busy at once."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

MOST_PIXELS = 160_000_000
"""Of the pages in flight."""


def in_flight(
    work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int, pixels: Callable[[_Item], int] = lambda _: 0
) -> Generator[_Result, None, None]:
    """``map`` on threads. It takes the items on the caller's thread, and only a few ahead, to keep memory flat."""
    items = iter(items)
    first = list(islice(items, 2 if threads > 1 else 0))
    if len(first) < 2:
        yield from map(work, chain(first, items))
        return
    items = chain(iter(first), items)
    del first
    flying: deque[tuple[Future[_Result], int]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            flying.append((pool.submit(work, item), pixels(item)))
            # The spare items keep the threads busy while a slow one holds up the results.
            while flying and (
                len(flying) >= 3 * threads or flying[0][0].done() or sum(size for _, size in flying) > MOST_PIXELS
            ):
                yield flying.popleft()[0].result()
        while flying:
            yield flying.popleft()[0].result()
    finally:
        # Whatever still waits for a device ends when that is closed.
        pool.shutdown(wait=False, cancel_futures=True)
