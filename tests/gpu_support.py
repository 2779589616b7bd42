"""Runs warpstep's GPU path: on the machine's own GPU if WARPSTEP_REAL_GPU is set, and otherwise on a stand-in.

The stand-in is a second warpstep, whose virtual GPU serves as the driver below the first one's tap."""

import os
import re
import subprocess

from support import WARPSTEP, Session, warpstep

IS_REAL = bool(os.environ.get("WARPSTEP_REAL_GPU"))
# The seed gives the stand-in's warps other turns than the engine above it gives them, as a real GPU's would have.
STAND_IN = () if IS_REAL else ("run", "--device", "cpu", "--seed", "7", WARPSTEP)
HOPPER = "-gencode arch=compute_90a,code=compute_90a"
HOPPER_DEBUG, HOPPER_OPTIMISED = f"-g -G {HOPPER}", f"-O3 -lineinfo {HOPPER}"


def on_gpu(command, *arguments, **options):
    return warpstep(*STAND_IN, command, "--device", "gpu", *arguments, **options)


class GpuSession(Session):
    @staticmethod
    def start(*arguments):
        return warpstep(*STAND_IN, "--device", "gpu", "--stats", *arguments, stderr=subprocess.STDOUT)

    @property
    def blocks(self):
        """How many ran on the GPU, and how many on the CPU."""
        return tuple(map(int, re.search(r"(\d+) blocks? ran on the GPU and (\d+) on the CPU", self.text).groups()))
