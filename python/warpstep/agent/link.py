"""The agent's way to warpstep, through the shim or the tap. src/protocol/python.h describes the messages."""

from __future__ import annotations

import ctypes
import functools
import json
import os
import sys
from typing import Any

# What the program is being run for: "run", "check" or "debug".
PURPOSE = os.environ.get("WARPSTEP_PURPOSE", "run")
ON_REAL_GPU = "WARPSTEP_TAP_SOCKET" in os.environ

# Both hold when the virtual GPU stands in for a real one, as it does in warpstep's tests.
HAS_VIRTUAL_GPU = "WARPSTEP_SOCKET" in os.environ

# The shim and the tap are preloaded, so their functions are among the program's own.
injected = ctypes.CDLL(None)
injected.free.argtypes = [ctypes.c_void_p]
injected.free.restype = None


def declare(name: str, result: Any, *parameters: Any) -> Any:
    """Gives one of the functions that the shim and the tap export, by its name without the prefix."""
    function = injected[f"warpstep_{name}"]
    function.restype = result
    function.argtypes = parameters
    return function


send_request = declare("ask", ctypes.c_void_p, ctypes.c_char_p)


class LinkError(Exception):
    """warpstep has turned a request down."""


def ask(request: str, **members: Any) -> dict[str, Any]:
    """The reply is empty in a process that warpstep does not follow, such as a forked child on a real GPU."""
    question = json.dumps({"request": request, **members}, ensure_ascii=False)
    address = send_request(question.encode(errors="replace"))
    if not address:
        return {}

    reply: dict[str, Any] = json.loads(ctypes.string_at(address))
    injected.free(address)
    if "error" in reply:
        raise LinkError(reply["error"])
    return reply


@functools.cache
def notice(text: str) -> None:
    """Tells the user, once."""
    ask("notice", text=text)


def notice_of_unknown_version(module: str, loss: str, error: Exception) -> None:
    library = module.partition(".")[0]
    version = getattr(sys.modules.get(library), "__version__", "of this version")
    notice(f"{library} {version} is not as warpstep knows it, so {loss} ({type(error).__name__}: {error}).")
