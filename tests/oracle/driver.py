"""Just enough of the CUDA driver API, through ctypes, to run PTX on a real GPU or under warpstep."""

import ctypes
import sys

cuda = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    status = getattr(cuda, name)(*arguments)
    if status:
        sys.exit(f"{name} failed with status {status}")


def start():
    """Makes a context current, and gives the GPU's name."""
    context, name = ctypes.c_void_p(), ctypes.create_string_buffer(100)
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuDeviceGetName", name, len(name), 0)
    return name.value.decode()


def run(ptx, threads, data, result_size):
    """Runs kernel(inputs, results) in one block. Gives the results, or None if the PTX does not load."""
    module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
    if cuda.cuModuleLoadData(ctypes.byref(module), ptx.encode()):
        return None
    call("cuModuleGetFunction", ctypes.byref(kernel), module, b"kernel")
    pointers = [ctypes.c_uint64(), ctypes.c_uint64()]
    for pointer, contents in zip(pointers, (data, bytes(result_size))):
        call("cuMemAlloc_v2", ctypes.byref(pointer), ctypes.c_size_t(len(contents)))
        call("cuMemcpyHtoD_v2", pointer, contents, ctypes.c_size_t(len(contents)))
    arguments = (ctypes.c_void_p * 2)(*map(ctypes.addressof, pointers))
    call("cuLaunchKernel", kernel, 1, 1, 1, threads, 1, 1, 0, None, arguments, None)
    results = ctypes.create_string_buffer(result_size)
    call("cuMemcpyDtoH_v2", results, pointers[1], ctypes.c_size_t(result_size))
    for pointer in pointers:
        call("cuMemFree_v2", pointer)
    call("cuModuleUnload", module)
    return results.raw
