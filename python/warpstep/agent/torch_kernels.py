"""Keeps the kernels that PyTorch compiles with NVRTC, as its jiterator does, in a cache of warpstep's own.

Those in the user's cache have no PTX, and those that warpstep has seen compiled have lines that the user did not ask
for."""

from __future__ import annotations

import os
from types import ModuleType

from warpstep.agent.own_cache import own_cache_folder


def adapt(torch: ModuleType) -> None:
    os.environ["PYTORCH_KERNEL_CACHE_PATH"] = own_cache_folder("torch-kernels")
