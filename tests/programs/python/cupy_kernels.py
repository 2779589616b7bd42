"""Launches a kernel of each kind that CuPy compiles, and prints what they make. Arguments choose among them."""
import pathlib
import sys

import cupy
import cupyx.jit

SCALE = r'''
#define OFFSET 7
extern "C" __global__ void scale(float *out, int n) {
    int i = threadIdx.x;
    float doubled = 2.0f * i;
    if (i <= n)
        out[i] = doubled + OFFSET;  // @store
}
'''

SQUARE = """\
#define OFFSET 9
template <class T> __global__ void square(T *out) {
    T side = threadIdx.x + OFFSET;
    out[threadIdx.x] = side * side;  // @square
}
"""


def raw(backend="nvrtc", options=(), count=4):
    out = cupy.zeros(count, cupy.float32)
    cupy.RawKernel(SCALE, "scale", options, backend=backend)((1,), (4,), (out, cupy.int32(count)))
    return out


def template():
    out = cupy.zeros(4, cupy.int64)
    cupy.RawModule(code=SQUARE, name_expressions=["square<long>"]).get_function("square<long>")((1,), (4,), (out,))
    return out


def formatted():
    out = cupy.zeros(4, cupy.int32)
    for step in (3, 5):
        code = f'extern "C" __global__ void add(int *out) {{\n int step = {step};\n out[threadIdx.x] += step;\n}}'
        cupy.RawKernel(code, "add")((1,), (4,), (out,))
    return out


def from_file():
    out = cupy.zeros(4, cupy.int32)
    cupy.RawKernel((pathlib.Path(__file__).parent / "cupy_cube.cu").read_text(), "cube")((1,), (4,), (out,))
    return out


def elementwise():
    kernel = cupy.ElementwiseKernel("T x", "T y", "T half = x / 2;\ny = half + 1;", "halve")
    return kernel(cupy.arange(4, dtype=cupy.float32))


def reduction():
    return cupy.ReductionKernel("T x", "T y", "x * x", "a + b", "y = a", "0", "norm2")(cupy.arange(4))


@cupyx.jit.rawkernel()
def triple(out):
    out[cupyx.jit.threadIdx.x] = 3 * cupyx.jit.threadIdx.x


def jitted():
    out = cupy.zeros(4, cupy.int32)
    triple((1,), (4,), (out,))
    return out


KINDS = {
    "raw": raw, "nvcc": lambda: raw("nvcc"), "lineinfo": lambda: raw(options=("-lineinfo",)),
    "linked": lambda: raw(options=("-rdc=true",)), "overrun": lambda: raw(count=3), "template": template,
    "formatted": formatted, "file": from_file, "elementwise": elementwise, "reduction": reduction, "jit": jitted,
    "sum": lambda: (cupy.arange(100) + 1).sum(),
    "scans": lambda: cupy.ones((3, 77)).cumsum(axis=1).nonzero()[1].max(),
}
for kind in sys.argv[1:]:
    print(kind, KINDS[kind]().tolist())
