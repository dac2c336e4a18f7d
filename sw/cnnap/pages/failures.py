"""Tells a damaged file from a lack of memory, a broken installation or a bug."""

import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from cnnap.errors import InputError, is_lack_of_memory

DAMAGED = "the file is truncated or damaged"

_DECODERS_ERRORS = (OSError, ValueError, RuntimeError, SyntaxError, EOFError, IndexError, struct.error, zlib.error)
_NO_CODEC = re.compile("decoder .* not available|codec not available|support is not configured|requires the")
"""Pillow, libtiff and tifffile have no exception of their own for a codec that their build lacks."""


@contextmanager
def decoding(*errors: type[Exception], cause: str = DAMAGED) -> Iterator[None]:
    """Goes round a decoder's call and none of our own work: what fails in here is blamed on the file."""
    expected = _DECODERS_ERRORS + errors
    try:
        yield
    except expected as error:
        if getattr(error, "errno", None):
            raise
        detail = " ".join(str(error).split())
        if isinstance(error, NotImplementedError) or _NO_CODEC.search(detail):
            raise InputError(f"the file's encoding is unsupported by the installed libraries ({detail})") from error
        raise InputError(f"{cause} ({detail})" if detail else cause) from error


@contextmanager
def naming(file: str, page: int | None = None, *, only_page: bool = True) -> Iterator[None]:
    """Puts a file's name to what stopped it from being read. A bug or a failed import passes through."""
    place = file if page is None else f"{file}: page {page}"
    name = file if only_page else place
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:
        if is_lack_of_memory(error):
            raise InputError(f"{place}: memory ran out while reading it") from error
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name}: {error.strerror}") from error
        raise
