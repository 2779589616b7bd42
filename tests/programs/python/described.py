"""Launches the kernel `count` of a PTX file, through the driver alone."""

import ctypes
import pathlib
import sys

driver = ctypes.CDLL("libcuda.so.1")
context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
out = ctypes.c_uint64()

assert driver.cuInit(0) == 0
assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert driver.cuCtxSetCurrent(context) == 0
assert driver.cuModuleLoadData(ctypes.byref(module), pathlib.Path(sys.argv[1]).read_bytes()) == 0
assert driver.cuModuleGetFunction(ctypes.byref(kernel), module, b"count") == 0
assert driver.cuMemAlloc_v2(ctypes.byref(out), ctypes.c_size_t(64 * 4)) == 0

# Triton adds two parameters of its own, which these kernels do not use.
arguments = (ctypes.c_void_p * 3)(*[ctypes.addressof(out)] * 3)
assert driver.cuLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, None, arguments, None) == 0
assert driver.cuCtxSynchronize() == 0
assert driver.cuMemFree_v2(out) == 0
