"""Asks whether a kernel could stop on a real GPU, so that it can be compiled for debugging only then."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any

from warpstep.agent import link

# These calls are made for each launch and never wait, so they keep the interpreter's lock.
tap = ctypes.PyDLL(None)

if link.ON_REAL_GPU:
    tap.warpstep_idle_flag.restype = ctypes.c_void_p
    tap.warpstep_stops_version.restype = ctypes.c_uint64
    tap.warpstep_let_launches_pass.argtypes = [ctypes.c_bool]
    tap.warpstep_let_launches_pass.restype = ctypes.c_bool


def idle_flag() -> ctypes.c_uint32:
    """Its value is true while there is no breakpoint at all."""
    return ctypes.c_uint32.from_address(tap.warpstep_idle_flag())


class StopQuery:
    """Remembers the answer for one kernel until the breakpoints may have changed."""

    def __init__(self, kernel: str, functions: list[dict[str, Any]]) -> None:
        """Each function that the kernel is made of has a "name", a "file", a "first_line" and a "last_line"."""
        self.kernel = kernel
        self.functions = functions
        self.version = 0
        self.answer = False

    def could_stop(self) -> bool:
        version = tap.warpstep_stops_version()
        if version and version != self.version:
            reply = link.ask("could_stop", kernel=self.kernel, functions=self.functions)
            self.answer = reply.get("could_stop", False)
            self.version = version
        return bool(version) and self.answer


@contextlib.contextmanager
def launches_passing() -> Iterator[None]:
    """This thread's launches go straight to the GPU meanwhile, whatever the breakpoints."""
    previous = tap.warpstep_let_launches_pass(True)
    try:
        yield
    finally:
        tap.warpstep_let_launches_pass(previous)
