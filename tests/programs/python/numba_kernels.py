"""Sums the rows of a matrix with Numba. With an argument, the kernel goes one row too far."""
import sys
import warnings

import numpy
from numba import cuda, float32

warnings.simplefilter("ignore")


@cuda.jit(device=True)
def weigh(value, weight):
    weighed = value * weight
    return weighed  # @weighed


@cuda.jit(cache=True)
def sum_rows(matrix, sums, last):
    row = cuda.grid(1)
    rows, columns = matrix.shape
    staged = cuda.shared.array(8, float32)
    is_inside = row <= last
    if is_inside:
        total = 0
        for column in range(columns):
            total += weigh(matrix[row % rows, column], -2)  # @add
        staged[row] = total
        sums[row] = total + 1 // (row - 1)  # @store


matrix = numpy.arange(12, dtype=numpy.float32).reshape(3, 4).T
sums = cuda.to_device(numpy.zeros(4))
sum_rows[1, 8](cuda.to_device(matrix), sums, 2 + len(sys.argv))
print(sums.copy_to_host().tolist(), "from the cache" if sum_rows.stats.cache_hits else "compiled")
