"""A softmax in which each program instance takes every fourth row, in a loop that Triton pipelines."""

import triton
import triton.language as tl

from device_arrays import zeros
from tile_references import exact, expect, random, report, xp


@triton.jit
def softmax(out, x, height, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    inside = columns < width
    for row in tl.range(tl.program_id(0), height, tl.num_programs(0), num_stages=3):
        values = tl.load(x + row * width + columns, mask=inside, other=-float("inf"))
        weights = tl.exp(values - tl.max(values, axis=0))
        shares = weights / tl.sum(weights, axis=0)
        tl.store(out + row * width + columns, shares, mask=inside)  # @store


x = random((16, 400))
out = zeros((16, 400))

padded = xp.full((16, 512), -xp.inf, dtype=xp.float64)
padded[:, :400] = exact(x)
weights = xp.exp(padded - xp.amax(padded, axis=1, keepdims=True))
shares = weights / weights.sum(axis=1, keepdims=True)
expect("store", columns=xp.arange(512), inside=xp.arange(512) < 400, values=padded[11], weights=weights[11],
       shares=shares[11])

softmax[(4,)](out, x, 16, 400, BLOCK=512)
report(out, shares[:, :400])
