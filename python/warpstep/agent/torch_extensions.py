"""Has PyTorch build an extension's kernels with lines, or with -G for the debugger, in a folder of warpstep's own."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from warpstep.agent import link, source_homes
from warpstep.agent.own_cache import own_cache_folder

LINE_OPTIONS = {"-G", "--device-debug", "-lineinfo", "--generate-line-info"}
NEEDED_PARAMETERS = {"name", "extra_cuda_cflags", "extra_include_paths", "build_directory", "is_python_module"}


def as_list(sources: Any) -> list[Any]:
    return [sources] if isinstance(sources, (str, os.PathLike)) else list(sources or [])


def has_kernels(arguments: dict[str, Any]) -> bool:
    paths = as_list(arguments.get("sources"))
    return bool(arguments.get("cuda_sources")) or any(os.fspath(path).endswith(".cu") for path in paths)


def is_wanted_in_its_folder(arguments: dict[str, Any]) -> bool:
    """What is not imported may be fetched from the folder that the user has named."""
    return bool(arguments["build_directory"]) and not arguments["is_python_module"]


def choose_options(given: list[str]) -> list[str]:
    if LINE_OPTIONS.intersection(word for option in given for word in option.split()):
        return []

    # On a real GPU, -G would slow the kernels even while nothing can stop them.
    if link.PURPOSE == "debug" and (not link.ON_REAL_GPU or link.ask("has_breakpoints").get("has_breakpoints")):
        return ["-G"]
    return ["-lineinfo"]


def choose_folder(arguments: dict[str, Any], options: list[str]) -> str:
    """Each way of building has a folder of its own, so that going from one to another rebuilds nothing."""
    ways = (sys.prefix, sys.modules["torch"].__version__, link.HAS_VIRTUAL_GPU, options, arguments["build_directory"])
    digest = hashlib.sha256(repr(ways).encode()).hexdigest()[:12]
    return own_cache_folder(f"torch-extensions/{arguments['name']}-{digest}")


@contextlib.contextmanager
def folder_locked(folder: str) -> Iterator[None]:
    """PyTorch's own lock is a file, and it would wait for ever for one that a killed run has left."""
    with open(os.path.join(folder, "warpstep.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with contextlib.suppress(FileNotFoundError):
            os.remove(os.path.join(folder, "lock"))
        yield


def with_homes(sources: list[str]) -> list[str]:
    homes = [source_homes.find_written_home(source) for source in sources]
    if not any(homes):
        return sources

    # A source would otherwise go on counting the lines of the one before it.
    return [(home or source_homes.invent_home(source, "torch")).place(source)
            for source, home in zip(sources, homes)]


def building_for_warpstep(original: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(original)
    missing = NEEDED_PARAMETERS - set(signature.parameters)
    if missing:
        raise TypeError(f"{original.__name__} takes no {' or '.join(sorted(missing))}")

    @functools.wraps(original)
    def build(*positional: Any, **named: Any) -> Any:
        call = signature.bind(*positional, **named)
        call.apply_defaults()
        arguments = call.arguments
        if not has_kernels(arguments) or is_wanted_in_its_folder(arguments):
            return original(*positional, **named)

        given = as_list(arguments["extra_cuda_cflags"])
        options = [*given, *choose_options(given)]
        folder = choose_folder(arguments, options)
        if arguments["build_directory"]:
            users_folder = os.path.abspath(arguments["build_directory"])
            arguments["extra_include_paths"] = [*as_list(arguments["extra_include_paths"]), users_folder]
        if arguments.get("cuda_sources"):
            arguments["cuda_sources"] = with_homes(as_list(arguments["cuda_sources"]))
        arguments.update(extra_cuda_cflags=options, build_directory=folder)

        with folder_locked(folder):
            return original(*call.args, **call.kwargs)

    return build


def adapt(cpp_extension: Any) -> None:
    load, load_inline = building_for_warpstep(cpp_extension.load), building_for_warpstep(cpp_extension.load_inline)
    cpp_extension.load, cpp_extension.load_inline = load, load_inline
