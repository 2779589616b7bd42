"""Kernels that misuse arrays of CuPy's pools. The argument names the case; `correct` is the twin of them all."""
import sys
import threading

import cupy
import numpy

module = cupy.RawModule(code=r'''
extern "C" __global__ void fill_indices(float *out, int first, int n) {
    int i = first + (int)threadIdx.x;
    if (i < n)
        out[i] = i;
}
extern "C" __global__ void count_positive(const float *values, int *count) {
    if (values[threadIdx.x] > 0)
        atomicAdd(count, 1);
}''')


def fill(out, n, first=0):
    module.get_function("fill_indices")((1,), (256,), (out, numpy.int32(first), numpy.int32(n)))  # @fill


def count_positive(values, n):
    count = cupy.zeros(1, numpy.int32)
    module.get_function("count_positive")((1,), (n,), (values, count))
    return int(count.get()[0])


def overrun():
    out = cupy.zeros((4, 32), numpy.float32)  # @overrun
    neighbour = cupy.zeros(128, numpy.float32)
    fill(out, 129)
    print("neighbour", neighbour.get()[0])


def underrun():
    neighbour = cupy.zeros(128, numpy.float32)
    out = cupy.zeros(100, numpy.float32)  # @underrun
    fill(out, 100, first=-1)
    print("neighbour", neighbour.get()[-1])


def use_after_free():
    old = cupy.zeros(128, numpy.float32)  # @old
    address = numpy.uint64(old.data.ptr)
    del old  # @del
    new = cupy.zeros(128, numpy.float32)
    fill(address, 128)
    print("new", new.get()[1])


def read_of_empty():
    # The pool is left with nothing but written memory.
    for _ in range(1100):
        cupy.zeros(128, numpy.float32)
    values = cupy.empty(128, numpy.float32)  # @empty
    fill(values, 127)
    count_positive(values, 128)


def own_pool():
    def work():
        with cupy.cuda.using_allocator(cupy.cuda.MemoryPool().malloc):
            fill(cupy.zeros(3, numpy.float32), 4)  # @own_pool

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


def long_copy():
    out = cupy.zeros(100, numpy.float32)  # @long_copy
    out.data.copy_from_host(numpy.zeros(101, numpy.float32).ctypes.data, 404)


def correct():
    pool = cupy.get_default_memory_pool()
    before = pool.used_bytes()
    for size in (1, 100, 128, 256, 100):
        values = cupy.empty(size, numpy.float32)
        fill(values, size)
        print(count_positive(values[size // 2:], size - size // 2), pool.used_bytes() - before)

    # A graph goes on using what was allocated and freed while it was captured.
    with cupy.cuda.Stream(non_blocking=True) as stream:
        fill(cupy.empty(128, numpy.float32), 128)
        stream.begin_capture()
        fill(cupy.empty(128, numpy.float32), 128)
        stream.end_capture().launch()
        stream.synchronize()

    del values
    print(pool.used_bytes() - before)

    try:
        cupy.empty(1 << 45, numpy.uint8)
    except cupy.cuda.memory.OutOfMemoryError:
        print("too large")

    limited = cupy.cuda.MemoryPool()
    limited.set_limit(1024)
    with cupy.cuda.using_allocator(limited.malloc):
        for _ in range(4):
            fill(cupy.empty(256, numpy.float32), 256)
    limited.free_all_blocks()
    print(limited.total_bytes())


# The first arrays are cut from one allocation, as they are in a pool that has been in use.
cupy.empty(1 << 20, numpy.uint8)
globals()[sys.argv[1]]()
