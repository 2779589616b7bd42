"""Writes the PTX of a kernel to a file, with the variable information that Triton itself can give."""

import os
import pathlib
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def count(out):
    offsets = tl.arange(0, 64)
    tl.store(out + offsets, offsets * 3)  # @store


os.environ["LLVM_EXTRACT_DI_LOCAL_VARIABLES"] = "1"
kernel = triton.compile(triton.compiler.ASTSource(count, {"out": "*i32"}), GPUTarget("cuda", 80, 32), {"num_warps": 2})
pathlib.Path(sys.argv[1]).write_text(kernel.asm["ptx"])
