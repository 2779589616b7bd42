"""A Triton product whose kernel makes its own tensor descriptors. On Hopper it uses tensor copies and wgmma."""

import torch
import triton
import triton.language as tl


@triton.jit
def product(a, b, c, n, TILE: tl.constexpr, DEPTH: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [n, n], [n, 1], [TILE, DEPTH])
    right = tl.make_tensor_descriptor(b, [n, n], [n, 1], [DEPTH, TILE])
    result = tl.make_tensor_descriptor(c, [n, n], [n, 1], [TILE, TILE])
    row = tl.program_id(0) * TILE
    column = tl.program_id(1) * TILE

    total = result.load([row, column])
    for k in range(0, n, DEPTH):
        total = tl.dot(left.load([row, k]), right.load([k, column]), total)
    result.store([row, column], total)  # @store


triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8, device="cuda"))
n = 512
a = (torch.arange(n * n, device="cuda") % 7).half().reshape(n, n)
b = (torch.arange(n * n, device="cuda") % 5).half().reshape(n, n)
c = torch.ones(n, n, device="cuda")
product[(n // 128, n // 128)](a, b, c, n, TILE=128, DEPTH=32)
print("same", bool((c == a.float() @ b.float() + 1).all()))
