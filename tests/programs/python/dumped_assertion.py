"""Launches a kernel like the one in a recorded core dump, and then writes that dump as a driver would have."""

import ctypes
import gzip
import pathlib
import sys

import cupy

COREDUMP_FILE = 5
insist = cupy.RawModule(code="__global__ void insist(int limit) {}").get_function("_Z6insisti")


def check(limit):
    insist((4,), (64,), (cupy.int32(limit),))  # @launch


check(1000)
check(165)  # @call

path = ctypes.create_string_buffer(1024)
size = ctypes.c_size_t(len(path))
ctypes.CDLL("libcuda.so.1").cuCoredumpGetAttributeGlobal(COREDUMP_FILE, path, ctypes.byref(size))
pathlib.Path(path.value.decode()).write_bytes(gzip.decompress(pathlib.Path(sys.argv[1]).read_bytes()))
cupy.cuda.Device().synchronize()
