"""On the GPU's path, C++ is shown as it is on the virtual GPU."""

from expected import expectations
from gpu_support import GpuSession
from support import Session, build, place


def test_a_lambdas_captures_and_a_lines_accesses_in_an_optimised_build():
    name = "cpp/optimised.cu"
    program = build(name, "-g -O3 -lineinfo -arch=sm_90")
    commands = [f"tbreak {place(name, 'lambda')} if threadIdx.x == first - 2", "run", "print gain", "info accesses"]
    on_gpu, on_cpu = GpuSession(program, *commands), Session(program, *commands)

    assert on_gpu.stops == on_cpu.stops == [(1, 0, 1)]
    assert on_gpu.values == on_cpu.values == ["2.5"]
    assert on_gpu["info accesses"] == on_cpu["info accesses"]


def test_the_scout_tests_accessors_and_the_lane():
    name = "cpp/library_types.cu"
    program = build(name)
    condition = "%laneid == 3 && array[2] == rows.extent(1) && span[0] == rows(0, 1)"
    session = GpuSession(program, f"tbreak {place(name, 'examined')} if {condition}", "run", "print columns")

    assert session.stops == [(1, 0, 3)]
    assert session.values == [expectations(program)[""]["columns"]]
