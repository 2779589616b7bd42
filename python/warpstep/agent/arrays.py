"""Describes the tensors and arrays of PyTorch, CuPy, Numba and NumPy, from attributes that take no CUDA call."""

from __future__ import annotations

import dataclasses
import sys
from typing import Any

# warpstep's name for each type of number. A complex one is two of them.
NUMBER_TYPES = {
    "bool": "bool", "float16": "__half", "bfloat16": "__nv_bfloat16", "float32": "float", "float64": "double",
    "float8_e4m3fn": "__nv_fp8_e4m3", "float8_e5m2": "__nv_fp8_e5m2", "complex64": "float", "complex128": "double",
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}


@dataclasses.dataclass(frozen=True)
class Array:
    kind: str
    shape: tuple[int, ...]
    dtype: str
    device: str
    address: int = 0  # It is zero unless the elements lie in device memory as `strides` says.
    strides: tuple[int, ...] = ()  # In bytes.

    def __str__(self) -> str:
        return f"{self.kind}(shape={self.shape}, dtype={self.dtype}, device={self.device})"

    def brief(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.shape))}]"

    def is_readable(self) -> bool:
        return bool(self.address) and self.dtype in NUMBER_TYPES

    def layout(self) -> dict[str, Any]:
        return {"address": self.address, "sizes": self.shape, "strides": self.strides,
                "number": NUMBER_TYPES[self.dtype], "is_complex": self.dtype.startswith("complex")}

    def part(self, *indices: int | slice) -> Array:
        """Indexes as NumPy does. A library's own indexing may copy the element to the host."""
        if len(indices) > len(self.shape):
            raise IndexError(f"there are {len(indices)} indices for the shape {self.shape}")

        address = self.address
        shape, strides = [], []
        for index, size, stride in zip(indices, self.shape, self.strides):
            if isinstance(index, slice):
                taken = range(size)[index]
                address += taken.start * stride
                shape.append(len(taken))
                strides.append(taken.step * stride)
            elif -size <= index < size:
                address += index % size * stride
            else:
                raise IndexError(f"index {index} is out of bounds for the shape {self.shape}")

        used = len(indices)
        return dataclasses.replace(
            self, address=address, shape=(*shape, *self.shape[used:]), strides=(*strides, *self.strides[used:]))


def is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing, and does not ask the value for its class."""
    wanted = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    return wanted in type(value).__mro__


def holds_its_values(tensor: Any) -> bool:
    """Whether a tensor's memory has its values as they stand."""
    is_plain = type(tensor) in (sys.modules["torch"].Tensor, sys.modules["torch.nn"].Parameter)
    is_dense = str(tensor.layout) == "torch.strided" and not tensor.is_conj() and not tensor.is_neg()
    return is_plain and is_dense


def with_memory_of(tensor: Any, array: Array) -> Array:
    strides = tuple(stride * tensor.element_size() for stride in tensor.stride())
    return dataclasses.replace(array, address=tensor.data_ptr(), strides=strides)


def of_tensor(tensor: Any) -> Array:
    array = Array(type(tensor).__name__, tuple(tensor.shape), str(tensor.dtype).removeprefix("torch."),
                  str(tensor.device))
    return with_memory_of(tensor, array) if tensor.is_cuda and holds_its_values(tensor) else array


def located_on_host(value: Any, array: Array) -> Array | None:
    """Gives a NumPy array or a tensor on the CPU its address, if its elements are plain numbers."""
    if value is array or array.device != "cpu" or array.dtype not in NUMBER_TYPES:
        return None
    if is_instance(value, "numpy", "ndarray"):
        return dataclasses.replace(array, address=value.ctypes.data, strides=value.strides)
    return with_memory_of(value, array) if holds_its_values(value) else None


def find_array(value: Any) -> Array | None:
    if isinstance(value, Array):
        return value
    if is_instance(value, "torch", "Tensor"):
        return of_tensor(value)
    if is_instance(value, "cupy", "ndarray"):
        device = f"cuda:{value.data.device_id}"
        return Array("cupy.ndarray", value.shape, str(value.dtype), device, value.data.ptr, value.strides)
    if is_instance(value, "numba.cuda.cudadrv.devicearray", "DeviceNDArrayBase"):
        address = value.device_ctypes_pointer.value or 0
        return Array(type(value).__name__, value.shape, str(value.dtype), "cuda", address, value.strides)
    if is_instance(value, "numpy", "ndarray"):
        return Array("numpy.ndarray", value.shape, str(value.dtype), "cpu")
    return None


def find_array_anywhere(value: Any) -> Array | None:
    """Here an array in the host's memory has an address too."""
    array = find_array(value)
    return array and (located_on_host(value, array) or array)
