"""Triton kernels that misuse PyTorch's tensors. The argument names the case; `correct` is the twin of them all."""
import sys

import torch
import triton
import triton.language as tl


@triton.jit
def fill(out, n):
    at = tl.arange(0, 256)
    tl.store(out + at, at, mask=at < n)


@triton.jit
def fill_through(table, n):
    at = tl.arange(0, 256)
    tl.store(tl.load(table).to(tl.pointer_type(tl.float32)) + at, at, mask=at < n)


@triton.jit
def mark_positive(values, marks, n):
    at = tl.arange(0, 256)
    tl.store(marks + at, 1, mask=(at < n) & (tl.load(values + at, mask=at < n, other=0) > 0))


def on_gpu(*shape, dtype=torch.float32):
    return torch.zeros(shape, dtype=dtype).cuda()


def overrun():
    out = torch.empty((4, 32), dtype=torch.bfloat16, device="cuda")  # @overrun
    neighbour = on_gpu(128)
    fill[(1,)](out, 129)
    print("neighbour", neighbour[0].item())


def resized():
    out = torch.empty(0, dtype=torch.int32, device="cuda")
    out.resize_(2, 64)  # @resized
    fill[(1,)](out, 129)


def use_after_free():
    old = torch.empty(128, device="cuda")  # @old
    table = torch.tensor([old.data_ptr()], device="cuda")
    del old  # @del
    new = on_gpu(128)
    fill_through[(1,)](table, 128)
    print("new", new[1].item())


def read_of_empty():
    # The cache is left with nothing but written memory.
    for _ in range(1100):
        on_gpu(128)
    values = torch.empty(128, device="cuda")  # @empty
    fill[(1,)](values, 127)
    mark_positive[(1,)](values, on_gpu(128), 128)


def correct():
    marks = on_gpu(256)
    for size in (1, 100, 128, 256, 100):
        values = torch.empty(size, device="cuda")
        fill[(1,)](values, size)
        mark_positive[(1,)](values[size // 2:], marks, size - size // 2)
        print(int(marks.cpu().sum()), torch.cuda.memory_allocated(), torch.cuda.max_memory_allocated())

    # The allocator must keep this block until the other stream is done with it.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        fill[(1,)](values, 100)
    values.record_stream(stream)
    del values
    torch.cuda.synchronize()

    # Memory that is no tensor may lie where one was.
    address = torch.cuda.caching_allocator_alloc(1024)
    fill_through[(1,)](torch.tensor([address], device="cuda"), 256)
    torch.cuda.caching_allocator_delete(address)

    # A graph goes on using what was allocated and freed while it was captured.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for size in (100, 256):
            fill[(1,)](torch.empty(size, device="cuda"), size)
    graph.replay()
    torch.cuda.synchronize()

    del marks, graph
    torch.cuda.empty_cache()
    print(torch.cuda.memory_allocated(), torch.cuda.memory_reserved())


for case in sys.argv[1:]:
    globals()[case]()
