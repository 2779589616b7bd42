"""A softmax of each row. With the argument `bug`, the store has no mask and the last program runs past the end."""

import sys

import numpy
import triton
import triton.language as tl

from device_arrays import to_device, to_host, zeros


@triton.jit
def softmax(out, x, width, BLOCK: tl.constexpr, MASKED: tl.constexpr):  # @def
    row = tl.program_id(0)  # @row
    columns = tl.arange(0, BLOCK)
    values = tl.load(x + row * width + columns, mask=columns < width, other=-float("inf"))
    top = tl.max(values, axis=0)  # @top
    weights = tl.exp(values - top)  # @weights
    shares = weights / tl.sum(weights, axis=0)  # @shares
    tl.store(out + row * width + columns, shares, mask=(columns < width) | (not MASKED))  # @store


numbers = (numpy.arange(800) % 100).astype("float32").reshape(8, 100)
out = zeros((8, 100))
softmax[(8,)](out, to_device(numbers), 100, BLOCK=256, MASKED=sys.argv[1:] != ["bug"])  # @launch

weights = numpy.exp(numbers - numbers.max(1, keepdims=True))
print("close", numpy.allclose(to_host(out), weights / weights.sum(1, keepdims=True)))
