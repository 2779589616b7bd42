"""Keeps CuPy from its accelerators on the virtual GPU. They are machine code alone, and CuPy can do without them."""

from __future__ import annotations

import os
from typing import Any

from warpstep.agent import link


def adapt(core: Any) -> None:
    if link.HAS_VIRTUAL_GPU and "CUPY_ACCELERATORS" not in os.environ:
        core.set_routine_accelerators([])
        core.set_reduction_accelerators([])
