"""wgmma gives the results that a GPU gave (tests/record.sh), and its kernels can be debugged and checked."""

import json
import re
import sys

import pytest

from support import ROOT, Session, build, line, place, warpstep

PROGRAM = "hopper/warpgroup.cu"
TARGET = "-gencode arch=compute_90a,code=compute_90a"
DEBUG, OPTIMIZED = f"-g -G {TARGET}", f"-O3 -lineinfo {TARGET}"


def total(steps, row, column):
    """The program's sum in block 0, after so many of its steps."""
    return sum(((row * 7 + k * 3) % 13 - 6) * ((column * 5 + k) % 11 - 4) for k in range(steps * 16))


def totals_of_thread_0(steps):
    return "{" + ", ".join(str(total(steps, row, column)) for row in (0, 8) for column in (0, 1)) + "}"


CORRECT = f"cudaSuccess, 0 wrong, first {total(6, 0, 0)} and {total(6, 0, 1)}\n"


def findings(program, *arguments):
    output = warpstep("check", "--json", "-", program, *arguments).stdout
    return json.loads(output[output.index('{\n  "version"'):])["findings"]


def run_ptx(declarations, *bodies):
    """Runs kernels of one warpgroup in turn, and gives what warpstep says."""
    registers = ".reg .f32 d<4>; .reg .b32 address; .reg .b64 tile; .reg .pred odd;"
    ptx = f".version 8.7\n.target sm_90a\n.address_size 64\n{declarations}\n" + "".join(
        f".visible .entry kernel{i}() {{ {registers} {body} ret; }}\n" for i, body in enumerate(bodies))
    script = f"""if True:
        import sys; sys.path.append("{ROOT}/tests/oracle")
        from ctypes import *; from driver import call, start
        start()
        module, kernel = c_void_p(), c_void_p()
        call("cuModuleLoadData", byref(module), {ptx.encode()!r})
        for i in range({len(bodies)}):
            call("cuModuleGetFunction", byref(kernel), module, b"kernel%d" % i)
            call("cuLaunchKernel", kernel, 1, 1, 1, 128, 1, 1, 0, None, None, None)
        call("cuCtxSynchronize")
        print("finished")"""
    result = warpstep("run", sys.executable, "-c", script)
    return result.stdout + result.stderr


def product(variable, form="m64n8k16.f32.f16.f16", operands="0, 1, 1, 0, 0"):
    """Multiplies the variable's first 128 bytes by themselves."""
    return (f"mov.u32 address, {variable}; bfe.u32 address, address, 4, 14; cvt.u64.u32 tile, address;"
            f"wgmma.mma_async.sync.aligned.{form} {{d0, d1, d2, d3}}, tile, tile, {operands};")


def test_every_form_matches_the_gpu():
    result = warpstep("run", sys.executable, ROOT / "tests/oracle/wgmma.py", "check")
    assert re.fullmatch(r"\d{3} forms match\n", result.stdout), result.stdout + result.stderr


@pytest.mark.parametrize("flags", [DEBUG, OPTIMIZED])
def test_one_thread_hands_back_a_stage_for_its_warpgroup(flags):
    program = build(PROGRAM, flags)
    for seed in range(4):
        assert warpstep("run", "--seed", seed, program).stdout == CORRECT
    assert findings(program) == []


def test_stepping_over_a_product_and_its_wait_and_back():
    session = Session(build(PROGRAM, DEBUG), f"tbreak {place(PROGRAM, 'wait')} if step == 1", "run", "print total",
                      "next", "reverse-next 4", "print total", f"tbreak {place(PROGRAM, 'finished')}", "continue",
                      "print total", "continue")
    assert session.stops == [(1, 0, 0), (2, 0, 0)]
    assert session["next"].startswith(f"{line(PROGRAM, 'release')}\t")
    assert session.values == [totals_of_thread_0(2), totals_of_thread_0(1), totals_of_thread_0(6)]
    assert CORRECT in session.last("continue")


def test_a_watchpoint_sees_a_product_read():
    session = Session(build(PROGRAM, DEBUG), f"tbreak {place(PROGRAM, 'product')}", "run",
                      "rwatch first_b.pieces[0][1][7][7]", "continue")
    assert f"was read at {place(PROGRAM, 'product')}" in session["continue"]


@pytest.mark.parametrize("bug, kind, marks, words", [
    ("early_release", "race", ["write_a"], f"races with a read at {place(PROGRAM, 'product')}"),
    ("wide_stride", "out-of-bounds", ["product"], "0 bytes past the end of the __shared__ variable first_a"),
    ("idle_warp", "deadlock", ["wait"], "wgmma of warpgroup 0 still expects 32 of its 128 arrivals"),
    ("small_block", "trap", ["product"], "needs all 4 warps of a warpgroup"),
    ("own_descriptors", "trap", ["product"], "different descriptors for one matrix"),
    ("stale_totals", "uninitialized", ["product"], "total[0], which was never written"),
])
def test_each_bug_is_found_on_its_line(bug, kind, marks, words):
    found = findings(build(PROGRAM, DEBUG), bug)
    assert sorted((each["kind"], each["line"]) for each in found) == [(kind, line(PROGRAM, mark)) for mark in marks]
    assert words in found[0]["message"]


def test_a_descriptor_finds_its_variable_among_many():
    """Each variable is one byte short of two matrices, so a report of an overrun names the one that was found."""
    count = 60
    variables = "".join(f".shared .align 128 .b8 tile{i}[255];" for i in range(count))
    products = "".join(product(f"tile{i}") for i in range(count))
    assert run_ptx("", variables + products) == "finished\n"
    assert "variable tile41 (255 bytes)" in run_ptx("", variables + products + product("tile41+128"))


def test_variables_that_a_descriptor_cannot_tell_apart_are_named():
    variables = ".shared .align 128 .b8 one[128]; .shared .align 128 .b8 other[128];"
    assert run_ptx(variables, product("one") + product("other"), product("one"), product("other")) == "finished\n"
    said = run_ptx(variables, product("one"), product("other"), product("one") + product("other"))
    assert "cannot tell whether a matrix descriptor means one or other" in said


@pytest.mark.parametrize("form, operands, words", [
    ("m64n8k32.f32.f16.f16", "0, 1, 1, 0, 0", "is not modelled"),
    ("m64n512k16.f32.f16.f16", "0, 1, 1, 0, 0", "is not modelled"),
    ("m64n8k16.f16.bf16.bf16", "0, 1, 1, 0, 0", "its types do not go together"),
    ("m64n16k16.f32.f16.f16", "0, 1, 1, 0, 0", "a vector of 8"),
    ("m64n8k16.f32.f16.f16", "0, 2, 1, 0, 0", "its scale of A must be 1 or -1"),
    ("m64n8k8.f32.tf32.tf32", "0, 1, 1, 0, 1", "more operands than are modelled"),
    ("m64n8k16.f32.f16.f16", "odd, 1, 1, 0, 0", "different values of scale-d"),
])
def test_what_no_gpu_runs_is_refused(form, operands, words):
    odd_lanes = "mov.u32 address, %laneid; and.b32 address, address, 1; setp.ne.u32 odd, address, 0;"
    said = run_ptx(".shared .align 128 .b8 one[128];", odd_lanes + product("one", form, operands))
    assert words in said and "finished" not in said
