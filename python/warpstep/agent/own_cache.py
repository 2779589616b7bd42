"""The folder where warpstep keeps what it has the libraries compile, apart from the user's own caches."""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import tempfile


@functools.cache
def own_cache_folder(name: str) -> str:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.path.abspath(os.path.join(base, "warpstep", name))
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError:
        pass
    if os.access(folder, os.W_OK):
        return folder

    # The home folder may be read-only, as in a container. Nothing is then kept between runs.
    folder = tempfile.mkdtemp(prefix=f"warpstep-{name}-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
