"""Hands each source to the library that reads it."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cnnap.errors import InputError
from cnnap.pages.failures import DAMAGED, naming
from cnnap.pages.images import ImageFile, from_array, from_image
from cnnap.pages.page import Dpi, Page, Raster, both_axes
from cnnap.pages.tiff import TiffFile

Source = str | os.PathLike[str] | Image.Image | NDArray[Any] | Page

_OUR_FORMATS = re.compile(rb"%PDF|\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|....ftypavi|....jP  |P[1-6]\s", re.DOTALL)
"""Only words the error: a library disowns a file whose header is damaged just as it does a stranger."""
_UNSUPPORTED = "unsupported format: not an image or PDF of a kind that cnnap reads"


class _Reader(Protocol):
    count: int

    def read(self, index: int) -> Raster: ...

    def close(self) -> None: ...


class PageFile:
    """An open file, whose pages can be read in any order. One bad page does not spoil the others."""

    def __init__(self, path: str | os.PathLike[str], dpi: Dpi | None = None) -> None:
        self.file = os.fspath(path)
        self._dpi = None if dpi is None else both_axes(dpi)
        with naming(self.file):
            self._reader = self._open()
            if not self._reader.count:
                raise InputError("the file has no pages")

    def __len__(self) -> int:
        return self._reader.count

    def read(self, number: int) -> Page:
        """Decodes a page, counting from 1."""
        if not 1 <= number <= len(self):
            raise InputError(f"{self.file}: there is no page {number}")
        with naming(self.file, number, only_page=len(self) == 1):
            return self._reader.read(number - 1).to_page(self._dpi, self.file, number)

    def close(self) -> None:
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> _Reader:
        status = os.stat(self.file)  # noqa: PTH116  (to make a Path costs a fax page 2% of its time)
        if not stat.S_ISREG(status.st_mode):
            raise InputError("this is a folder, not a file" if stat.S_ISDIR(status.st_mode) else "not a regular file")
        if not status.st_size:
            raise InputError("the file is empty")
        # Each library knows its own files, whatever a fax server has named them.
        with suppress(SyntaxError):
            return TiffFile(self.file)
        with suppress(SyntaxError):
            return ImageFile(self.file)
        from cnnap.pages.pdf import PdfFile

        with suppress(SyntaxError):
            return PdfFile(self.file, self._dpi)
        with Path(self.file).open("rb") as file:
            raise InputError(DAMAGED if _OUR_FORMATS.match(file.read(16)) else _UNSUPPORTED)


def read_pages(source: Source, dpi: Dpi | None = None) -> Iterator[Page]:
    """Decodes pages one at a time. ``dpi`` overrides the resolution that the source states.

    An array is read as a viewer would show it: dark is ink, and so False is ink. Raises InputError.
    """
    if isinstance(source, Page):
        yield source if dpi is None else source.with_dpi(dpi)
    elif isinstance(source, np.ndarray):
        yield from_array(source).to_page(dpi)
    elif isinstance(source, Image.Image):
        with naming(getattr(source, "filename", "") or "image"):
            page = from_image(source).to_page(dpi)
        yield page
    elif isinstance(source, str | os.PathLike):
        with PageFile(source, dpi) as file:
            for number in range(1, len(file) + 1):
                yield file.read(number)
    else:
        raise TypeError(f"a page is a path, a Pillow image, a NumPy array or a Page, not {type(source).__name__}")
