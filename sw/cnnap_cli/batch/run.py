"""One search of many files, with its account of what was read."""

import ctypes
import sys
import time
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing

from cnnap import Model
from cnnap.pages.folders import Listing
from cnnap_cli.batch.progress import Progress, open_progress
from cnnap_cli.batch.searcher import Outcome, Searcher, Settings
from cnnap_cli.console import count, note, note_strays, some

_CPU_CHUNK = 8
"""Pages a message: on the cpu device, one page is too little to be worth sending."""


def _keep_freed_memory() -> None:
    """glibc would hand each page's buffers back to the kernel, and fault them in again for the next."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        trim_threshold, mmap_threshold = -1, -3
        mallopt(trim_threshold, 512 << 20)
        mallopt(mmap_threshold, 32 << 20)


class Run:
    """Each file that fails gets one line, and the others are still done."""

    def __init__(self, model: Model, settings: Settings, listing: Listing, jobs: int) -> None:
        self._model, self._settings, self._listing, self._jobs = model, settings, listing, jobs
        self._assumed: dict[str, str] = {}
        self.progress = Progress()
        self.problems = list(listing.problems)
        self.pages = 0
        self.seconds = 0.0
        self.counters: Counter[str] = Counter()

    def outcomes(self) -> Generator[Outcome, None, None]:
        """The pages that could be read, in order. Close the generator to stop the workers."""
        for problem in self.problems:
            note(problem)
        _keep_freed_memory()
        with ExitStack() as stack:
            searcher = stack.enter_context(closing(Searcher(self._model, self._settings, self._note)))
            if self._jobs > 1 and (searcher.traits.exclusive or "waveform" in self._settings.simulation):
                note("--jobs has no effect with a board or a waveform")
                self._jobs = 1
            if searcher.traits.on_host:
                searcher.warm_up()
            self.progress = stack.enter_context(closing(open_progress(len(self._listing.files))))
            start = time.perf_counter()
            tasks = searcher.plan(self._listing.files)
            if self._jobs == 1:
                yield from self._account(stack.enter_context(closing(searcher.search(tasks))), start)
                self.counters.update(searcher.count())
            else:
                from cnnap_cli.batch.workers import search_in_workers

                chunk = _CPU_CHUNK if searcher.traits.on_host else searcher.batch
                outcomes = search_in_workers(self._model, self._settings, tasks, self._jobs, chunk)
                yield from self._account(stack.enter_context(closing(outcomes)), start)
        note_strays(self._listing.strays)
        if self._assumed:
            files = some(f"{dpi} dpi for {file}" for file, dpi in self._assumed.items())
            note(f"no usable resolution was stated, so assumed {files}; --dpi sets it")

    def _note(self, message: str) -> None:
        self.progress.note(message)

    def _account(self, outcomes: Iterable[Outcome], start: float) -> Generator[Outcome, None, None]:
        files = 0
        errors: list[str] = []
        for outcome in outcomes:
            file, number, pages = outcome.task
            self.counters.update(outcome.counters)
            if outcome.error:
                errors.append(outcome.error)
            else:
                self.pages += 1
                if outcome.assumed_dpi:
                    self._assumed.setdefault(file, "x".join(dict.fromkeys(f"{d:g}" for d in outcome.assumed_dpi)))
                yield outcome
            self.seconds = time.perf_counter() - start
            self.progress.advance(files + number / pages, self.pages)
            if number == pages:
                files += 1
                if errors:
                    others = f" (and {count(len(errors) - 1, 'later page')})" if len(errors) > 1 else ""
                    self.problems.append(errors[0] + others)
                    self.progress.note(self.problems[-1])
                    errors.clear()
