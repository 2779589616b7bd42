"""Arrays on the GPU that Triton kernels take as arguments: PyTorch's tensors where they can be had, and else CuPy's.

    x = to_device(numpy.arange(8), "bfloat16")
    out = zeros(8, "float32")
    kernel[(1,)](out, x)
    print(to_host(out))
"""

import os
from importlib.util import find_spec

import numpy

# PyTorch's own kernels need a real GPU, unless it was built with PTX.
is_virtual = "WARPSTEP_SOCKET" in os.environ
if find_spec("torch") and not (is_virtual and find_spec("cupy")):
    import torch
else:
    torch = None
    import cupy


class Array:
    """Has as much of a tensor as Triton uses."""

    def __init__(self, array, dtype):
        self.array = array
        self.dtype = dtype
        self.shape = array.shape

    def data_ptr(self):
        return self.array.data.ptr

    def zero_(self):
        self.array.data.memset(0, self.array.nbytes)


def to_device(values, dtype=None):
    """`dtype` is a name, such as "float16" or "bfloat16"."""
    values = numpy.ascontiguousarray(values)
    dtype = dtype or values.dtype.name
    if torch:
        return torch.from_numpy(values).to(getattr(torch, dtype)).cuda()
    if dtype != "bfloat16":
        return Array(cupy.asarray(values.astype(dtype)), dtype)

    bits = values.astype("float32").view("uint32")
    nearest_even = (bits + 0x7fff + (bits >> 16 & 1)) >> 16
    return Array(cupy.asarray(nearest_even.astype("uint16")), dtype)


def zeros(shape, dtype="float32"):
    return to_device(numpy.zeros(shape), dtype)


def to_host(array):
    """Gives a NumPy array, with bfloat16 widened to float32."""
    if torch:
        return array.cpu().float().numpy() if array.dtype == torch.bfloat16 else array.cpu().numpy()
    if array.dtype == "bfloat16":
        return (array.array.get().astype("uint32") << 16).view("float32")
    return array.array.get()
