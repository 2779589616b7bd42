"""Lets a script say what its kernel's tiles should hold. `xp` is PyTorch if it is installed, and else NumPy."""

import pathlib
import sys

import numpy

from device_arrays import to_device, to_host, torch

xp = torch or numpy
generator = numpy.random.default_rng(7)


def exact(array):
    """The numbers in an array on the GPU, for `xp` to compute with in double precision."""
    return xp.asarray(to_host(array).astype("float64"))


def random(shape, dtype="float32"):
    return to_device(generator.standard_normal(shape), dtype)


def expect(mark, **tiles):
    """Saves tiles for the line with this mark, in the folder that is the script's first argument."""
    if len(sys.argv) > 1:
        numpy.savez(pathlib.Path(sys.argv[1]) / mark, **{name: numpy.asarray(tile) for name, tile in tiles.items()})


def report(result, reference, tolerance=1e-5):
    print("correct", numpy.allclose(to_host(result), numpy.asarray(reference), rtol=tolerance, atol=tolerance))
