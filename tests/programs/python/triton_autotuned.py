"""An autotuned kernel that adds up an array. With the argument `bug`, only its wider configuration reads too far."""

import sys

import numpy
import triton
import triton.language as tl

from device_arrays import to_device, to_host, zeros

CONFIGS = [triton.Config({"BLOCK": 32}, num_warps=1), triton.Config({"BLOCK": 512}, num_warps=1)]


@triton.autotune(CONFIGS, key=["count"], reset_to_zero=["total"], cache_results=True)
@triton.heuristics({"MASKED": lambda arguments: "bug" not in sys.argv})
@triton.jit
def add_up(total, x, count, BLOCK: tl.constexpr, MASKED: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + offsets, mask=(offsets < count) | (not MASKED), other=0)  # @load
    tl.atomic_add(total, tl.sum(values))  # @add


def launch():
    add_up[lambda config: (triton.cdiv(128, config["BLOCK"]),)](total, x, 128)


total = zeros(1)
x = to_device(numpy.arange(128), "float32")
launch()
print("total", to_host(total)[0], "block", add_up.best_config.kwargs["BLOCK"])

if "bench" in sys.argv:
    print("timed", triton.testing.do_bench(launch) > 0)
