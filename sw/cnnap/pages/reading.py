"""Hands each source to the library that reads it, and words its failures."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from cnnap.errors import InputError
from cnnap.pages.images import ImageFile, from_array, from_image
from cnnap.pages.page import Dpi, Page, Raster, both_axes
from cnnap.pages.tiff import TiffFile

Source = str | os.PathLike[str] | Image.Image | NDArray[Any] | Page


class _Reader(Protocol):
    count: int

    def read(self, index: int) -> Raster: ...

    def close(self) -> None: ...


class PageFile:
    """An open file, whose pages can be read in any order. One bad page does not spoil the others."""

    def __init__(self, path: str | os.PathLike[str], dpi: Dpi | None = None) -> None:
        self.file = os.fspath(path)
        self._dpi = None if dpi is None else both_axes(dpi)
        with _blaming(self.file):
            self._reader = self._open()
            if not self._reader.count:
                raise InputError("the file has no pages")

    def __len__(self) -> int:
        return self._reader.count

    def read(self, number: int) -> Page:
        """Decodes a page, counting from 1."""
        if not 1 <= number <= len(self):
            raise InputError(f"{self.file}: there is no page {number}")
        with _blaming(self.file if len(self) == 1 else f"{self.file}: page {number}"):
            return self._reader.read(number - 1).to_page(self._dpi, self.file, number)

    def close(self) -> None:
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> _Reader:
        status = Path(self.file).stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("this is a folder, not a file" if stat.S_ISDIR(status.st_mode) else "not a regular file")
        if not status.st_size:
            raise InputError("the file is empty")
        # Each library knows its own files, whatever a fax server has named them.
        with suppress(SyntaxError):
            return TiffFile(self.file)
        with suppress(UnidentifiedImageError):
            return ImageFile(self.file)
        from cnnap.pages.pdf import PdfFile

        with suppress(SyntaxError):
            return PdfFile(self.file, self._dpi)
        raise InputError("the file is truncated, damaged, or not an image or PDF")


def read_pages(source: Source, dpi: Dpi | None = None) -> Iterator[Page]:
    """Decodes pages one at a time. ``dpi`` overrides the resolution that the source states.

    An array is read as a viewer would show it: dark is ink, and so False is ink. Raises InputError.
    """
    if isinstance(source, Page):
        yield source if dpi is None else replace(source, dpi=both_axes(dpi), dpi_assumed=False)
    elif isinstance(source, np.ndarray):
        yield from_array(source).to_page(dpi)
    elif isinstance(source, Image.Image):
        with _blaming(getattr(source, "filename", "") or "image"):
            page = from_image(source).to_page(dpi)
        yield page
    elif isinstance(source, str | os.PathLike):
        with PageFile(source, dpi) as file:
            for number in range(1, len(file) + 1):
                yield file.read(number)
    else:
        raise TypeError(f"a page is a path, a Pillow image, a NumPy array or a Page, not {type(source).__name__}")


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except MemoryError as error:
        raise InputError(f"{name}: there is not enough memory to read it") from error
    except Exception as error:  # Given damaged data, decoders raise nearly anything.
        cause = getattr(error, "strerror", None) or f"the file is truncated or damaged ({' '.join(str(error).split())})"
        raise InputError(f"{name}: {cause}") from error
