"""A Numba kernel writes one row past its array."""
import numpy
from numba import cuda


@cuda.jit
def number_rows(out):
    out[cuda.threadIdx.x, 0] = cuda.threadIdx.x


out = cuda.device_array((5, 3), numpy.int16)  # @allocate
number_rows[1, 6](out)
