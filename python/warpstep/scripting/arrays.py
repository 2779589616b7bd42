"""Reads an array as NumPy's, by way of `dump npy`. A file carries the exact bytes, and is quicker than JSON."""

from __future__ import annotations

import math
import operator
import os
import tempfile
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from warpstep.errors import Error, UnwrittenWarning

if TYPE_CHECKING:
    from numpy.typing import NDArray

UNWRITTEN_REMARK = "The program has not written"
NEEDS_SHAPE = "Give the number of rows and of columns"


def sizes_of(shape: int | Sequence[int]) -> tuple[int, ...]:
    sizes = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
    if not sizes or min(sizes) < 1:
        raise ValueError(f"A shape needs one or more sizes, each at least 1, and not {shape!r}.")
    return sizes


def read_array(run_command: Callable[[str], str], expression: str, shape: int | Sequence[int] | None) -> NDArray[Any]:
    try:
        import numpy
    except ImportError:
        raise Error("Arrays need NumPy. `pip install numpy` installs it.") from None

    sizes = () if shape is None else sizes_of(shape)
    count = math.prod(sizes) if sizes else ""
    with tempfile.TemporaryDirectory(prefix="warpstep-") as folder:
        path = os.path.join(folder, "array.npy")
        try:
            reply = run_command(f'dump npy "{path}" {expression} {count}'.rstrip())
        except Error as error:
            if str(error).startswith(NEEDS_SHAPE):
                raise Error(f"The length of {expression} is not known. Give a count or a shape, as in "
                            f"array({expression!r}, (16, 16)).") from None
            raise
        array: NDArray[Any] = numpy.load(path)

    if UNWRITTEN_REMARK in reply:
        warnings.warn(f"{expression}: {reply[reply.index(UNWRITTEN_REMARK):]}", UnwrittenWarning, stacklevel=3)

    # The parts of an element such as a float4 keep their own axis.
    return array.reshape(sizes + array.shape[1:]) if sizes else array
