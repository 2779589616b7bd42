"""Launches with the arrays of the library that its second argument names."""

import sys

import numpy

from frames_extension import load

extension = load()
expected = (numpy.arange(24).reshape(4, 6) * 1.5 - 7).astype("float32")

if sys.argv[2] == "cupy":
    import cupy
    to_device, to_host = cupy.asarray, cupy.asnumpy
elif sys.argv[2] == "numba":
    from numba import cuda
    to_device, to_host = cuda.to_device, lambda array: array.copy_to_host()
else:
    import torch
    to_device, to_host = lambda array: torch.from_numpy(array).cuda(), lambda tensor: tensor.cpu().numpy()


def work(x):
    batch = {"x": x, "labels": [to_device(numpy.array([1, 200], "uint8")), expected]}
    extension.launch(extension.allocate(32), 32)  # @launch
    print("unharmed", (to_host(batch["x"]) == expected).all())


work(to_device(expected))
