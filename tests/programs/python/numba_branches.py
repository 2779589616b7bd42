"""A line that follows an `if` with no `else`, whose branch only one thread takes."""
import warnings

import numpy
from numba import cuda

warnings.simplefilter("ignore")


@cuda.jit
def shift(values, chosen):
    i = cuda.grid(1)
    amount = 2.0
    if chosen > 0 and i == chosen:
        amount = -1000.0
    values[i] += amount  # @after


shift[1, 8](cuda.to_device(numpy.zeros(8)), 5)
