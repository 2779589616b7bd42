"""Sums the 16 x 32 panels of a matrix in a loop, through two helpers. With the argument `bug`, it overruns."""

import sys

import numpy
import triton
import triton.language as tl

from device_arrays import to_device, to_host, zeros


@triton.jit
def doubled(tile):
    twice = tile + tile  # @twice
    return twice  # @doubled


@triton.jit
def weighted(tile, weight, MODE: tl.constexpr):
    scaled = tile * weight  # @scaled
    if MODE == "double":  # @mode
        scaled = doubled(scaled)  # @call-doubled
    else:
        scaled = -scaled  # @not-compiled
    return scaled  # @weighted


@triton.jit
def panels(out, x, bias, count, ROWS: tl.constexpr, MODE: tl.constexpr, KIND: tl.constexpr = tl.float32):
    shift = tl.program_id(0) - 7  # @first
    x += tl.program_id(0) * count * ROWS * 32
    offsets = (tl.arange(0, ROWS)[:, None] * 32  # @offsets
               + tl.arange(0, 32)[None, :])  # @continued
    pointers = x + offsets
    is_odd = offsets % 2 == 1
    pair = (shift, offsets)
    total = tl.zeros((ROWS, 32), KIND)

    for k in range(count):  # @for
        panel = tl.load(pointers + k * ROWS * 32)  # @load
        total += weighted(panel.to(tl.float32), k + 1, MODE)  # @add
        tl.store(out + (tl.program_id(0) * 3 + k) * ROWS * 32 + pair[1], total, mask=is_odd | ~is_odd)  # @store
    half = 4  # @after
    eighths = (offsets % (2 * half)).to(tl.float32).to(tl.float8e5)  # @eighths
    tl.store(out + offsets, eighths.to(tl.float32), mask=offsets < 0)  # @last


numbers = (numpy.arange(4 * 3 * 16 * 32) % 251).reshape(4, 3, 16, 32)
out = zeros((4, 3, 16, 32))
if sys.argv[1:] == ["bug"]:
    panels[(4,)](out, zeros((4, 4, 16, 32), "bfloat16"), None, 4, ROWS=16, MODE="double")
panels[(4,)](out, to_device(numbers, "bfloat16"), None, 3, ROWS=16, MODE="double")

expected = (2 * numbers * numpy.arange(1, 4)[:, None, None]).cumsum(1)
print("correct", numpy.array_equal(to_host(out), expected))
