"""Brings the kernels that torch.compile generates within reach of triton_launches.

Inductor compiles a kernel in a worker process or takes it from a cache, and either way is left without its Python
function. It also has a *static* launcher, which loads the machine code by itself and goes around Triton's."""

from __future__ import annotations

import contextlib
import functools
import pathlib
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from warpstep.agent import link, stops, triton_caches, triton_launches, triton_sources, triton_tuning


@contextlib.contextmanager
def noticing_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        link.notice_of_unknown_version("torch", "a kernel from torch.compile shows no variables", error)


def with_function(autotuner: Any) -> Any:
    """Gives an autotuner of the same kernel that has its Python function. Inductor writes the file again if need be."""
    return autotuner if autotuner.fn.fn is not None else autotuner._reload_kernel()


def restore_function(autotuner: Any, result: Any) -> None:
    """`result` is one configuration's compiled kernel, which Triton's own launcher is to launch."""
    kernel = result.kernel
    kernel.src.fn = with_function(autotuner).fn

    # A user's kernel has been copied into the generated file, but breakpoints and findings belong in the original.
    if autotuner.custom_kernel:
        triton_sources.relocate_copies(kernel.src)
        if not triton_caches.SHARES_USERS_CACHES:
            result.kernel = sys.modules["triton"].compile(*triton_launches.compilation_of(kernel))


class Detour:
    """Gives Triton's own launcher for one configuration of a statically launched kernel, while that could stop."""

    def __init__(self, autotuner: Any, static_launcher: Any) -> None:
        self.autotuner = autotuner
        self.static_launcher = static_launcher

    @functools.cached_property
    def source(self) -> Any:
        autotuner = with_function(self.autotuner)
        settings = autotuner._create_compile_meta(self.static_launcher.config)
        source = sys.modules["triton.compiler"].ASTSource(autotuner.fn, settings["signature"], settings["constants"])
        if autotuner.custom_kernel:
            triton_sources.relocate_copies(source)
        return source

    @functools.cached_property
    def query(self) -> stops.StopQuery:
        return stops.StopQuery(self.source.name, triton_sources.extents_of(self.source))

    @functools.cached_property
    def launcher(self) -> Any:
        with triton_caches.using_own_cache():
            return with_function(self.autotuner)._precompile_config(self.static_launcher.config).make_launcher()

    def choose_launcher(self) -> Any:
        with noticing_failure():
            if self.query.could_stop():
                return self.launcher

        # warpstep reads a kernel only once, and that is at its first launch while there is some breakpoint.
        if self in unsupplied:
            self.supply_static_kernel()
        return self.static_launcher

    def supply_static_kernel(self) -> None:
        unsupplied.discard(self)

        # The cache may have been deleted, and then the kernel has only what its machine code says.
        with noticing_failure(), contextlib.suppress(OSError):
            folders = sys.modules["torch._inductor.runtime.cache_dir_utils"]
            cache = folders.triton_cache_dir(self.autotuner.triton_meta["device"])
            for cubin in pathlib.Path(cache, self.static_launcher.cache_hash).glob("*.cubin"):
                triton_launches.supply(self.source, cubin.read_bytes(), cubin.with_suffix(".ptx").read_text())


# The detours whose static kernels warpstep has not been given.
unsupplied: weakref.WeakSet[Detour] = weakref.WeakSet()


def with_detour(autotuner: Any, launcher: Any) -> Any:
    is_new_static_launcher = getattr(launcher, "_is_static", False) and not hasattr(launcher, "warpstep_detour")
    if not triton_launches.IS_DEBUGGING or not link.ON_REAL_GPU or not is_new_static_launcher:
        return launcher

    detour = Detour(autotuner, launcher)
    unsupplied.add(detour)
    idle = stops.idle_flag()

    def launch(*arguments: Any, **options: Any) -> Any:
        if idle.value or triton_tuning.is_benchmarking.get():
            return launcher(*arguments, **options)
        return detour.choose_launcher()(*arguments, **options)

    vars(launch).update(vars(launcher), warpstep_detour=detour)
    return launch


def supply_before_captures(graph: Any) -> None:
    """A graph launches its kernels with no detour. If one of them is to stop later, this gives it names and source."""
    begin_capture = graph.capture_begin

    @functools.wraps(begin_capture)
    def supply_and_begin_capture(*arguments: Any, **options: Any) -> Any:
        for detour in list(unsupplied):
            detour.supply_static_kernel()
        return begin_capture(*arguments, **options)

    graph.capture_begin = supply_and_begin_capture


def adapt_autotuner(autotuner: Any, ordinary_result: type) -> None:
    make_launchers = autotuner._make_launchers
    descend = autotuner.coordinate_descent_tuning

    def make_reachable_launchers(self: Any) -> None:
        with noticing_failure():
            for result in self.compile_results:
                if isinstance(result, ordinary_result) and not self.launchers:
                    restore_function(self, result)

        make_launchers(self)
        self.launchers = [with_detour(self, launcher) for launcher in self.launchers]

    def descend_to_reachable_launcher(self: Any, *arguments: Any, **options: Any) -> Any:
        return with_detour(self, descend(self, *arguments, **options))

    autotuner._make_launchers = make_reachable_launchers
    autotuner.coordinate_descent_tuning = descend_to_reachable_launcher


def launch_own_kernels_through_triton(static_result: Any) -> None:
    can_launch: Callable[..., Any] = static_result.can_statically_launch

    def can_launch_statically(*arguments: Any, **options: Any) -> Any:
        return None if triton_caches.uses_own_cache.get() else can_launch(*arguments, **options)

    static_result.can_statically_launch = staticmethod(can_launch_statically)


def adapt(heuristics: Any) -> None:
    if not triton_caches.is_adapted:
        return

    triton_caches.require(heuristics, "TritonCompileResult")
    triton_caches.require(heuristics.StaticTritonCompileResult, "can_statically_launch")
    triton_caches.require(heuristics.CachingAutotuner, "_make_launchers", "_precompile_config",
                          "coordinate_descent_tuning")

    adapt_autotuner(heuristics.CachingAutotuner, heuristics.TritonCompileResult)
    launch_own_kernels_through_triton(heuristics.StaticTritonCompileResult)
    supply_before_captures(sys.modules["torch"].cuda.CUDAGraph)
