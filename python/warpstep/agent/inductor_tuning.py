"""Does for torch.compile's autotuning what triton_tuning does for Triton's."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from warpstep.agent import triton_caches, triton_tuning
from warpstep.agent.own_cache import own_cache_folder


def adapt_benchmarker(benchmarker: Any) -> None:
    benchmark = benchmarker.benchmark_gpu

    @functools.wraps(benchmark)
    def benchmark_candidate(self: Any, _callable: Callable[[], Any], *arguments: Any, **options: Any) -> Any:
        with triton_tuning.benchmarking():
            if triton_tuning.can_time():
                return benchmark(self, _callable, *arguments, **options)
            _callable()

        time = triton_tuning.NOMINAL_TIME
        return [time] if options.get("return_mode") == "all" else time

    benchmarker.benchmark_gpu = benchmark_candidate


def keep_results_apart(local_store: Any) -> None:
    """The user's results are used, but those that are measured here go in warpstep's own cache."""
    read, write = local_store._get, local_store._put

    def own_path(path: str) -> str:
        return os.path.join(own_cache_folder("autotuning"), os.path.basename(path))

    local_store._get = lambda self, path: read(self, path) or read(self, own_path(path))
    local_store._put = lambda self, path, data: write(self, own_path(path), data)


def adapt(heuristics: Any) -> None:
    timing = sys.modules["torch._inductor.runtime.benchmarking"]
    results = sys.modules["torch._inductor.runtime.autotune_cache"]
    triton_caches.require(timing, "TritonBenchmarker", "InductorBenchmarker")
    triton_caches.require(results, "_should_use_remote_autotune_cache")
    triton_caches.require(results._LocalAutotuneCacheBackend, "_get", "_put")
    triton_caches.require(results.AutotuneCache, "create")

    adapt_benchmarker(timing.TritonBenchmarker)
    adapt_benchmarker(timing.InductorBenchmarker)

    setattr(results, "_should_use_remote_autotune_cache", lambda settings: False)
    if triton_caches.SHARES_USERS_CACHES:
        keep_results_apart(results._LocalAutotuneCacheBackend)
    else:
        # Nothing is timed, so nothing is worth keeping. A check must also see each candidate on every run.
        results.AutotuneCache.create = staticmethod(lambda *arguments, **options: None)
