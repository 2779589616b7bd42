"""Moves torch.compile's caches to warpstep's own folder, whenever Triton's is moved (see triton_caches)."""

from __future__ import annotations

from typing import Any

from warpstep.agent import triton_caches
from warpstep.agent.own_cache import own_cache_folder


def adapt(folders: Any) -> None:
    """Inductor's other modules import these functions by name, which they have yet to do."""
    if triton_caches.SHARES_USERS_CACHES:
        return

    triton_caches.require(folders, "cache_dir", "triton_cache_dir")
    folders.cache_dir = lambda: own_cache_folder("inductor")
    folders.triton_cache_dir = lambda device: own_cache_folder("triton")
