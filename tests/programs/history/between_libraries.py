"""A Triton kernel between PyTorch's own kernels, which have no PTX."""

import torch
import triton
import triton.language as tl


@triton.jit
def scale(source, result, factor, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(source + offsets)
    tl.store(result + offsets, values * factor)  # @store


x = torch.ones(64, 64, device="cuda")
for factor in 2.0, 3.0, 4.0:
    product = x @ torch.ones_like(x)
    x = torch.empty_like(product)
    scale[(32,)](product, x, factor, BLOCK=128)  # @launch
    x = x / 64
print(f"the result is {x[0, 0].item()}")
