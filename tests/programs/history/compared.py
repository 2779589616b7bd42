"""A CuPy kernel that leaves out its last lane, and NumPy's answer."""

import cupy
import numpy

twice = cupy.RawKernel(r'''
extern "C" __global__ void twice(const float *in, float *out) {
    int i = blockIdx.x * 32 + threadIdx.x;
    out[i] = threadIdx.x == 31 ? 0 : 2 * in[i];  // @store
}''', "twice")

numbers = numpy.arange(1, 257, dtype="float32").reshape(8, 32)
expected = numbers * 2
source, out = cupy.asarray(numbers), cupy.asarray(expected)
twice((8,), (32,), (source, out))
result = out.get()
result[0, 0] = -1
twice((1,), (32,), (source, source))
