"""Starts the agent. The shim or the tap runs this file, before the user's code and with the package on no path."""

import os
import sys

OLDEST_PYTHON = (3, 9)


def start() -> None:
    # The shim or the tap hears this, and tests its reading of frames on this one.
    sys.audit("warpstep.start")

    package_parent = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
    sys.path.insert(0, package_parent)
    try:
        from warpstep.agent import libraries
    finally:
        sys.path.remove(package_parent)

    libraries.watch()


# The tests load both the shim and the tap, and each runs this.
if sys.version_info >= OLDEST_PYTHON and "warpstep.agent" not in sys.modules:
    start()
