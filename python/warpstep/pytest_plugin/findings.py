"""Waits for the GPU, and asks warpstep what it has found. src/device/python/test_findings.h is the other side."""

from __future__ import annotations

import ctypes
import os
from dataclasses import dataclass
from time import monotonic, sleep

from warpstep.agent import link

# Work that is still waiting after this long is taken to wait for a later test, as a kernel that polls a flag may.
PATIENCE_SECONDS = 10
POLL_SECONDS = 0.005

# The driver's errors that last until the context is destroyed.
FAULTS = {700, 702, 710, 714, 715, 716, 717, 718, 719}


@dataclass(frozen=True)
class Finding:
    kind: str
    report: str


@dataclass(frozen=True)
class News:
    findings: list[Finding]
    has_faulted: bool  # No CUDA call of this process can succeed.
    known_kinds: list[str]


def synchronize() -> bool:
    """Gives whether a kernel has faulted.

    The wait brings out the fault of a kernel that has no PTX, and keeps one test's streams from racing with the next's.
    """
    try:
        driver = ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
    except OSError:
        return False

    context = ctypes.c_void_p()
    status = driver.cuCtxGetCurrent(ctypes.byref(context))
    if context.value:
        status = driver.cuCtxSynchronize()
    return status in FAULTS


def await_virtual_gpu() -> bool:
    """Gives whether a kernel has faulted. A call of the driver that could not succeed would itself be a finding."""
    deadline = monotonic() + PATIENCE_SECONDS
    while (work := link.ask("describe_test_work")["work"]) == "busy" and monotonic() < deadline:
        sleep(POLL_SECONDS)

    if work == "done":
        return synchronize()
    return bool(work == "faulted")


def take_news() -> News:
    """What has happened since the last call, in this process and in those that it has started."""
    has_faulted = synchronize() if link.ON_REAL_GPU else await_virtual_gpu()

    reply = link.ask("take_test_findings")
    findings = [Finding(each["kind"], each["report"]) for each in reply.get("findings", [])]
    return News(findings, has_faulted, reply.get("kinds", []))


def settle(excused: list[bool]) -> None:
    """Says of each of the latest findings whether its test was content with it."""
    if excused:
        link.ask("settle_test_findings", excused=excused)
