"""An autotuned matrix product. The second argument is the type of the matrices."""

import sys

import triton
import triton.language as tl

from device_arrays import zeros
from tile_references import exact, expect, random, report, xp


# Either choice has the same tiles, in other layouts.
@triton.autotune([triton.Config({"DEPTH": 32}, num_warps=4, num_stages=3),
                  triton.Config({"DEPTH": 32}, num_warps=8, num_stages=2)], key=["m", "n", "k"])
@triton.jit
def product(c, a, b, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr):
    tile = tl.program_id(0)
    rows = tile // tl.cdiv(n, TILE) * TILE + tl.arange(0, TILE)
    columns = tile % tl.cdiv(n, TILE) * TILE + tl.arange(0, TILE)
    steps = tl.arange(0, DEPTH)
    lefts = a + rows[:, None] * k + steps[None, :]
    rights = b + steps[:, None] * n + columns[None, :]

    total = tl.zeros((TILE, TILE), tl.float32)
    for done in range(0, k, DEPTH):
        left = tl.load(lefts, mask=steps[None, :] < k - done, other=0)
        right = tl.load(rights, mask=steps[:, None] < k - done, other=0)
        total = tl.dot(left, right, total)  # @before
        lefts += DEPTH  # @after
        rights += DEPTH * n

    result = total.to(c.dtype.element_ty)
    tl.store(c + rows[:, None] * n + columns[None, :], result)  # @store


dtype = sys.argv[2] if len(sys.argv) > 2 else "bfloat16"
a, b, c = random((128, 112), dtype), random((112, 128), dtype), zeros((128, 128), dtype)

left, right = exact(a)[64:], exact(b)[:, :64]
expect("before", rows=xp.arange(64, 128), left=left[:, 32:64], right=right[32:64], total=left[:, :32] @ right[:32])
expect("after", left=left[:, 64:96], total=left[:, :96] @ right[:96])
expect("store", total=left @ right, result=left @ right)

product[(4,)](c, a, b, 128, 128, 112, TILE=64)
report(c, exact(a) @ exact(b), 1e-2)
