"""Starts the hooks in PyTorch's caching allocator (src/inject/python/torch.h), and hides their effects from Python."""

from __future__ import annotations

import ctypes
import functools
import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

from warpstep.agent import link
from warpstep.agent.link import declare


class Usage(ctypes.Structure):
    _fields_ = [("current", ctypes.c_int64), ("peak", ctypes.c_int64)]


follow = declare("torch_follow", ctypes.c_char_p, ctypes.c_void_p)
follow_shapes = declare("torch_follow_shapes", ctypes.c_char_p, ctypes.c_void_p)
set_private = declare("torch_set_private", None, ctypes.c_bool)
release_held = declare("torch_release_held", None)
usage_of = declare("torch_usage", Usage, ctypes.c_int8)
reset_peak = declare("torch_reset_peak", None, ctypes.c_int8)

# The private pools that allocations are going to, each with its GPU.
open_pools: list[tuple[Any, ...]] = []


# Each of these stands in for a function of torch._C, which it is given before that function's arguments.

def begin_pool(original: Callable[..., Any], *pool: Any) -> Any:
    result = original(*pool)
    open_pools.append(pool)
    set_private(True)
    return result


def end_pool(original: Callable[..., Any], *pool: Any) -> Any:
    result = original(*pool)
    if pool in open_pools:
        open_pools.remove(pool)
    set_private(bool(open_pools))
    return result


def empty_cache(original: Callable[..., Any], *arguments: Any) -> Any:
    release_held()
    return original(*arguments)


def get_statistics(original: Callable[..., Any], gpu: int) -> Any:
    statistics = original(gpu)
    allocated = statistics.get("allocated_bytes", {}).get("all")
    usage = usage_of(gpu)

    # Another allocator may have taken the place of the one that is followed.
    if allocated and usage.peak:
        allocated.update(current=usage.current, peak=usage.peak)
    return statistics


def reset_statistics(original: Callable[..., Any], gpu: int) -> Any:
    result = original(gpu)
    reset_peak(gpu)
    return result


STAND_INS: dict[str, Callable[..., Any]] = {
    "_cuda_beginAllocateToPool": begin_pool,
    "_cuda_beginAllocateCurrentStreamToPool": begin_pool,
    "_cuda_beginAllocateCurrentThreadToPool": begin_pool,
    "_cuda_endAllocateToPool": end_pool,
    "_cuda_endAllocateCurrentStreamToPool": end_pool,
    "_cuda_emptyCache": empty_cache,
    "_accelerator_emptyCache": empty_cache,
    "_cuda_memoryStats": get_statistics,
    "_accelerator_getDeviceStats": get_statistics,
    "_cuda_resetPeakMemoryStats": reset_statistics,
    "_accelerator_resetPeakStats": reset_statistics,
}


def wrap(original: Callable[..., Any], stand_in: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def wrapper(*arguments: Any) -> Any:
        return stand_in(original, *arguments)
    return wrapper


def handle_of(library: str) -> int:
    return ctypes.CDLL(library, mode=os.RTLD_NOLOAD | os.RTLD_LAZY)._handle


def adapt(torch: ModuleType) -> None:
    if link.PURPOSE == "run" or not torch.version.cuda:
        return

    # With the other backend, each tensor is an allocation already.
    if torch.cuda.get_allocator_backend() != "native":
        return

    # A pool that nothing sees open would have blocks held in it, which PyTorch's graphs take for a leak.
    for stand_in in (begin_pool, end_pool):
        if not any(hasattr(torch._C, name) for name in STAND_INS if STAND_INS[name] is stand_in):
            raise LookupError("it opens its private pools in another way")

    problem = follow(handle_of("libc10_cuda.so"))
    if problem:
        raise LookupError(problem.decode())

    # torch.cuda.memory has imported some of the functions by name.
    for module in (torch._C, torch.cuda.memory):
        for name, stand_in in STAND_INS.items():
            if hasattr(module, name):
                setattr(module, name, wrap(getattr(module, name), stand_in))

    problem = follow_shapes(handle_of("libtorch_cuda.so"))
    if problem:
        link.notice_of_unknown_version("torch", "tensors are named by size alone", LookupError(problem.decode()))
