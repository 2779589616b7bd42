"""Supplies warpstep with what a run-time compiler was given and what it made. See src/binary/supplies.h."""

from __future__ import annotations

import ctypes
import os

from warpstep.agent.link import injected

injected.warpstep_supply_source.argtypes = [ctypes.c_char_p] * 2
injected.warpstep_supply_source.restype = None
injected.warpstep_supply_ptx.argtypes = [ctypes.c_char_p] * 3
injected.warpstep_supply_ptx.restype = None


def as_bytes(text: str | bytes) -> bytes:
    return text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)


def supply_source(name: str, text: str | bytes) -> None:
    """`name` is the file's in the PTX. warpstep then shows this text, whatever is on the disk."""
    injected.warpstep_supply_source(os.fsencode(name), as_bytes(text))


def supply_ptx(image: bytes, ptx: str | bytes, producer: str) -> None:
    """Call it before `image` is loaded. `producer` is one of the words in src/symbols/producers.c."""
    injected.warpstep_supply_ptx(bytes(image), as_bytes(ptx), producer.encode())
