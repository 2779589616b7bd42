"""A Triton kernel between two PyTorch matrix products."""

import torch
import triton
import triton.language as tl


@triton.jit
def add(left, right, total, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < n
    result = tl.load(left + offsets, mask=inside) + tl.load(right + offsets, mask=inside)
    tl.store(total + offsets, result, mask=inside)  # @store


matrix = torch.full((500, 500), 0.5, device="cuda")
product = matrix @ matrix
total = torch.empty_like(product)
add[(triton.cdiv(total.numel(), 1024),)](product, matrix, total, total.numel(), BLOCK=1024)
print("total", int(total.double().sum()), "product", int((total @ matrix)[0, 0]))
