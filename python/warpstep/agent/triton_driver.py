"""Lets Triton launch kernels on a machine that has no NVIDIA driver, or no PyTorch that can use a GPU."""

from __future__ import annotations

import ctypes
import functools
import subprocess
import sys
from typing import Any

from warpstep.agent import triton_caches

COMPUTE_CAPABILITY_MAJOR = 75
COMPUTE_CAPABILITY_MINOR = 76


@functools.cache
def cuda() -> ctypes.CDLL:
    library = ctypes.CDLL("libcuda.so.1")
    library.cuInit(0)
    return library


def get_current_device() -> int:
    device = ctypes.c_int()
    has_context = cuda().cuCtxGetDevice(ctypes.byref(device)) == 0
    return device.value if has_context else 0


def set_current_device(device: int) -> None:
    context = ctypes.c_void_p()
    if cuda().cuDevicePrimaryCtxRetain(ctypes.byref(context), device) or cuda().cuCtxSetCurrent(context):
        raise RuntimeError(f"there is no GPU {device}")


def get_device_capability(device: int) -> tuple[int, int]:
    major, minor = ctypes.c_int(), ctypes.c_int()
    cuda().cuDeviceGetAttribute(ctypes.byref(major), COMPUTE_CAPABILITY_MAJOR, device)
    cuda().cuDeviceGetAttribute(ctypes.byref(minor), COMPUTE_CAPABILITY_MINOR, device)
    return major.value, minor.value


def get_current_stream(device: int) -> int:
    cupy = sys.modules.get("cupy")
    return int(cupy.cuda.get_current_stream(device).ptr) if cupy else 0


def do_without_pytorch(nvidia: Any) -> None:
    """Triton asks PyTorch for the current GPU and stream. Where that cannot answer, the driver does."""
    pytorch_has_gpu = nvidia.CudaDriver.is_active
    base = sys.modules["triton.backends.driver"].GPUDriver
    initialise_with_pytorch = base.__init__

    def initialise(self: Any) -> None:
        if not isinstance(self, nvidia.CudaDriver) or pytorch_has_gpu():
            initialise_with_pytorch(self)
            return

        cuda()
        self.get_current_device = get_current_device
        self.set_current_device = set_current_device
        self.get_device_capability = get_device_capability
        self.get_current_stream = get_current_stream

    base.__init__ = initialise
    nvidia.CudaDriver.is_active = staticmethod(lambda: True)


def do_without_driver_file(nvidia: Any) -> None:
    """Triton links its launchers against the file libcuda.so.1. With none, they find the shim's functions unaided."""
    find_library_folders = nvidia.library_dirs
    build_module = nvidia.compile_module_from_src

    @functools.cache
    def has_driver_file() -> bool:
        try:
            return bool(find_library_folders())
        except (AssertionError, OSError, subprocess.CalledProcessError):
            return False

    def build_launcher(*arguments: Any, **options: Any) -> Any:
        if has_driver_file():
            return build_module(*arguments, **options)

        # A program could not load such a launcher without warpstep, so it must stay out of the user's cache.
        with triton_caches.using_own_cache():
            return build_module(*arguments, **{**options, "libraries": []})

    nvidia.library_dirs = lambda: find_library_folders() if has_driver_file() else []
    nvidia.compile_module_from_src = build_launcher


def adapt(triton: Any) -> None:
    if not triton_caches.is_adapted:
        return

    nvidia = sys.modules["triton.backends.nvidia.driver"]
    triton_caches.require(nvidia, "library_dirs", "compile_module_from_src", "CudaDriver")

    do_without_pytorch(nvidia)
    do_without_driver_file(nvidia)
