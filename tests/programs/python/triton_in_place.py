"""Kernels that load and store one array. The first two are correct, and like those that torch.compile makes."""
import numpy
import triton
import triton.language as tl

from device_arrays import to_device


@triton.jit
def count(counter):
    tl.store(counter, tl.load(counter) + 1)


@triton.jit
def centre(data, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    values = tl.load(data + at)
    tl.store(data + at, values - tl.sum(values) / BLOCK)


@triton.jit
def reverse(data, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(data + at, tl.load(data + BLOCK - 1 - at))  # @reverse


@triton.jit
def spread(data, out, BLOCK: tl.constexpr):
    tl.store(data, 5.0)
    tl.store(out + tl.arange(0, BLOCK), tl.load(data))  # @read_back


def numbers():
    return to_device(numpy.arange(128), "float32")


count[(1,)](numbers())
centre[(1,)](numbers(), BLOCK=16)
reverse[(1,)](numbers(), BLOCK=128)
spread[(1,)](numbers(), numbers(), BLOCK=128)
