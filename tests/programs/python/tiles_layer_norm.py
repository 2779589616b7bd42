"""Layer normalisation of half-precision rows, forward and backward."""

import triton
import triton.language as tl

from device_arrays import zeros
from tile_references import exact, expect, random, report, xp


@triton.jit
def forward(y, x, gain, bias, means, scales, width, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    x += row * width
    y += row * width

    sums = tl.zeros([BLOCK], tl.float32)
    squares = tl.zeros([BLOCK], tl.float32)
    for start in range(0, width, BLOCK):
        part = tl.load(x + start + tl.arange(0, BLOCK)).to(tl.float32)
        sums += part
        squares += part * part  # @moments
    mean = tl.sum(sums) / width
    scale = tl.rsqrt(tl.sum(squares) / width - mean * mean + 1e-5)
    tl.store(means + row, mean)
    tl.store(scales + row, scale)

    for start in range(0, width, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        normal = (tl.load(x + columns) - mean) * scale
        result = (normal * tl.load(gain + columns) + tl.load(bias + columns)).to(tl.float16)
        tl.store(y + columns, result)  # @normalised


@triton.jit
def backward(dx, dgain, lock, dy, x, gain, means, scales, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    first = tl.program_id(0) * ROWS
    rows = first + tl.arange(0, ROWS)[:, None]
    columns = tl.arange(0, WIDTH)
    places = rows * WIDTH + columns[None, :]
    scale = tl.load(scales + rows)
    normal = (tl.load(x + places) - tl.load(means + rows)) * scale
    slope = tl.load(dy + places).to(tl.float32)
    weighted = slope * tl.load(gain + columns)[None, :]
    along = tl.sum(normal * weighted, axis=1) / WIDTH
    level = tl.sum(weighted, axis=1) / WIDTH
    gradient = (weighted - normal * along[:, None] - level[:, None]) * scale
    tl.store(dx + places, gradient)

    share = tl.sum(slope * normal, axis=0)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(dgain + columns, tl.load(dgain + columns) + share)  # @gradients
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


x, dy = random((12, 256), "float16"), random((12, 256), "float16")
gain, bias = random(256, "float16"), random(256, "float16")
y, dx, dgain = zeros((12, 256), "float16"), zeros((12, 256)), zeros(256)
means, scales, lock = zeros(12), zeros(12), zeros(1, "int32")

centred = exact(x) - exact(x).mean(axis=1, keepdims=True)
scale = 1 / xp.sqrt((centred ** 2).mean(axis=1, keepdims=True) + 1e-5)
normal = centred * scale
result = normal * exact(gain) + exact(bias)
parts = exact(x)[5].reshape(4, 64)
expect("moments", part=parts[2], sums=parts[:3].sum(axis=0), squares=(parts[:2] ** 2).sum(axis=0))
expect("normalised", sums=parts.sum(axis=0), normal=normal[5, 192:], result=result[5, 192:])

weighted = exact(dy) * exact(gain)
along = (normal * weighted).mean(axis=1)
gradient = (weighted - normal * along[:, None] - weighted.mean(axis=1, keepdims=True)) * scale
shares = exact(dy) * normal
expect("gradients", scale=scale[8:], normal=normal[8:], along=along[8:], gradient=gradient[8:],
       share=shares[8:].sum(axis=0))

forward[(12,)](y, x, gain, bias, means, scales, 256, BLOCK=64)
backward[(3,)](dx, dgain, lock, dy, x, gain, means, scales, ROWS=4, WIDTH=256)
report(y, result, 2e-3)
report(dx, gradient, 1e-4)
report(dgain, shares.sum(axis=0), 1e-4)
