"""Has a script's own jiterator kernels compiled afresh, since warpstep gets their source only as NVRTC does."""

from __future__ import annotations

import functools
import os
from typing import Any


def adapt(jiterator: Any) -> None:
    original = jiterator._JittedFunction.__init__

    # PyTorch reads the variable when it first compiles a kernel.
    @functools.wraps(original)
    def create(*positional: Any, **named: Any) -> None:
        os.environ["USE_PYTORCH_KERNEL_CACHE"] = "0"
        original(*positional, **named)

    jiterator._JittedFunction.__init__ = create
