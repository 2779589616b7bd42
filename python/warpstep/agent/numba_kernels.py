"""Has Numba compile its kernels with lines, into a cache of warpstep's own, and supplies their PTX and sources.

Under the debugger, each kernel also gets a twin (src/inject/compilers/nvrtc.h). It is made from the same intermediate
code, without optimisation. debug=True is not used, since it changes what a kernel does, as on a division by zero."""

from __future__ import annotations

import functools
import hashlib
import importlib
import linecache
import os
import re
from typing import Any

from warpstep.agent import link, supplies
from warpstep.agent.numba_variables import SLOT_PREFIX, SPOILT
from warpstep.agent.own_cache import own_cache_folder

STORE_TO_SLOT = re.compile(rf'^(\s*store) (?=.* %"{re.escape(SLOT_PREFIX)}[^"]*"(,|$))', re.MULTILINE)


@functools.cache
def supply_script(path: str) -> None:
    """A notebook's cells are in Python's cache of lines too."""
    lines = linecache.getlines(path)
    if lines:
        supplies.supply_source(os.path.abspath(path), "".join(lines))


def add_lines(dispatcher_class: Any) -> None:
    original = dispatcher_class.__init__

    @functools.wraps(original)
    def create(dispatcher: Any, function: Any, targetoptions: dict[str, Any], *positional: Any, **named: Any) -> None:
        if not targetoptions.get("debug"):
            targetoptions = {**targetoptions, "lineinfo": True}
        original(dispatcher, function, targetoptions, *positional, **named)
        supply_script(function.__code__.co_filename)

    dispatcher_class.__init__ = create


def move_cache(cache_class: Any) -> None:
    original = cache_class.__init__
    name = f"numba-{'cpu' if link.HAS_VIRTUAL_GPU else 'gpu'}{'-debug' if link.PURPOSE == 'debug' else ''}"

    @functools.wraps(original)
    def create(cache: Any, *positional: Any, **named: Any) -> None:
        original(cache, *positional, **named)
        try:
            digest = hashlib.sha256(os.fsencode(cache._cache_path)).hexdigest()[:16]
            folder, files = own_cache_folder(f"{name}/{digest}"), cache._cache_file
            files._index_path = os.path.join(folder, files._index_name)
            cache._cache_path = files._cache_path = folder
        except AttributeError:
            cache.disable()

    cache_class.__init__ = create


def make_twin(library: Any, ptx: str) -> str:
    """A volatile store keeps its slot in memory, where the debug information can always find it."""
    modules = [STORE_TO_SLOT.sub(r"\1 volatile ", module).replace("DebugDirectivesOnly", "FullDebug")
               for module in library.llvm_strs]
    target = re.search(r"^\.target sm_(\w+)", ptx, re.MULTILINE)
    if not target or any(SPOILT in module for module in modules):
        return ""

    # With -g, NVVM takes only one module. The modules ask for debug information themselves.
    options = {**library._nvvm_options, "arch": f"compute_{target[1]}", "opt": 0}
    options.pop("g", None)
    twin: bytes = importlib.import_module("numba.cuda.cudadrv.nvvm").compile_ir(modules, **options)
    return twin.decode().strip("\0")


def supply_code(library: Any, image: Any) -> None:
    ptx = library.get_asm_str()
    twin = make_twin(library, ptx) if link.PURPOSE == "debug" else ""

    # Under debug=True, numba-cuda gives several modules' PTX in one text, and the cubin keeps each.
    if not twin and "g" not in library._nvvm_options:
        twin = ptx

    # The first serves a kernel that is linked with other files, and the second one whose link warpstep has not seen.
    supplies.supply_ptx(ptx.encode(), twin, "numba")
    if not library._linking_files:
        supplies.supply_ptx(getattr(image, "code", image), twin, "numba")


def supply_each_kernel(library_class: Any) -> None:
    original = library_class.get_cubin

    @functools.wraps(original)
    def get_cubin(library: Any, *positional: Any, **named: Any) -> Any:
        image = original(library, *positional, **named)
        try:
            supply_code(library, image)
        except Exception as error:
            link.notice_of_unknown_version("numba", "some of its kernels show no variables", error)
        return image

    library_class.get_cubin = get_cubin


def adapt(dispatcher: Any) -> None:
    dispatcher_class, cache_class = dispatcher.CUDADispatcher, dispatcher.CUDACache
    supply_each_kernel(importlib.import_module("numba.cuda.codegen").CUDACodeLibrary)
    move_cache(cache_class)
    add_lines(dispatcher_class)
