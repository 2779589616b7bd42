"""Supplies warpstep with what a run-time compiler was given and what it made. See src/binary/supplies.h."""

from __future__ import annotations

import contextlib
import ctypes
import os
from collections.abc import Iterator

from warpstep.agent.link import injected

injected.warpstep_supply_source.argtypes = [ctypes.c_char_p, ctypes.c_char_p, ctypes.c_uint]
injected.warpstep_supply_source.restype = None
injected.warpstep_supply_ptx.argtypes = [ctypes.c_char_p] * 3
injected.warpstep_supply_ptx.restype = None
injected.warpstep_name_source.argtypes = [ctypes.c_char_p] * 2
injected.warpstep_name_source.restype = ctypes.c_char_p
injected.warpstep_leave_nvrtc_alone.argtypes = [ctypes.c_bool]
injected.warpstep_leave_nvrtc_alone.restype = None


def as_bytes(text: str | bytes) -> bytes:
    return text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)


def supply_source(name: str, text: str | bytes) -> None:
    """`name` is the file's in the PTX. warpstep then shows this text, whatever is on the disk."""
    injected.warpstep_supply_source(os.fsencode(name), as_bytes(text), 0)


def supply_excerpt(script: str, first_line: int, text: str) -> None:
    """Says which C++ lies in a script from that line on."""
    injected.warpstep_supply_source(os.fsencode(script), as_bytes(text), first_line)


def supply_ptx(image: bytes, ptx: str | bytes, producer: str) -> None:
    """Call it before `image` is loaded. `ptx` may be empty if the image has its own. `producer` is one of the words in
    src/protocol/producers.h."""
    injected.warpstep_supply_ptx(bytes(image), as_bytes(ptx), producer.encode())


def name_source(text: str) -> str:
    """Calls C++ after its first kernel, as in "fill.cu", and gives no two texts the same name."""
    return os.fsdecode(injected.warpstep_name_source(None, as_bytes(text)))


@contextlib.contextmanager
def nvrtc_left_alone() -> Iterator[None]:
    """For an adapter that itself does what src/inject/compilers/nvrtc.h describes."""
    injected.warpstep_leave_nvrtc_alone(True)
    try:
        yield
    finally:
        injected.warpstep_leave_nvrtc_alone(False)
