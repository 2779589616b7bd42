"""Kernels with each type of element, each way to rearrange a tile, and each kind of control flow."""

import numpy
import triton
import triton.language as tl

from device_arrays import to_device, zeros
from tile_references import expect, report


@triton.jit
def types(out, x):
    whole = tl.load(x + tl.arange(0, 16))
    odd = whole % 2 != 0
    i8, u8, i16, u16 = whole.to(tl.int8), whole.to(tl.uint8), whole.to(tl.int16), whole.to(tl.uint16)
    u32, i64, u64 = whole.to(tl.uint32), whole.to(tl.int64) << 40, whole.to(tl.uint64)
    real = whole * 0.5
    fp8, fp16, bf16, fp64 = real.to(tl.float8e5), real.to(tl.float16), real.to(tl.bfloat16), real.to(tl.float64) / 3
    total = odd + i8.to(tl.int64) + u8 + i16 + u16 + u32 + i64 + u64.to(tl.int64)
    tl.store(out + tl.arange(0, 16), total + fp64 + fp8.to(tl.float32) + fp16 + bf16)  # @types


@triton.jit
def larger(left, right):
    return tl.maximum(left, right)  # @combine


@triton.jit
def shapes(out, x):
    flat = tl.load(x + tl.arange(0, 512))
    cube = tl.reshape(flat, (4, 8, 16))
    turned = tl.permute(cube, (2, 0, 1))
    peaks = tl.reduce(cube, 1, larger)
    records = tl.associative_scan(peaks, 1, larger)
    spread = tl.broadcast_to(tl.sum(peaks, axis=1)[:, None], (4, 2))
    evens, odds = tl.split(tl.reshape(flat, (256, 2)))
    ordered = tl.sort(tl.sum(peaks, axis=0))
    single = tl.max(evens - odds, axis=0, keep_dims=True)
    window = tl.make_block_ptr(x, (32, 16), (16, 1), (4, 0), (8, 16), (1, 0))
    framed = tl.load(window)
    before = tl.atomic_add(out + 1 + tl.arange(0, 16), ordered)
    total = tl.sum(turned) + tl.sum(records) + tl.sum(spread) + tl.sum(single) + tl.sum(framed) + tl.sum(before)
    tl.store(out, total)  # @shapes


@triton.jit(noinline=True)
def halve(number):
    if number % 2 == 1:
        return 3 * number + 1  # @odd
    return number // 2


@triton.jit
def flow(out):
    seed = tl.program_id(0)
    if seed == 0:
        return

    number, steps = seed, 0
    trail = tl.zeros([8], tl.int32)
    while halve(number) != 1:  # @test
        number = halve(number)  # @step
        trail = tl.where(tl.arange(0, 8) == steps, number, trail)
        steps += 1

    if steps > 2:
        inner = trail * 2
        chosen = inner + 1
    else:
        chosen = -trail

    POWERS: tl.constexpr = 3
    for power in tl.static_range(POWERS):
        chosen += 1 << power  # @unrolled
    for down in range(3, 0, -1):
        bonus = down * 100
        chosen += bonus
    for again in range(2):
        pair = (again, chosen)  # @again
        for down in range(2):  # @pair
            chosen += pair[0]
    tl.store(out + seed * 8 + tl.arange(0, 8), chosen)  # @flow


whole = numpy.arange(-8, 8, dtype="int32")
integers = {name: whole.astype(kind) for name, kind in
            {"i8": "int8", "u8": "uint8", "i16": "int16", "u16": "uint16", "u32": "uint32", "u64": "uint64"}.items()}
integers.update(odd=whole % 2 != 0, i64=whole.astype("int64") << 40)
expect("types", **integers, fp8=whole / 2, fp16=whole / 2, bf16=whole / 2, fp64=whole / 6)
out = zeros(16, "float64")
types[(1,)](out, to_device(whole))
report(out, sum(tile.astype("int64") for tile in integers.values()) + whole * (1.5 + 1 / 6), 1e-12)

flat = numpy.arange(512, dtype="int32") * 37 % 101
cube = flat.reshape(4, 8, 16)
peaks = cube.max(axis=1)
tiles = dict(turned=cube.transpose(2, 0, 1), records=numpy.maximum.accumulate(peaks, axis=1),
             spread=peaks.sum(axis=1)[:, None].repeat(2, axis=1), single=(flat[::2] - flat[1::2]).max(keepdims=True),
             framed=flat.reshape(32, 16)[4:12], before=numpy.arange(1, 17))
ordered = numpy.sort(peaks.sum(axis=0))
expect("shapes", **tiles, cube=cube, peaks=peaks, odds=flat[1::2], ordered=ordered)
out = to_device(numpy.arange(17), "int32")
shapes[(1,)](out, to_device(flat))
report(out, [sum(tile.sum() for tile in tiles.values()), *(ordered + tiles["before"])], 0)

trails = numpy.array([[0] * 8, [4, 2] + [0] * 6, [0] * 8, [10, 5, 16, 8, 4, 2, 0, 0]])
chosen = numpy.stack([trails[0], 609 - trails[1], 609 - trails[2], 2 * trails[3] + 610])
expect("unrolled", chosen=2 * trails[3] + 4)
expect("pair", **{"pair[1]": chosen[3] - 2})
expect("flow", trail=trails[3], chosen=chosen[3])
out = zeros((4, 8), "int32")
flow[(4,)](out)
report(out, chosen, 0)
