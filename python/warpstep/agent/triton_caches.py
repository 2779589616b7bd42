"""Keeps what Triton compiles for warpstep out of the user's cache, and compiles that with line information.

When a real GPU runs the program at its own speed, the program's kernels are compiled and cached as without warpstep,
so that a cache which is warm stays so. Only the kernels that warpstep adds go in its own cache. Otherwise all do."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from warpstep.agent import link, triton_sources
from warpstep.agent.own_cache import own_cache_folder

SHARES_USERS_CACHES = link.ON_REAL_GPU and link.PURPOSE != "check"

# Each of these settings, if it is on, takes the PTX or its source lines away, or makes them misleading.
HARMFUL_KNOBS = {"disable_line_info": False, "store_binary_only": False, "dump_ir_extract_di_local_variables": False,
                 "use_ir_loc": None}

uses_own_cache = contextvars.ContextVar("uses_own_cache", default=not SHARES_USERS_CACHES)

knobs_lock = threading.RLock()

# Triton's other adapters do nothing without this one, because they would spoil the user's cache.
is_adapted = False


@contextlib.contextmanager
def using_own_cache() -> Iterator[None]:
    token = uses_own_cache.set(True)
    try:
        yield
    finally:
        uses_own_cache.reset(token)


@contextlib.contextmanager
def harmful_knobs_off() -> Iterator[None]:
    knobs = sys.modules["triton.knobs"].compilation
    with knobs_lock:
        harmful = [name for name in HARMFUL_KNOBS if getattr(knobs, name, None)]
        if harmful:
            # The knobs belong to the whole process, so other threads wait until they are back.
            with knobs.scope():
                for name in harmful:
                    setattr(knobs, name, HARMFUL_KNOBS[name])
                yield
            return
    yield


def with_places(make_key: Callable[..., str]) -> Callable[..., str]:
    """Triton's key leaves out where the functions are, so a copy of a script would be given the original's name."""

    def make_own_key(source: Any, *arguments: Any, **options: Any) -> str:
        key = make_key(source, *arguments, **options)
        if not uses_own_cache.get() or not triton_sources.has_functions(source):
            return key
        return key + ascii(triton_sources.extents_of(source))

    return make_own_key


def own_cache_manager(key: str) -> Any:
    """`key` is in hexadecimal, as for Triton's get_cache_manager."""
    cache = sys.modules["triton.runtime.cache"]
    manager = cache.FileCacheManager.__new__(cache.FileCacheManager)
    manager.key = cache._base32(key)
    manager.cache_dir = os.path.join(own_cache_folder("triton"), manager.key)
    manager.lock_path = os.path.join(manager.cache_dir, "lock")
    os.makedirs(manager.cache_dir, exist_ok=True)
    return manager


def adapt(triton: Any) -> None:
    compiler = sys.modules["triton.compiler.compiler"]
    build = sys.modules["triton.runtime.build"]
    users_cache_manager = compiler.get_cache_manager
    users_compile = compiler.compile
    require(sys.modules["triton.runtime.cache"], "FileCacheManager", "_base32")
    require(triton.knobs.compilation, "scope")
    require(triton.JITFunction, "get_capture_scope", "parse")

    def get_cache_manager(key: str) -> Any:
        return own_cache_manager(key) if uses_own_cache.get() else users_cache_manager(key)

    @functools.wraps(users_compile)
    def compile_kernel(src: Any, *arguments: Any, **options: Any) -> Any:
        if not uses_own_cache.get() and not triton_sources.is_relocated(src):
            return users_compile(src, *arguments, **options)

        with using_own_cache(), harmful_knobs_off():
            return users_compile(src, *arguments, **options)

    triton_sources.remember_sources(triton.JITFunction)
    for module in (compiler, build):
        setattr(module, "get_cache_manager", get_cache_manager)
    if hasattr(compiler, "get_cache_key"):
        setattr(compiler, "get_cache_key", with_places(compiler.get_cache_key))
    else:
        compiler.ASTSource.hash = with_places(compiler.ASTSource.hash)  # This is Triton 3.4.
    for module in (triton, sys.modules["triton.compiler"], compiler):
        setattr(module, "compile", compile_kernel)

    global is_adapted
    is_adapted = True


def require(owner: Any, *names: str) -> None:
    """Raises AttributeError now, before anything has been changed, and not in the middle of the program."""
    for name in names:
        getattr(owner, name)
