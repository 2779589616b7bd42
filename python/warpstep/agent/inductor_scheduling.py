"""Keeps the kernels that Inductor tries out, to see which operations are worth fusing, from stopping."""

from __future__ import annotations

import functools
from typing import Any

from warpstep.agent import triton_tuning


def adapt(scheduling: Any) -> None:
    schedule = scheduling.Scheduler.__init__

    @functools.wraps(schedule)
    def schedule_without_stops(*arguments: Any, **options: Any) -> None:
        with triton_tuning.benchmarking():
            schedule(*arguments, **options)

    scheduling.Scheduler.__init__ = schedule_without_stops
