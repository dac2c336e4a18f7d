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

from cnnap import CnnapError, Model
from cnnap_cli.batch.searcher import Outcome, Searcher, Settings, Task

_job: tuple[Model, Settings]
"""Set in each worker."""


def search_in_workers(
    model: Model, settings: Settings, tasks: Iterator[Task], jobs: int, chunk: int
) -> Generator[Outcome, None, None]:
    """Sends out ``chunk`` pages at a time, and only a few chunks ahead, so that memory stays flat."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    pending: deque[tuple[Task, Future[list[Outcome]]]] = deque()
    with ProcessPoolExecutor(jobs, context, _start_worker, (model, settings)) as pool:
        try:
            sent = 0
            while True:
                # Chunks start small, so that a short job is shared too.
                while len(pending) < 4 * jobs and (batch := list(islice(tasks, min(1 + sent // (4 * jobs), chunk)))):
                    pending.append((batch[0], pool.submit(_search, batch)))
                    sent += len(batch)
                if not pending:
                    return
                yield from pending[0][1].result()
                pending.popleft()
        except BrokenProcessPool as error:
            where = f" at or after {pending[0][0].file}" if pending else ""
            raise CnnapError(f"a worker died{where}, perhaps for lack of memory; try fewer --jobs") from error
        finally:
            if pending:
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
    return list(_searcher().search(tasks))
