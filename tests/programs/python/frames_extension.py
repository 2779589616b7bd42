"""Loads frames_extension.cu, whose path is the script's first argument."""

import ctypes
import sys


def load(holds_gil=False):
    extension = (ctypes.PyDLL if holds_gil else ctypes.CDLL)(sys.argv[1])
    extension.allocate.restype = ctypes.c_void_p
    extension.release.argtypes = [ctypes.c_void_p]
    extension.launch.argtypes = extension.fetch.argtypes = [ctypes.c_void_p, ctypes.c_int]
    extension.fetch.restype = ctypes.c_float
    return extension
