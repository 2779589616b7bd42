"""Supplies warpstep with each Triton kernel as it is loaded, and chooses at each launch which compilation of it runs.

The *plain* kernel is the one that the program asked for. The *marked* one (triton_marks) lets the debugger show tiles.
It is compiled when a launch could first stop, and the program never sees it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from warpstep.agent import link, stops, triton_caches, triton_description, triton_sources, triton_tuning
from warpstep.agent.supplies import supply_ptx

IS_DEBUGGING = link.PURPOSE == "debug"


def supply(source: Any, cubin: bytes, ptx: str) -> None:
    if triton_sources.has_functions(source):
        triton_sources.supply_sources(source)
        if "// warpstep.triton " not in ptx:
            ptx = triton_description.add_description(ptx, source)
    supply_ptx(cubin, ptx, "triton")


def with_tuples(value: Any) -> Any:
    return tuple(map(with_tuples, value)) if isinstance(value, list) else value


def compilation_of(kernel: Any) -> tuple[Any, Any, dict[str, Any]]:
    """The arguments of triton.compile that gave the kernel. Its metadata has the options, but has been through JSON."""
    options = {name: with_tuples(value) for name, value in kernel.metadata._asdict().items()}
    return kernel.src, kernel.metadata.target, options


def compile_again(kernel: Any, compile_kernel: Callable[..., Any]) -> Any:
    """Gives the kernel loaded, from warpstep's own cache."""
    with triton_caches.using_own_cache():
        with triton_caches.harmful_knobs_off():
            again = compile_kernel(*compilation_of(kernel))
        again._init_handles()
    return again


def compile_for_debugging(kernel: Any) -> Any:
    try:
        from warpstep.agent import triton_marks
        return compile_again(kernel, triton_marks.compile_marked)
    except Exception as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        link.notice(f"{kernel.name} runs as Triton optimised it, and shows only its arguments. It could not be "
                    f"compiled to show its tiles ({type(error).__name__}: {reason}).")

    # The program's own may have come from the user's cache, with no lines or with those of another file.
    return compile_again(kernel, sys.modules["triton"].compile) if triton_caches.SHARES_USERS_CACHES else kernel


class ChoosingLauncher:
    """Stands in for a kernel's launcher."""

    def __init__(self, kernel: Any, launcher: Any) -> None:
        self.kernel = kernel
        self.launcher = launcher
        self.idle = stops.idle_flag() if link.ON_REAL_GPU else None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.launcher, name)

    def __call__(self, *arguments: Any) -> None:
        if triton_tuning.is_benchmarking.get() and triton_tuning.SKIPS_BENCHMARKS:
            return

        launcher = self.launcher
        try:
            if self.could_stop():
                launcher, arguments = self.launch_for_debugging(*arguments)
        except Exception as error:
            link.notice_of_unknown_version("triton", "its kernels show no variables", error)
        launcher(*arguments)

    def could_stop(self) -> bool:
        if not IS_DEBUGGING or (self.idle is not None and self.idle.value):
            return False
        if triton_tuning.is_benchmarking.get() or not triton_sources.has_functions(self.kernel.src):
            return False

        # On the virtual GPU any launch can stop, at a bad access or at Ctrl-C.
        return not link.ON_REAL_GPU or self.query.could_stop()

    def launch_for_debugging(self, x: int, y: int, z: int, stream: int, function: int, metadata: Any,
                             *rest: Any) -> tuple[Any, tuple[Any, ...]]:
        """Gives the launcher and the arguments of the launch that takes this one's place."""
        if function != self.kernel.function or metadata != self.kernel.packed_metadata:
            raise TypeError("its launcher takes other arguments")

        kernel = self.kernel_for_debugging
        return kernel.run.launcher, (x, y, z, stream, kernel.function, kernel.packed_metadata, *rest)

    @functools.cached_property
    def query(self) -> stops.StopQuery:
        return stops.StopQuery(self.kernel.name, triton_sources.extents_of(self.kernel.src))

    @functools.cached_property
    def kernel_for_debugging(self) -> Any:
        return compile_for_debugging(self.kernel)


def adapt(triton: Any) -> None:
    if not triton_caches.is_adapted:
        return

    compiled_kernel = triton.compiler.CompiledKernel
    load = compiled_kernel._init_handles

    # Since Triton 3.5, `run` is a property that stands before the launcher.
    launcher_name = "_run" if hasattr(compiled_kernel, "run") else "run"

    @functools.wraps(load)
    def supply_and_load(kernel: Any) -> None:
        if kernel.module is not None:
            return

        try:
            if "ptx" in kernel.asm:
                supply(kernel.src, kernel.kernel, kernel.asm["ptx"])
        except Exception as error:
            link.notice_of_unknown_version("triton", "a kernel's arguments have no names", error)
        load(kernel)

        launcher = vars(kernel).get(launcher_name)
        if launcher:
            setattr(kernel, launcher_name, ChoosingLauncher(kernel, launcher))

    compiled_kernel._init_handles = supply_and_load
