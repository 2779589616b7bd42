"""Two kernels that are launched in turn. One of them calls a helper."""

import numpy
import triton
import triton.language as tl

from device_arrays import to_device, to_host, zeros


@triton.jit
def affine(values, factor):
    scaled = values * factor
    return scaled + 1  # @helper


@triton.jit
def stretch(out, x, factor, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + offsets).to(tl.float32)
    tl.store(out + offsets, affine(values, factor))  # @stretch


@triton.jit
def negate(data, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    negated = -tl.load(data + offsets)
    tl.store(data + offsets, negated)  # @negate


numbers = numpy.arange(128)
x = to_device(numbers, "bfloat16")
out = zeros(128)
for factor in (2, 3):
    stretch[(4,)](out, x, factor, BLOCK=32)
    negate[(2,)](out, BLOCK=64)
print("correct", numpy.array_equal(to_host(out), -(numbers * 3 + 1)))
