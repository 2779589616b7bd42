"""Python lines in reports, and Python frames at a stop."""

import re

from python_support import on_both_devices, run_script
from support import build, place

EXTENSION = "python/frames_extension.cu"
BUGS = "python/frames_bugs.py"


def check(bug, *options, device="cpu"):
    return run_script("check", BUGS, build(EXTENSION, output="extension.so"), bug, device=device, options=options)


# Reports


@on_both_devices
def test_a_report_names_the_scripts_lines_and_not_a_librarys(device):
    report = check("overrun", device=device).stderr
    assert f"allocated at {place(BUGS, 'allocate')}; launched at {place(BUGS, 'overrun')} [out-of-bounds]" in report
    assert f"launched at {place(EXTENSION, 'launch')}, from {place(BUGS, 'overrun')}, from" in report
    assert "mock.py" not in report


@on_both_devices
def test_a_failed_call_is_placed_on_its_python_line(device):
    report = check("double_free", device=device).stderr
    assert report.startswith(f"{place(BUGS, 'free-again')}: error: ")
    assert f"freed at {place(BUGS, 'free')}" in report


def test_code_that_has_been_freed_keeps_its_lines_after_the_process_ends():
    report = check("reused_code", "--leaks").stderr
    leaks = re.findall(r"^generated(\d+)\.py:(\d+): error: nothing frees", report, re.M)
    assert [(int(file), int(line)) for file, line in leaks] == [(number, number + 1) for number in range(1, 41)]


def test_a_subprocess_has_python_lines_too():
    assert f"launched at {place(BUGS, 'overrun')}; in process" in check("child").stderr


@on_both_devices
def test_an_autograd_threads_stack_goes_on_into_the_thread_that_waits(device):
    assert f"from {place(BUGS, 'work')}, from {place(BUGS, 'backward')}" in check("backward", device=device).stderr
