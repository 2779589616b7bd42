"""Programs are debugged however they were built."""

import shutil
import subprocess
import sys

import pytest

import support
from support import ROOT, Session, build, line, needs_gdb, place, source, warpstep

VARIABLES, LANGUAGE = "scenarios/variables.cu", "scenarios/language.cu"
KERNEL, MAIN = "scenarios/library/kernel.cu", "scenarios/library/main.c"
ANNOUNCEMENT = "block 3 thread 7 sees 42"


def check_full_debugging(program):
    session = Session(program, "break variables.cu:21 if @blockIdx(2) && @threadIdx(5)", "run", "print speed",
                      "print p.phase", "up", "print neighbours", "print dt", "until 38", "print speed", "print tile[0]",
                      "print gravity", "continue")
    assert session.values == ["133", "Phase::Liquid", "{132, 134}", "0.5", "324.25", "155.25", "-9.5"], session.text
    assert "sum 42912.00" in session["continue"]


@pytest.mark.parametrize("flags", [
    "",
    "-gencode arch=compute_75,code=sm_75",
    "-gencode arch=compute_80,code=sm_86 -rdc=true",
    "-arch=sm_120",
    "-cudart shared",
    "--default-stream per-thread",
    "-Xfatbin -compress=false",
])
def test_debug_builds(flags):
    check_full_debugging(build(VARIABLES, f"-g -G {flags}"))


@pytest.mark.parametrize("flags", ["-arch=sm_52", "-gencode arch=compute_70,code=sm_70"])
def test_cuda_12_whose_fatbins_are_in_lz4(flags):
    nvcc = ROOT / "build/cuda12/bin/nvcc"
    if not nvcc.exists():
        pytest.skip("`scripts/prepare.sh cuda12` installs it")
    check_full_debugging(build(VARIABLES, f"-g -G -ccbin g++ {flags}", nvcc=str(nvcc)))


def cuda_11():
    nvcc = ROOT / "build/cuda11/bin/nvcc"
    if not nvcc.exists():
        pytest.skip("link a CUDA 11 toolkit as build/cuda11, and install g++-11")
    return str(nvcc)


@pytest.mark.parametrize("flags", ["", "-gencode arch=compute_60,code=sm_60"])
def test_cuda_11(flags):
    check_full_debugging(build(VARIABLES, f"-g -G -ccbin g++-11 {flags}", nvcc=cuda_11()))


@pytest.mark.parametrize("flags", ["-G", "-O3"])
def test_what_only_cuda_11_has(flags):
    result = warpstep("run", build("features/cuda_11.cu", f"-ccbin g++-11 {flags}", nvcc=cuda_11()))
    assert result.stdout == "passed\n", result.stderr


def test_clang(tmp_path):
    clang, toolkit = shutil.which("clang++-19"), ROOT / "build/cuda11"
    if not clang or not toolkit.exists():
        pytest.skip("install clang-19, and link a CUDA 11 toolkit as build/cuda11")
    for name in (VARIABLES, "correct/shuffle_reduce.cu"):
        subprocess.run([clang, "-w", "-g", f"--cuda-path={toolkit}", "--cuda-gpu-arch=sm_80", source(name), "-o",
                        tmp_path / source(name).stem, f"-L{toolkit}/lib64", "-lcudart_static"], check=True)
    session = Session(tmp_path / "variables", "break variables.cu:21 if @blockIdx(2) && @threadIdx(5)", "run",
                      "print speed", "up", "print neighbours")
    assert session.values == ["133", "{132, 134}"]
    assert warpstep("run", tmp_path / "shuffle_reduce").stdout == source("correct/shuffle_reduce.expected").read_text()


def test_a_function_of_the_users_is_named_like_the_runtimes(tmp_path):
    own = tmp_path / "own.c"
    own.write_text('int puts(const char *); __attribute__((constructor)) void cudaInit(void) { puts("mine"); }\n')
    subprocess.run(["nvcc", own, source(MAIN), build(KERNEL, "-g -G -lib", output="libannounce.a"), "-o",
                    tmp_path / "main"], check=True)
    assert warpstep("run", tmp_path / "main").stdout == f"mine\n{ANNOUNCEMENT}\n"


def test_moving_variables_in_a_build_without_ptx():
    session = Session(build(LANGUAGE, "-g -G -gencode arch=compute_90,code=sm_90"), "tbreak twice if v == 3",
                      f"break {place(LANGUAGE, 'lap')} if threadIdx.x == 0", "run", "up", "print t", "continue",
                      *["print x", "continue"] * 3)
    assert session.values == ["3", "32", "62", "92"], session.text


@needs_gdb
def test_optimised_with_lines():
    session = Session(build(VARIABLES, "-O3 -lineinfo -arch=sm_90"), "tbreak fall if @threadIdx(5)", "break 38",
                      "run", "backtrace", "continue", "print param_2", "print param_0[3]", "print i")
    frames = [text.split(" (")[0] + text[text.index(" at "):] for text in session["backtrace"].splitlines()[:2]]
    assert frames == ["#0  fall at variables.cu:21", "#1  advance<64> at variables.cu:31"]
    assert session.values == ["0.5", "3"]
    assert "Build it with nvcc -G" in session["print i"]


def test_without_debug_information():
    session = Session(build("scenarios/first_stop.cu", "-arch=sm_90"), "break first_stop.cu:7",
                      "break scale_and_shift if threadIdx.x == 2", "run", "info args", "next 3", "info registers",
                      "continue")
    assert "has no line information" in session["break first_stop.cu:7"]
    assert "nvcc: add -g -G" in session["break first_stop.cu:7"]
    assert "param_2 = 7" in session["info args"]
    assert session["next 3"].count("ptx:") == 3
    assert any(row.split()[1:] == ["0x7", "7"] for row in session["info registers"].splitlines())
    assert "37 17 47 17 57" in session["continue"]
    assert "Breakpoint 1 (first_stop.cu:7) never bound" in session["continue"]


def test_machine_code_alone_names_the_flag_to_add():
    result = warpstep("run", build("scenarios/first_stop.cu", "-gencode arch=compute_80,code=sm_80"))
    assert "-gencode arch=compute_80,code=compute_80" in result.stderr and result.returncode == 2


def test_a_stripped_runtime_is_named(tmp_path):
    subprocess.run(["strip", build(VARIABLES), "-o", tmp_path / "stripped"], check=True)
    assert "-cudart shared" in warpstep("run", tmp_path / "stripped").stderr


def check_announcement(program, *arguments, pending):
    session = Session(program, f"break {place(KERNEL, 'print')}", "run", "print value + thread", "continue",
                      arguments=arguments)
    assert ("pending" in session["break"]) == pending
    assert (session.lines, session.values) == ([line(KERNEL, "print")], ["49"])
    assert ANNOUNCEMENT in session["continue"]
    assert "never bound" not in session.text


@pytest.fixture
def shared_library():
    return build(KERNEL, "-g -G -shared -Xcompiler -fPIC", output="libannounce.so")


def test_a_static_library():
    check_announcement(build(MAIN, str(build(KERNEL, "-g -G -lib", output="libannounce.a"))), pending=False)


def test_a_shared_library(shared_library, tmp_path):
    subprocess.run(["cc", source(MAIN), shared_library, "-o", tmp_path / "main"], check=True)
    check_announcement(tmp_path / "main", pending=True)


def test_python_loads_a_library(shared_library):
    script = f"import ctypes; ctypes.CDLL('{shared_library}').run_announce(42)"
    check_announcement(sys.executable, "-c", script, pending=True)


def test_a_wrapper_script_with_two_children(tmp_path):
    wrapper = tmp_path / "wrapper.sh"
    wrapper.write_text(f"#!/bin/sh\n'{build(VARIABLES)}'\n'{build(f'{KERNEL} {MAIN}')}'\nexit 5\n")
    wrapper.chmod(0o755)
    check_announcement(wrapper, pending=True)
    result = warpstep("run", wrapper)
    assert (result.stdout, result.returncode) == (f"sum 42912.00\n{ANNOUNCEMENT}\n", 5)


def check_linked(program):
    session = Session(program, "break scaled if value == 3", "run", "print factor", "backtrace", "continue")
    assert session.values == ["5"]
    assert "at main.cu:" in session["backtrace"]
    assert session["continue"].startswith("0 5 10 15")


def test_calls_and_variables_across_separately_compiled_files():
    check_linked(build("scenarios/linked/main.cu scenarios/linked/helper.cu", "-g -G -rdc=true"))


def test_a_cmake_project_with_separable_compilation_and_a_static_library(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(linked LANGUAGES CUDA)
        set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
        add_compile_options(-G)
        add_library(helper STATIC "{source('scenarios/linked/helper.cu')}")
        add_executable(main "{source('scenarios/linked/main.cu')}")
        target_link_libraries(main helper)
    """)
    for arguments in ([".", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_CUDA_ARCHITECTURES=80"], ["--build", "."]):
        built = subprocess.run(["cmake", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert built.returncode == 0, built.stdout + built.stderr
    check_linked(tmp_path / "main")


def test_a_kernel_compiled_at_run_time():
    session = Session(build("scenarios/run_time.cu", "-g"), "break square if n == 6", "run", "print n * n", "continue")
    assert "pending" in session["break square if n == 6"]
    assert session.values == ["36"]
    assert session["continue"].startswith("49")


def test_a_rebuilt_program_is_read_again(tmp_path):
    program, replacement = tmp_path / "program", build("scenarios/first_stop.cu")
    program.write_text(f"#!/bin/sh\nrm '{program}'; cp '{replacement}' '{program}'\n")
    program.chmod(0o755)
    session = Session(program, "break first_stop.cu:8", "run", "run", "print scaled")
    assert "The program has changed" in session.last("run")
    assert session.values == ["30"]


def test_an_installation_with_spaces_in_its_path(tmp_path, monkeypatch):
    for folder in ("bin", "lib"):
        shutil.copytree(ROOT.joinpath(support.WARPSTEP).parent.parent / folder, tmp_path / "my tools" / folder)
    monkeypatch.setattr(support, "WARPSTEP", str(tmp_path / "my tools/bin/warpstep"))
    assert warpstep("run", build(VARIABLES)).stdout == "sum 42912.00\n"
