"""The Python side of warpstep, a debugger for CUDA kernels."""
