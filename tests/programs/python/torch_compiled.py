"""A function that torch.compile turns into Triton kernels, with one of the user's own among them.

Each word of the command line is an option of torch.compile's to turn on, such as triton.cudagraphs."""

import sys

import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({"BLOCK": 64}), triton.Config({"BLOCK": 128})], key=[])
@triton.jit
def halve(out, x, count, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    halves = tl.load(x + offsets, mask=offsets < count) / 2
    tl.store(out + offsets, halves, mask=offsets < count)  # @halve


@torch.compile(options=dict.fromkeys(sys.argv[1:], True))
def pipeline(x, y):
    total = x + y
    out = torch.empty_like(total)
    halve[lambda config: (triton.cdiv(2048, config["BLOCK"]),)](out, total, 2048)
    return out.sum(1)


if __name__ == "__main__":
    x = torch.arange(2048.0).reshape(8, 256)
    for step in range(4):
        y = torch.full_like(x, 10 * (step + 1))
        sums = pipeline(x.cuda(), y.cuda()).cpu()
    print("correct", torch.equal(sums, ((x + y) / 2).sum(1)))
