"""Gives Numba's device arrays their shapes. Each is a plain allocation, which has a margin and a quarantine already."""

from __future__ import annotations

import functools
import inspect
import weakref
from types import ModuleType
from typing import Any

from warpstep.agent import link, tensors


def follow(array: Any) -> None:
    if not array.size or tensors.following(None) != tensors.CLOSELY:
        return

    address = array.__cuda_array_interface__["data"][0]
    number = tensors.add(address, array.alloc_size, array.alloc_size, None)
    tensors.name_array(address, array.dtype.name, array.shape)

    # A view may outlive this, and a plugin's allocator may use the memory again unseen.
    weakref.finalize(array.gpu_data, tensors.free, address, number, False).atexit = False


def adapt(devicearray: ModuleType) -> None:
    if link.PURPOSE == "run":
        return

    original = devicearray.DeviceNDArrayBase.__init__
    memory_position = list(inspect.signature(original).parameters).index("gpu_data")

    @functools.wraps(original)
    def __init__(*arguments: Any, **settings: Any) -> None:
        original(*arguments, **settings)

        memory = arguments[memory_position] if len(arguments) > memory_position else settings.get("gpu_data")
        try:
            if memory is None:
                follow(arguments[0])
        except Exception as error:
            link.notice_of_unknown_version("numba", "its arrays are named by size alone", error)

    devicearray.DeviceNDArrayBase.__init__ = __init__
