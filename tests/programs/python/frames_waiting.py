"""Uses CUDA, and then goes round in Python until its input has a line."""

import select
import sys

from frames_extension import load


def wait():
    laps = 0
    print("waiting", flush=True)
    while not select.select([sys.stdin], [], [], 0.01)[0]:
        laps += 1
    print("done")


load().allocate(1)
wait()  # @wait
