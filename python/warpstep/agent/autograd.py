"""Lets a launch from one of PyTorch's autograd threads be placed at the `backward()` that is waiting for it."""

from __future__ import annotations

import ctypes
from typing import Any


def adapt(autograd: Any) -> None:
    run_backward = autograd._engine_run_backward

    wrap = ctypes.PyDLL(None).warpstep_wrap_backward
    wrap.argtypes = [ctypes.py_object]
    wrap.restype = ctypes.py_object
    autograd._engine_run_backward = wrap(run_backward)
