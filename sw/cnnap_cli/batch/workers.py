"""Spreads pages over processes, and keeps their outcomes in order."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from itertools import islice

from cnnap import Model
from cnnap_cli.batch.searcher import Outcome, Searcher, Settings, Task

_job: tuple[Model, Settings]
"""Set in each worker."""


def search_in_workers(
    model: Model, settings: Settings, tasks: Iterator[Task], jobs: int, chunk: int
) -> Generator[Outcome, None, None]:
    """An outcome for each task, even if a worker dies, as one does when the system runs out of memory.

    A death ends the whole pool, and does not say whose page was at fault. So the pages that were under way are
    searched again with nothing beside them, and only a page that kills its worker then is given up.
    """
    while unfinished := (yield from _share(model, settings, tasks, jobs, chunk, ahead=4 * jobs)):
        suspects = iter(unfinished)
        while fatal := (yield from _share(model, settings, suspects, jobs=1, chunk=1, ahead=1)):
            [task] = fatal
            yield Outcome(task, f"{task.name}: the process that searched it died, perhaps for lack of memory")


def _share(
    model: Model, settings: Settings, tasks: Iterator[Task], jobs: int, chunk: int, ahead: int
) -> Generator[Outcome, None, list[Task]]:
    """Sends out ``chunk`` pages at a time, and only a few chunks ``ahead``, so that memory stays flat.

    Returns the tasks that were taken but not finished when a worker died.
    """
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    batches: deque[list[Task]] = deque()
    futures: deque[Future[list[Outcome]]] = deque()
    with ProcessPoolExecutor(jobs, context, _start_worker, (model, settings)) as pool:
        try:
            sent = 0
            while True:
                # Chunks start small, so that a short job is shared too.
                while len(batches) < ahead and (batch := list(islice(tasks, min(1 + sent // ahead, chunk)))):
                    batches.append(batch)
                    futures.append(pool.submit(_search, batch))
                    sent += len(batch)
                if not batches:
                    return []
                yield from futures.popleft().result()
                batches.popleft()
        except BrokenProcessPool:
            return [task for batch in batches for task in batch]
        finally:
            if batches:
                for worker in set(multiprocessing.active_children()) - others:
                    worker.kill()


def _start_worker(model: Model, settings: Settings) -> None:
    global _job
    _job = model, settings
    gc.freeze()  # A collection would touch, and so copy, all the memory shared with the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and ends its workers.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _searcher() -> Searcher:
    """Opened by the first task, so that a device's error reaches the parent as that task's."""
    return Searcher(*_job)


def _search(tasks: list[Task]) -> list[Outcome]:
    outcomes = list(_searcher().search(tasks))
    outcomes[-1].counters = _searcher().count()
    return outcomes
