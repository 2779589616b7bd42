"""Kernels reach the driver in the ways that Python's CUDA libraries send them."""

import re
import subprocess
import sys

import pytest

from support import ROOT, Session, build, needs_gdb, place, warpstep

ARGUMENTS = "scenarios/arguments.cu"
COMMON, FIRST, SECOND = (f"scenarios/parts/{name}.cu" for name in ("common", "first", "second"))


def launcher(loading, kernel, arguments="out", threads=4):
    """Python's arguments, to run code that sets `image` and then launch its kernel and print `out`."""
    return "-c", f"""if True:
        import sys; sys.path.append("{ROOT}/tests/oracle")
        from ctypes import *; from driver import call, start
        start()
        {loading}
        module, kernel, out = c_void_p(), c_void_p(), pointer(c_int())
        call("cuModuleLoadData", byref(module), image)
        call("cuModuleGetFunction", byref(kernel), module, b"{kernel}")
        call("cuMemAllocManaged", byref(out), c_size_t(16), 1)
        values = [{arguments}]
        addresses = (c_void_p * len(values))(*map(addressof, values))
        call("cuLaunchKernel", kernel, 1, 1, 1, {threads}, 1, 1, 0, None, addresses, None)
        call("cuCtxSynchronize")
        print(out[:4])"""


def reading(path):
    return f'image = open("{path}", "rb").read()'


@needs_gdb
@pytest.mark.parametrize("order", [(FIRST, SECOND), (SECOND, FIRST)])
def test_a_cubin_that_was_linked_from_two_files(tmp_path, order):
    parts = [build(name, "-G -rdc=true -arch=sm_90 -cubin", output="part.cubin") for name in order]
    subprocess.run(["nvlink", "-g", "-arch=sm_90", *parts, "-o", tmp_path / "linked"], check=True)
    places = (COMMON, "clamped"), (SECOND, "inlined"), (SECOND, "second"), (FIRST, "first")
    session = Session(sys.executable, *(f"tbreak {place(*each)} if threadIdx.x == 3" for each in places),
                      "run", "print result", "continue", "backtrace", "continue", "print total", "print bias",
                      "continue", "print mine", "print theirs", "print bias", "continue",
                      arguments=launcher(reading(tmp_path / "linked"), "fill"))
    assert session.values == ["2", "50", "0.5", "102", "25", "100"], session.text
    assert re.match(r"#0  tenfold \(digit=3\) at second.cu:\d+\n#1  second \(n=3\) at second.cu:\d+\n#2  fill .* first",
                    session["backtrace"])
    assert session.last("continue").startswith("[100, 111, 122, 127]")


def test_a_linked_cubin_is_loaded_by_its_path(tmp_path):
    parts = [build(f"scenarios/linked/{name}.cu", "-G -rdc=true -arch=sm_90 -cubin", output="part.cubin")
             for name in ("main", "helper")]
    subprocess.run(["nvlink", "-g", "-arch=sm_90", *parts, "-o", tmp_path / "linked.cubin"], check=True)
    script = f"""if True:
        import sys; sys.path.append("{ROOT}/tests/oracle")
        from ctypes import *; from driver import call, start
        start()
        module, fill, out = c_void_p(), c_void_p(), pointer(c_int())
        call("cuModuleLoad", byref(module), b"{tmp_path}/linked.cubin")
        call("cuModuleGetFunction", byref(fill), module, b"_Z4fillPi")
        call("cuMemAllocManaged", byref(out), c_size_t(16), 1)
        call("cuLaunchKernel", fill, 1, 1, 1, 4, 1, 1, 0, None, (c_void_p * 1)(addressof(out)), None)
        call("cuCtxSynchronize")
        print(out[:4])"""
    session = Session(sys.executable, "tbreak helper.cu:5", "run", "backtrace", "continue", arguments=("-c", script))
    assert "at helper.cu:5" in session["backtrace"]
    assert "at main.cu:7" in session["backtrace"]
    assert "[0, 1, 2, 3]" in session["continue"]


def library_used_by(name, flags):
    needs = subprocess.run(["ldd", build(name, flags)], check=True, capture_output=True, text=True).stdout
    return re.search(r"=> (\S*/libnv\S+)", needs)[1]


SQUARES = 'extern "C" __global__ void fill(int *out) { out[threadIdx.x] = threadIdx.x * threadIdx.x; }'


def test_machine_code_from_a_compiler_that_is_looked_up_by_name():
    compiling = f"""nvrtc = CDLL("{library_used_by('scenarios/run_time.cu', '-g')}")
        program, size = c_void_p(), c_size_t()
        nvrtc.nvrtcCreateProgram(byref(program), b'{SQUARES}', b"squares.cu", 0, None, None)
        nvrtc.nvrtcCompileProgram(program, 1, (c_char_p * 1)(b"-arch=sm_90"))
        nvrtc.nvrtcGetCUBINSize(program, byref(size))
        image = create_string_buffer(size.value)
        nvrtc.nvrtcGetCUBIN(program, image)"""
    assert warpstep("run", sys.executable, *launcher(compiling, "fill")).stdout == "[0, 1, 4, 9]\n"


def test_machine_code_from_a_linker_that_is_looked_up_by_name():
    paths = [str(build(name, "-rdc=true -arch=sm_90 -ptx", output="part.ptx")) for name in (FIRST, SECOND)]
    linking = f"""linker = CDLL("{library_used_by('features/linked_at_run_time.cu', '-g -arch=sm_90')}")
        link, size, PTX = c_void_p(), c_size_t(), 2
        linker.nvJitLinkCreate(byref(link), 1, (c_char_p * 1)(b"-arch=sm_90"))
        for path in {paths}:
            linker.nvJitLinkAddFile(link, PTX, path.encode())
        linker.nvJitLinkComplete(link)
        linker.nvJitLinkGetLinkedCubinSize(link, byref(size))
        image = create_string_buffer(size.value)
        linker.nvJitLinkGetLinkedCubin(link, image)"""
    assert warpstep("run", sys.executable, *launcher(linking, "fill")).stdout == "[100, 111, 122, 127]\n"


def stop_in_scale(tmp_path, flags, *commands, producer="lgenf"):
    """As in Numba's kernels, there is a parameter that neither the name nor the DWARF lists, and an ABI tag."""
    def spelt(text):
        return ",".join(str(ord(letter)) for letter in text)

    ptx = build(ARGUMENTS, f"{flags} -arch=sm_90 -ptx", output="kernels.ptx").read_text()
    ptx = ptx.replace(".entry _Z5scaledl(", ".entry _Z5scaledl(.param .u64 unlisted,")
    ptx = ptx.replace(spelt("lgenf"), spelt(producer))
    kernel = "_Z5scaledl" if flags == "-G" else "_Z5scaleB2v1dl"
    (tmp_path / "kernels.ptx").write_text(ptx.replace("_Z5scaledl", kernel))
    subprocess.run(["ptxas", "-g" if flags == "-G" else flags, "-arch=sm_90", "kernels.ptx", "-o", "image"],
                   cwd=tmp_path, check=True)
    arguments = launcher(reading(tmp_path / "image"), kernel, "c_long(256), c_double(2.5), c_long(3)", threads=1)
    where = place(ARGUMENTS, "scale") if flags == "-G" else "scale"
    return Session(sys.executable, f"break {where} if threadIdx.x == 0", "run", *commands, arguments=arguments)


def test_arguments_are_found_among_parameters_that_are_not_listed(tmp_path):
    assert stop_in_scale(tmp_path, "-G", "info args")["info args"] == "factor = 2.5\ncount = 3"


def test_a_name_that_does_not_list_every_parameter_gives_none_a_type(tmp_path):
    assert "scale (param_0=256, param_1=2.5, param_2=3)" in stop_in_scale(tmp_path, "-lineinfo")["run"]


@pytest.mark.parametrize("producer, shown", [("lgenf", "7"), ("Numba", "<optimized out>")])
def test_constants_are_not_believed_from_numba(tmp_path, producer, shown):
    assert stop_in_scale(tmp_path, "-G", "print limit", producer=producer).values == [shown]


@pytest.mark.parametrize("head, wanted", [(".entry fill(.shared .u32 n)", ".param, found '.shared'"),
                                          (".entry fill(.reg .u32 n)", ".param, found '.reg'"),
                                          (".func fill(.global .u32 n)", ".param or .reg, found '.global'")])
def test_a_parameter_in_a_space_that_ptxas_refuses(tmp_path, head, wanted):
    path = tmp_path / "wrong.ptx"
    path.write_text(f".version 8.0\n.target sm_90\n.address_size 64\n.visible {head} {{ ret; }}\n")
    assert b"state space" in subprocess.run(["ptxas", "-arch=sm_90", path], cwd=tmp_path, capture_output=True).stderr
    result = warpstep("run", sys.executable, *launcher(reading(path), "fill"))
    assert result.returncode and f"PTX line 4: expected {wanted}" in result.stderr
