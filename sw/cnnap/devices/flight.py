"""Keeps several pieces of work in flight, so that the host and a board are busy at once.

The threads take turns, and each keeps its turn until it must wait for a device. Left to Python's own lock, they would
change places at every call of a kernel or of NumPy, hundreds of times a page, which costs more than it gains.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from threading import Lock, local
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

MOST_PIXELS = 160_000_000
"""Of the pages in flight."""
_BATCH_PIXELS = MOST_PIXELS // 2


class _Own(local):
    turn: "Lock | None" = None


_own = _Own()


class waiting:
    """Lets another thread of this flight work meanwhile. Any wait for one of them, or for a device, belongs in it."""

    def __enter__(self) -> None:
        self._turn, _own.turn = _own.turn, None
        if self._turn:
            self._turn.release()

    def __exit__(self, *_: object) -> None:
        if self._turn:
            self._turn.acquire()
        _own.turn = self._turn


def wait_for(future: Future[_Result]) -> _Result:
    if future.done():
        return future.result()
    with waiting():
        return future.result()


def batches(items: Iterable[_Item], size: int, pixels: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    """Lists of that many items, or of fewer where they are large."""
    batch: list[_Item] = []
    for item in items:
        batch.append(item)
        del item  # Or it would outlive its batch, while the next is read.
        if len(batch) == size or sum(map(pixels, batch)) > _BATCH_PIXELS:
            yield batch
            batch = []
    if batch:
        yield batch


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
    pool, turn = ThreadPoolExecutor(threads), Lock()

    def work_in_turn(item: _Item) -> _Result:
        with turn:
            _own.turn = turn
            return work(item)

    try:
        for item in items:
            flying.append((pool.submit(work_in_turn, item), pixels(item)))
            # The spare items keep the threads busy while a slow one holds up the results.
            while flying and (
                len(flying) >= 2 * threads or flying[0][0].done() or sum(size for _, size in flying) > MOST_PIXELS
            ):
                yield wait_for(flying.popleft()[0])
        while flying:
            yield wait_for(flying.popleft()[0])
    finally:
        # Whatever still waits for a device ends when that is closed.
        pool.shutdown(wait=False, cancel_futures=True)
