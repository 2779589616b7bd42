"""Keeps the launches that only time a kernel from stopping, and from being repeated where their time means nothing."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import inspect
import math
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from warpstep.agent import link, stops, triton_caches

# The virtual GPU runs an autotuner's launches only to check them.
SKIPS_BENCHMARKS = not link.ON_REAL_GPU and link.PURPOSE != "check"

# Each candidate is said to take this many milliseconds when it cannot be timed, so the first that fits is chosen.
NOMINAL_TIME = 1.0

is_benchmarking = contextvars.ContextVar("is_benchmarking", default=False)


def can_time() -> bool:
    """Triton's timing needs PyTorch."""
    torch = sys.modules.get("torch")
    return triton_caches.SHARES_USERS_CACHES and torch is not None and bool(torch.cuda.is_available())


@contextlib.contextmanager
def benchmarking() -> Iterator[None]:
    token = is_benchmarking.set(True)
    try:
        with stops.launches_passing() if triton_caches.SHARES_USERS_CACHES else contextlib.nullcontext():
            yield
    finally:
        is_benchmarking.reset(token)


def try_candidate(launch: Callable[[], Any], quantiles: tuple[float, ...]) -> list[float]:
    launch()
    return [NOMINAL_TIME] * len(quantiles)


def adapt_autotuner(autotuner: Any) -> None:
    bench = autotuner._bench
    check_disk_cache = autotuner.check_disk_cache

    def bench_candidate(self: Any, *arguments: Any, **options: Any) -> Any:
        if can_time():
            with benchmarking():
                return bench(self, *arguments, **options)

        # `nargs` is new for each launch. Once a candidate fits, the rest need not even be compiled.
        if SKIPS_BENCHMARKS and getattr(self, "warpstep_tuned_for", None) is self.nargs:
            return [math.inf] * 3

        self.do_bench = try_candidate
        with benchmarking():
            times = bench(self, *arguments, **options)
        if math.inf not in times:
            self.warpstep_tuned_for = self.nargs
        return times

    def use_disk_cache(self: Any, key: Any, candidates: Any, bench_all: Callable[[], None]) -> Any:
        # Triton 3.4 gives no way to keep the results out of the user's cache.
        if can_time() and hasattr(sys.modules[autotuner.__module__], "get_cache_manager"):
            return check_disk_cache(self, key, candidates, bench_all)
        bench_all()
        return False

    autotuner._bench = bench_candidate
    autotuner.check_disk_cache = use_disk_cache


class ResultsCache:
    """Reads the user's autotuning results and warpstep's, but writes only warpstep's."""

    def __init__(self, users_cache_manager: Callable[[str], Any], key: str) -> None:
        self.users = users_cache_manager(key)
        self.own = triton_caches.own_cache_manager(key)
        self.put = self.own.put

    def get_file(self, name: str) -> Any:
        return self.users.get_file(name) or self.own.get_file(name)


def adapt_timer(testing: Any, name: str) -> None:
    """A program's own call of do_bench may be its only launch of a kernel, so that can stop, once."""
    timer = getattr(testing, name)
    signature = inspect.signature(timer)
    summarise = testing._summarize_statistics

    @functools.wraps(timer)
    def time_function(*arguments: Any, **options: Any) -> Any:
        bound = signature.bind(*arguments, **options)
        bound.apply_defaults()
        function = bound.arguments["fn"]

        if can_time():
            if stops.tap.warpstep_stops_version() and not is_benchmarking.get():
                function()
            with benchmarking():
                return timer(*arguments, **options)

        link.notice(f"triton.testing.{name} calls its function only once here, and its times are not a GPU's.")
        start = time.perf_counter()
        function()
        milliseconds = (time.perf_counter() - start) * 1000
        return summarise([milliseconds], bound.arguments["quantiles"], bound.arguments["return_mode"])

    setattr(testing, name, time_function)


def adapt(triton: Any) -> None:
    if not triton_caches.is_adapted:
        return

    tuning = sys.modules["triton.runtime.autotuner"]
    triton_caches.require(tuning.Autotuner, "_bench", "check_disk_cache", "do_bench")
    triton_caches.require(triton.testing, "do_bench", "do_bench_cudagraph", "_summarize_statistics")

    adapt_autotuner(tuning.Autotuner)
    if hasattr(tuning, "get_cache_manager"):
        setattr(tuning, "get_cache_manager", functools.partial(ResultsCache, tuning.get_cache_manager))
    adapt_timer(triton.testing, "do_bench")
    adapt_timer(triton.testing, "do_bench_cudagraph")
