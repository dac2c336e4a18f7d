"""Reads and searches pages, in the command's own process or in a worker."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import cv2

from cnnap import Detection, InputError, Model, open_devices
from cnnap.devices.flight import batches, in_flight
from cnnap.errors import is_lack_of_memory
from cnnap.pages import Page, PageFile
from cnnap.pages.resolution import Resolution
from cnnap_cli import console
from cnnap_cli.options import chosen_devices

if TYPE_CHECKING:
    from cnnap_cli.report.pictures import PagePictures


@dataclass(frozen=True)
class Settings:
    devices: tuple[str, ...]
    method: str
    min_score: float | None
    sizes: tuple[float, float] | None
    dpi: Resolution | None
    simulation: Mapping[str, Any] = field(default_factory=dict)
    """Options of the device sim."""
    pictures: bool = False

    @classmethod
    def from_arguments(
        cls, arguments: Namespace, *, simulation: Mapping[str, Any] | None = None, pictures: bool = False
    ) -> Self:
        search = chosen_devices(arguments), arguments.method, arguments.min_score, arguments.sizes, arguments.dpi
        return cls(*search, simulation or {}, pictures)


class Task(NamedTuple):
    """Page ``number`` of the ``pages`` in a file."""

    file: str
    number: int
    pages: int

    @property
    def name(self) -> str:
        return self.file if self.pages == 1 else f"{self.file}: page {self.number}"


@dataclass
class Outcome:
    task: Task
    error: str | None = None
    detections: list[Detection] = field(default_factory=list)
    assumed_dpi: Resolution | None = None
    pictures: "PagePictures | None" = None
    counters: Counter[str] = field(default_factory=Counter)
    """What a worker's device counted since it last said."""


_Batch = list[tuple[Outcome, Page | None]]


class Searcher:
    """A model on an open device."""

    def __init__(self, model: Model, settings: Settings, note: Callable[[str], None] = console.note) -> None:
        self._model, self._settings = model, settings
        self._open = lru_cache(1)(lambda file: PageFile(file, settings.dpi))
        self._device = open_devices(settings.devices, note=note, **settings.simulation)
        self.traits = self._device.traits
        try:
            self.batch = model.batch_size(self._device)
            self._device.prepare(model.config)
            self._counted = Counter(self._device.counters())
        except BaseException:
            self.close()
            raise

    def warm_up(self) -> None:
        """Loads the compiled kernels, so that forked workers inherit them."""
        self._model.find(self._model.picture(self._model.labels[0]), device=self._device)

    def plan(self, files: Iterable[str]) -> Iterator[Task]:
        for file in files:
            try:
                pages = len(self._open(file))
            except (InputError, MemoryError):
                pages = 1  # It fails again in its turn, and is reported then.
            yield from (Task(file, number, pages) for number in range(1, pages + 1))

    def search(self, tasks: Iterable[Task]) -> Generator[Outcome, None, None]:
        """An outcome for each task, in order. Pages are read on this thread, as PDFium must stay on one."""
        pages = batches(map(self._read, tasks), self.batch, lambda one: _pixels([one]))
        for outcomes in in_flight(self._find, pages, self.traits.in_flight, _pixels):
            yield from outcomes

    def count(self) -> Counter[str]:
        """What the device has counted since the last call. Asking stops the flow of pages, so do it seldom."""
        before, self._counted = self._counted, Counter(self._device.counters())
        return Counter({name: total - before[name] for name, total in self._counted.items()})

    def close(self) -> None:
        self._open.cache_clear()
        self._device.close()

    def _read(self, task: Task) -> tuple[Outcome, Page | None]:
        try:
            page = self._open(task.file).read(task.number)
        except InputError as error:
            return Outcome(task, str(error)), None
        except (MemoryError, cv2.error) as error:
            if not is_lack_of_memory(error):
                raise
            return Outcome(task, f"{task.name}: there is not enough memory to read it"), None
        return Outcome(task, assumed_dpi=page.dpi if page.dpi_assumed else None), page

    def _find(self, batch: _Batch) -> list[Outcome]:
        """If the batch fails, its pages are tried one by one, to find which is at fault."""
        readable = [(outcome, page) for outcome, page in batch if page]
        if readable and (cause := self._attempt(readable)):
            if len(batch) > 1:
                return [outcome for item in batch for outcome in self._find([item])]
            task = batch[0][0].task
            return [Outcome(task, f"{task.name}: {cause.removeprefix(f'{task.file}: ')}")]
        return [outcome for outcome, _ in batch]

    def _attempt(self, batch: list[tuple[Outcome, Page]]) -> str | None:
        """Why it failed, if it did. The exception itself would keep the search's arrays alive."""
        try:
            self._fill_in(batch)
        except InputError as error:
            return str(error)
        except (MemoryError, cv2.error) as error:
            if not is_lack_of_memory(error):
                raise
            return "there is not enough memory to search it"
        return None

    def _fill_in(self, batch: list[tuple[Outcome, Page]]) -> None:
        settings = self._settings
        results = self._model.find_pages(
            [page for _, page in batch],
            device=self._device,
            method=settings.method,
            min_score=settings.min_score,
            sizes=settings.sizes,
        )
        for (outcome, page), detections in zip(batch, results, strict=True):
            outcome.detections = detections
            if settings.pictures:
                from cnnap_cli.report.pictures import picture_page

                outcome.pictures = picture_page(page, detections)


def _pixels(batch: _Batch) -> int:
    return sum(page.ink.size for _, page in batch if page)
