"""Copies a kernel's results to a NumPy array, and changes one of them there."""

import cupy
import numpy

kernels = cupy.RawModule(code='''
extern "C" __global__ void square(float *x) {
    x[threadIdx.x] *= x[threadIdx.x];  // @square
}
extern "C" __global__ void finish(float *x) {
    x[0] = 1;
}''')

on_device = cupy.asarray(numpy.arange(32, dtype="float32").reshape(4, 8))
kernels.get_function("square")((1,), (32,), (on_device,))
on_host = on_device.get()  # @get
on_host[0, 1] = 5
kernels.get_function("finish")((1,), (1,), (on_device,))
