"""Follows the arrays in CuPy's memory pools, by putting a subclass in the place of MemoryPool.

Every allocation from a pool then passes through here, whichever thread makes it and however it names the pool."""

from __future__ import annotations

import threading
import weakref
from types import ModuleType
from typing import Any

from warpstep.agent import link, tensors

BLOCK_UNIT = 512
MOST_HELD_IN_A_ROW = 64


class Newest(threading.local):
    """The pool is told only a size. An array either gets its memory within __new__, or is left empty by that and asks
    for memory next. So whichever of the two comes second looks at the other."""

    empty_array: weakref.ref[Any] | None = None
    address = 0

    def note_memory(self, address: int, size: int) -> None:
        array = self.empty_array() if self.empty_array else None
        self.empty_array = None
        self.address = address

        if array is not None and array.data is None and array.dtype is not None and array.nbytes == size:
            tensors.name_array(address, array.dtype.name, array.shape)
        else:
            tensors.name_array(address, "", ())

    def note_array(self, array: Any) -> None:
        if array.data is None:
            self.empty_array = weakref.ref(array)
        elif self.address and array.data.ptr == self.address:
            tensors.name_array(self.address, array.dtype.name, array.shape)


newest = Newest()


class Extras:
    """What one GPU's part of a pool holds for warpstep's sake. Frees come from any thread, so it has no running sum."""

    def __init__(self) -> None:
        self.margins: dict[int, int] = {}  # By the array's number.
        self.held: dict[Any, int] = {}  # The ticket of each held block.
        self.last_released = 0

    def size(self) -> int:
        held_bytes: int = sum(pointer.mem.size for pointer in list(self.held))
        return held_bytes + sum(list(self.margins.values()))

    def release_expired(self) -> None:
        last_expired = tensors.last_expired_ticket()
        if last_expired == self.last_released:
            return

        self.last_released = last_expired
        for pointer, ticket in list(self.held.items()):
            if ticket <= last_expired:
                self.held.pop(pointer, None)


class Lifetime:
    """It is an attribute of an array's memory, and so ends when that goes back to the pool."""

    def __init__(self, address: int, number: int, extras: Extras) -> None:
        self.address = address
        self.number = number
        self.extras = extras
        self.free = tensors.free  # Modules may have been emptied by the time that the last arrays go.

    def __del__(self) -> None:
        self.extras.margins.pop(self.number, None)
        self.free(self.address, self.number, True)


class ArrayWatch:
    """Stands before ndarray.__new__. That slows every view too, so it steps aside while arrays are not followed."""

    def __init__(self, ndarray: Any) -> None:
        self.ndarray = ndarray
        self.original = ndarray.__new__
        self.is_on = False

    def make_array(self, cls: type, *arguments: Any, **settings: Any) -> Any:
        newest.address = 0
        newest.empty_array = None
        array = self.original(cls, *arguments, **settings)
        newest.note_array(array)
        return array

    def turn(self, on: bool) -> None:
        self.ndarray.__new__ = staticmethod(self.make_array if on else self.original)
        self.is_on = on


def make_pool_class(cuda: ModuleType, watch: ArrayWatch) -> type:
    base: Any = cuda.MemoryPool

    class MemoryPool(base):  # type: ignore[misc]
        __doc__ = base.__doc__

        def _extras(self) -> Extras:
            by_gpu: dict[int, Extras] = self.__dict__.setdefault("_warpstep_extras", {})
            gpu = cuda.runtime.getDevice()
            return by_gpu.get(gpu) or by_gpu.setdefault(gpu, Extras())

        def _malloc_outside_quarantine(self, size: int, extras: Extras) -> Any:
            """Gives None if memory is short."""
            try:
                for _ in range(MOST_HELD_IN_A_ROW):
                    pointer = base.malloc(self, size)
                    ticket = tensors.ticket_to_hold(pointer.ptr, pointer.mem.size)
                    if not ticket:
                        return pointer
                    extras.held[pointer] = ticket
                return base.malloc(self, size)
            except cuda.memory.OutOfMemoryError:
                return None

        def malloc(self, size: int) -> Any:
            is_quiet = tensors.following(None) == tensors.QUIETLY
            if watch.is_on == is_quiet:
                watch.turn(not is_quiet)
            if is_quiet:
                return base.malloc(self, size)

            stream = cuda.get_current_stream().ptr
            if size <= 0 or tensors.following(stream) != tensors.CLOSELY:
                pointer = base.malloc(self, size)
                tensors.forget(pointer.ptr, pointer.mem.size)
                return pointer

            extras = self._extras()
            extras.release_expired()

            # A pool with a limit must have room for all that it would hold without warpstep.
            margin = 0 if self.get_limit() else tensors.margin_for(size)
            pointer = self._malloc_outside_quarantine(size + margin, extras)
            if pointer is None:
                extras.held.clear()
                margin = 0
                pointer = base.malloc(self, size)

            number = tensors.add(pointer.ptr, size, pointer.mem.size, stream)
            extras.margins[number] = margin
            pointer.mem._warpstep_lifetime = Lifetime(pointer.ptr, number, extras)
            newest.note_memory(pointer.ptr, size)
            return pointer

        def used_bytes(self) -> Any:
            return base.used_bytes(self) - self._extras().size()

        def free_bytes(self) -> Any:
            return base.free_bytes(self) + self._extras().size()

        def free_all_blocks(self, stream: Any = None) -> None:
            self._extras().held.clear()
            base.free_all_blocks(self, stream)

    MemoryPool.__module__ = base.__module__
    MemoryPool.__qualname__ = base.__qualname__
    return MemoryPool


def adapt(cupy: ModuleType) -> None:
    if link.PURPOSE == "run":
        return

    cuda = cupy.cuda
    if not cuda.memory.PooledMemory.__dictoffset__:
        raise LookupError("its pooled memory takes no attributes")
    if not cupy.ndarray.__weakrefoffset__:
        raise LookupError("its arrays take no weak references")
    if cuda.get_allocator() != cupy._default_memory_pool.malloc:
        raise LookupError("it does not start with its default pool")

    watch = ArrayWatch(cupy.ndarray)
    pool_class = make_pool_class(cuda, watch)
    default_pool = pool_class()
    watch.turn(True)

    setattr(cuda, "MemoryPool", pool_class)
    setattr(cuda.memory, "MemoryPool", pool_class)
    setattr(cupy, "_default_memory_pool", default_pool)
    cuda.set_allocator(default_pool.malloc)
