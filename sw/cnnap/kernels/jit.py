"""Compiles kernels with Numba, each for one configuration, and keeps them on disk."""

import inspect
import zlib
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from cnnap.kernels.cache import KernelCache
from cnnap.kernels.simd import Buffer, Value
from cnnap.kernels.sources import file_digest

Function = TypeVar("Function", bound=Callable[..., Any])
Element = TypeVar("Element", bound=np.generic)

_constants: dict[str, object] = {}


def constant(value: object) -> str:
    """Stands for a frozen object inside a kernel. A step that is passed it receives the object itself."""
    _constants[repr(value)] = value
    return repr(value)


def kernel(function: Function) -> Function:
    """Compiles a function that releases the GIL. It may close over strings and numbers."""
    return _compiled(function)


def float_kernel(function: Function) -> Function:
    """The same for finite floating-point numbers, whose sums may then be made in vectors. No device's result is one."""
    return _compiled(function, fastmath={"reassoc", "contract", "nsz", "nnan"})


def _compiled(function: Function, **options: object) -> Function:
    # Each variant needs a name of its own, or two that were compiled in different processes could share a symbol.
    variant = repr([cell.cell_contents for cell in function.__closure__ or ()])
    function.__qualname__ = f"{function.__name__}_{zlib.crc32(variant.encode()):08x}"
    file_digest(inspect.getfile(function))  # Now, while the file still holds the code that was imported.
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = KernelCache(cast(FunctionType, function))
    return cast(Function, dispatcher)


def step(body: Callable[..., Value | None]) -> Callable[..., int]:
    """Inlines ``body`` into the kernels that call it. Arrays reach it as Buffers and integers as Values."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def symbolic(kind: Any, raw: Any) -> object:
            if isinstance(kind, numba.types.StringLiteral):
                return _constants[kind.literal_value]
            if isinstance(kind, numba.types.Array):
                return Buffer(builder, context.make_array(kind)(context, builder, raw).data, kind.dtype.bitwidth)
            return Value(builder, context.cast(builder, raw, kind, numba.int64))

        result = body(*map(symbolic, signature.args, arguments))
        return result.resized(64).raw if result else context.get_constant(numba.int64, 0)

    def infer(_: Any, *kinds: Any) -> Any:
        if all(kind.layout == "C" for kind in kinds if isinstance(kind, numba.types.Array)):
            return numba.int64(*kinds), generate
        return None

    names = ["context", *inspect.signature(body).parameters]
    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    infer.__dict__["__signature__"] = inspect.Signature(parameters)
    infer.__name__ = body.__name__
    file_digest(inspect.getfile(body))
    inlined = intrinsic(prefer_literal=True)(infer)
    inlined.step_body = body
    return cast(Callable[..., int], inlined)


def aligned(array: NDArray[Element]) -> NDArray[Element]:
    """A copy that starts on a cache line, so that no vector load straddles two."""
    room = np.empty(array.nbytes + 64, np.uint8)
    start = -room.ctypes.data % 64
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def read_only(array: NDArray[Element]) -> NDArray[Element]:
    """Numba compiles once for arrays that can be written and again for those that cannot; this makes them one."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
