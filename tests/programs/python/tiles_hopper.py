"""A product through tensor descriptors: once with warps of special purposes, and once by a cluster of two blocks."""

import triton
import triton.language as tl

from device_arrays import zeros
from tile_references import exact, expect, random, report


@triton.jit
def product(c, a, b, n, SPECIALISED: tl.constexpr):
    lefts = tl.make_tensor_descriptor(a, [128, n], [n, 1], [128, 32])
    rights = tl.make_tensor_descriptor(b, [n, 64], [64, 1], [32, 64])
    total = tl.zeros((128, 64), tl.float32)
    for done in tl.range(0, n, 32, warp_specialize=SPECIALISED):
        left = lefts.load([0, done])
        total = tl.dot(left, rights.load([done, 0]), total)  # @dot
    tl.store(c + tl.arange(0, 128)[:, None] * 64 + tl.arange(0, 64)[None, :], total)


triton.set_allocator(lambda size, alignment, stream: zeros(size, "int8"))
a, b = random((128, 96), "float16"), random((96, 64), "float16")
expect("dot", left=exact(a)[:, 64:], total=exact(a)[:, :64] @ exact(b)[:64])

for options in ({"SPECIALISED": True}, {"SPECIALISED": False, "num_ctas": 2}):
    c = zeros((128, 64))
    product[(1,)](c, a, b, 96, **options)
    report(c, exact(a) @ exact(b), 1e-3)
