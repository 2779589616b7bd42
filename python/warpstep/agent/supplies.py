"""Supplies warpstep with what a run-time compiler was given and what it made. See src/binary/supplies.h."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from ctypes import c_bool, c_char_p, c_uint

from warpstep.agent.link import declare

send_source = declare("supply_source", None, c_char_p, c_char_p, c_uint)
send_ptx = declare("supply_ptx", None, c_char_p, c_char_p, c_char_p)
choose_name = declare("name_source", c_char_p, c_char_p, c_char_p)
leave_nvrtc_alone = declare("leave_nvrtc_alone", None, c_bool)


def as_bytes(text: str | bytes) -> bytes:
    return text.encode(errors="surrogateescape") if isinstance(text, str) else bytes(text)


def supply_source(name: str, text: str | bytes) -> None:
    """`name` is the file's in the PTX. warpstep then shows this text, whatever is on the disk."""
    send_source(os.fsencode(name), as_bytes(text), 0)


def supply_excerpt(script: str, first_line: int, text: str) -> None:
    """Says which C++ lies in a script from that line on."""
    send_source(os.fsencode(script), as_bytes(text), first_line)


def supply_ptx(image: bytes, ptx: str | bytes, producer: str) -> None:
    """Call it before `image` is loaded. `ptx` may be empty if the image has its own. `producer` is one of the words in
    src/protocol/producers.h."""
    send_ptx(bytes(image), as_bytes(ptx), producer.encode())


def name_source(text: str) -> str:
    """Calls C++ after its first kernel, as in "fill.cu", and gives no two texts the same name."""
    return os.fsdecode(choose_name(None, as_bytes(text)))


@contextlib.contextmanager
def nvrtc_left_alone() -> Iterator[None]:
    """For an adapter that itself does what src/inject/compilers/nvrtc.h describes."""
    leave_nvrtc_alone(True)
    try:
        yield
    finally:
        leave_nvrtc_alone(False)
