"""A trained model, and finding its marks on pages."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cnnap.devices.flight import batches, in_flight
from cnnap.devices.golden.cpu import CpuDevice
from cnnap.devices.interface import Bank, Device, Vocabulary, using_device
from cnnap.errors import InputError, is_lack_of_memory
from cnnap.marks.mark import Mark
from cnnap.marks.recipe import Recipe
from cnnap.model.arguments import Sources, check_min_score, check_page, check_sizes, pages_of
from cnnap.model.file import read_model, write_model
from cnnap.pages import Dpi, Page, Source, read_pages
from cnnap.search.confidence import confidence_maps
from cnnap.search.detection import Detection
from cnnap.search.scope import Levels, Sizes
from cnnap.search.search import Search

_SHARING_LOADS = 8
"""Pages that are searched together if that saves loads of CMM 2..."""
_IN_STEP = 4
"""...and otherwise on a link, where they wait for their answers together."""


class Model:
    """Made by ``cnnap.train`` or ``cnnap.load``. It never changes, so threads may share it."""

    def __init__(self, vocabulary: Vocabulary, recipe: Recipe, marks: Sequence[Mark]) -> None:
        self.vocabulary = vocabulary
        self.config = vocabulary.config
        self.recipe = recipe
        self.marks = tuple(marks)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.vocabulary, self.recipe, self.marks)

    @cached_property
    def search(self) -> Search:
        return Search(self.vocabulary, self.recipe, self.marks)

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(mark.example.label for mark in self.marks if not mark.example.rejected))

    @property
    def rejects(self) -> list[str]:
        """The names of the examples that compete with the labels, and are never reported."""
        return list(dict.fromkeys(mark.example.label for mark in self.marks if mark.example.rejected))

    @property
    def banks(self) -> list[Bank]:
        """The loads of CMM 2 that a search goes through, with every mark wanted at every level."""
        levels = range(self.config.pyramid.levels)
        return self.search.catalogue.banks(Levels([levels] * len(self.marks)), levels)

    @property
    def fill(self) -> float:
        """The share of CMM 2's bits that are set."""
        return float(np.mean([np.bitwise_count(bank.rows).mean() for bank in self.banks])) / self.config.votes.planes

    def picture(self, label: str) -> Image.Image:
        """The label's first example, as training saw it."""
        for mark in self.marks:
            if mark.example.label == label and not mark.example.rejected:
                return Image.fromarray(~mark.example.ink)
        raise InputError(f"the model has no label {label!r}")

    def default_min_score(self, method: str = "cascade") -> float:
        return self.search.threshold(method)

    def find(
        self,
        source: Sources,
        *,
        device: Device | str | None = None,
        method: str = "cascade",
        min_score: float | None = None,
        sizes: Sizes | None = None,
        dpi: float | Dpi | None = None,
    ) -> list[Detection]:
        """Every instance of every label on the source's pages: page by page, best first."""
        found = self._find_each(pages_of(source, dpi), device, method, min_score, sizes)
        return [detection for detections in found for detection in detections]

    def find_pages(
        self,
        pages: Iterable[Page],
        *,
        device: Device | str | None = None,
        method: str = "cascade",
        min_score: float | None = None,
        sizes: Sizes | None = None,
    ) -> list[list[Detection]]:
        """The same, as a list for each page. A device loads each bank once for a list of pages.

        An iterator is taken a few pages at a time, so it may be of any length.
        """
        if not isinstance(pages, Iterable):
            pages = [pages]
        checked = map(check_page, pages)
        given = list(checked) if isinstance(pages, Sequence) else checked
        return list(self._find_each(given, device, method, min_score, sizes))

    def _find_each(
        self,
        pages: list[Page] | Iterator[Page],
        device: Device | str | None,
        method: str,
        min_score: float | None,
        sizes: Sizes | None,
    ) -> Iterator[list[Detection]]:
        check_min_score(min_score)
        sizes = check_sizes(sizes)
        with _using(device) as opened:
            together: Iterable[list[Page]] = batches(pages, self.batch_size(opened), lambda page: page.ink.size)
            if isinstance(pages, list) and self._shares_loads(opened):
                together = [pages]
            find = partial(self._find_batch, device=opened, method=method, min_score=min_score, sizes=sizes)
            for found in in_flight(find, together, opened.traits.in_flight, lambda some: sum(p.ink.size for p in some)):
                yield from found

    def batch_size(self, device: Device) -> int:
        """How many pages are best searched together on this device."""
        if self._shares_loads(device):
            return _SHARING_LOADS
        return _IN_STEP if device.traits.in_flight > 1 and not device.traits.on_host else 1

    def _shares_loads(self, device: Device) -> bool:
        return not device.traits.on_host and self.search.catalogue.loads > 1

    def _find_batch(self, pages: Sequence[Page], **options: Any) -> list[list[Detection]]:
        try:
            return self.search.find(pages, **options)
        except Exception as error:
            if not is_lack_of_memory(error):
                raise
            if len(pages) == 1:
                name = f"{pages[0].file or 'the image'}: page {pages[0].number}"
                raise MemoryError(f"{name}: there is not enough memory to search it") from error
        # Only now has the error let go of the search's arrays.
        return [found for page in pages for found in self._find_batch([page], **options)]

    def confidence_maps(self, source: Source, *, device: Device | str | None = None) -> dict[str, NDArray[np.uint16]]:
        """For each label, how confident the votes are of it all over the source's first page, from 0 to 256.

        A map covers the page, with one element for each cell of level 0's accumulator.
        """
        page = next(read_pages(source))
        with _using(device) as opened:
            return confidence_maps(self.vocabulary, self.search, page, opened)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_model(path, self.vocabulary, self.recipe, self.marks)


def _using(device: Device | str | None) -> AbstractContextManager[Device]:
    return using_device(CpuDevice() if device is None else device)


def load(path: str | os.PathLike[str]) -> Model:
    return Model(*read_model(path))
