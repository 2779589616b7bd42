"""Brings the kernels that torch.compile generates within reach of triton_launches.

Inductor compiles a kernel in a worker process or takes it from a cache, and either way is left without its Python
function. It also has a *static* launcher, which loads the machine code by itself and goes around Triton's."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from warpstep.agent import link, stops, triton_caches, triton_launches, triton_sources, triton_tuning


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

    def __init__(self, autotuner: Any, config: Any) -> None:
        self.autotuner = autotuner
        self.config = config

    @functools.cached_property
    def query(self) -> stops.StopQuery:
        function = with_function(self.autotuner).fn
        source = sys.modules["triton.compiler"].ASTSource(function, {})
        if self.autotuner.custom_kernel:
            triton_sources.relocate_copies(source)
        return stops.StopQuery(function.__name__, triton_sources.extents_of(source))

    @functools.cached_property
    def launcher(self) -> Any:
        with triton_caches.using_own_cache():
            return with_function(self.autotuner)._precompile_config(self.config).make_launcher()

    def find_launcher(self) -> Any:
        try:
            return self.launcher if self.query.could_stop() else None
        except Exception as error:
            link.notice_of_unknown_version("torch", "a kernel from torch.compile shows no variables", error)
            return None


def with_detour(autotuner: Any, launcher: Any) -> Any:
    if not getattr(launcher, "_is_static", False) or hasattr(launcher, "warpstep_detour"):
        return launcher
    detour = Detour(autotuner, launcher.config)
    can_stop = stops.tap.warpstep_stops_version

    def launch(*arguments: Any, **options: Any) -> Any:
        if can_stop() and not triton_tuning.is_benchmarking.get():
            return (detour.find_launcher() or launcher)(*arguments, **options)
        return launcher(*arguments, **options)

    vars(launch).update(vars(launcher), warpstep_detour=detour)
    return launch


def adapt_autotuner(autotuner: Any, ordinary_result: type) -> None:
    make_launchers = autotuner._make_launchers
    descend = autotuner.coordinate_descent_tuning

    def make_reachable_launchers(self: Any) -> None:
        try:
            for result in self.compile_results:
                if isinstance(result, ordinary_result) and not self.launchers:
                    restore_function(self, result)
        except Exception as error:
            link.notice_of_unknown_version("torch", "a kernel from torch.compile shows no variables", error)

        make_launchers(self)
        if link.ON_REAL_GPU:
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
