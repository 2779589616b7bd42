"""Builds CUDA programs with the real nvcc, and drives warpstep as a user does."""

import fcntl
import functools
import hashlib
import os
import pathlib
import re
import shutil
import subprocess

import pytest

ROOT = pathlib.Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests" / "programs"
WARPSTEP = os.environ.get("WARPSTEP", str(ROOT / "build" / "bin" / "warpstep"))
SHIM = pathlib.Path(WARPSTEP).parent.parent / "lib/warpstep/libwarpstep-shim.so"
TIMEOUT = 300  # Only so that a hang ends.
os.environ["LSAN_OPTIONS"] = f"suppressions='{ROOT}/tests/leaks.supp':print_suppressions=0"
if os.path.exists("/dev/nvidiactl") or os.path.exists("/dev/dxg"):  # Tests that want the GPU ask for it.
    os.environ["WARPSTEP_DEVICE"] = "cpu"

needs_gdb = pytest.mark.skipif(not shutil.which(os.environ.get("WARPSTEP_GDB", "gdb")), reason="gdb is not installed")


@functools.cache
def nvcc_version(nvcc="nvcc"):
    text = subprocess.run([nvcc, "--version"], check=True, capture_output=True, text=True).stdout
    return tuple(map(int, re.search(r"release (\d+)\.(\d+)", text).groups()))


def toolkit_header(name):
    """A header's path. nvcc is asked for it, because the nvcc on the PATH may be a script far from its toolkit."""
    command = ["nvcc", "-M", "-x", "c++", "-include", name, os.devnull]
    needed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return pathlib.Path(re.search(rf"^\s*(.*/{re.escape(name)})( \\)?$", needed, re.M)[1])


def source(name):
    return PROGRAMS / name


def build(name, flags="-g -G -arch=sm_90", nvcc="nvcc", output="program"):
    """Programs are kept between runs, by the hash of all that goes into them."""
    paths = [source(part) for part in name.split()]
    text = "".join(path.read_text() for path in paths)
    own_flags = "".join(re.findall(r"^// nvcc: (.*)", text, re.M))
    command = [nvcc, "-w", "-std=c++17", *map(str, paths), *flags.split(), *own_flags.split()]
    key = hashlib.sha256(repr((command, text, nvcc_version(nvcc))).encode()).hexdigest()[:16]
    folder = ROOT / "build" / "test-programs" / key
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / output).exists():
            built = subprocess.run([*command, "-o", folder / "partial"], capture_output=True, text=True)
            if re.search(r"(cublas\w+|nvrtc|nvJitLink).h: No such|Unsupported gpu architecture", built.stderr):
                pytest.skip("this CUDA toolkit cannot build it: " + built.stderr.splitlines()[0])
            assert built.returncode == 0, built.stderr
            (folder / "partial").rename(folder / output)
        if (folder / output).stat().st_mtime < max(path.stat().st_mtime for path in paths):
            (folder / output).touch()  # The debugger warns of a source that is newer.
    return folder / output


def line(name, mark):
    """The number of the line whose comment is @mark."""
    lines = source(name).read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if re.search(rf"(//|#) @{mark}$", text))


def place(name, mark):
    return f"{source(name).name}:{line(name, mark)}"


def warpstep(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    result = subprocess.run([WARPSTEP, *map(str, arguments)], text=True, timeout=TIMEOUT, **options)
    assert not re.search("Sanitizer|runtime error:", result.stdout + (result.stderr or "")), result
    return result


class Session:
    """A batch run. session["info breakpoints"] is what that command printed.

    A command is named by its whole text, or else by its first words. One that is given several times is read with
    first(), last() or each()."""

    def __init__(self, program, *commands, arguments=(), options=()):
        mark = "<<next>>"
        script = [word for command in commands for word in ("-ex", command, "-ex", f"echo {mark}")]
        result = self.start("--batch", *options, *script, program, *arguments)

        self.commands = commands
        self.status = result.returncode
        self.text = result.stdout.replace(mark, "")
        *self.replies, self.farewell = (reply.strip("\n") for reply in result.stdout.split(mark))
        assert len(self.replies) == len(commands), result.stdout

    @staticmethod
    def start(*arguments):
        return warpstep(*arguments, stderr=subprocess.STDOUT)

    def each(self, name):
        """The replies of all the commands that have this name, in order."""
        pairs = list(zip(self.commands, self.replies))
        replies = [reply for command, reply in pairs if command == name]
        if not replies:
            replies = [reply for command, reply in pairs if command.startswith(name + " ")]
        assert replies, f"no command is named {name!r}"
        return replies

    def first(self, name):
        return self.each(name)[0]

    def last(self, name):
        return self.each(name)[-1]

    def __getitem__(self, name):
        replies = self.each(name)
        assert len(replies) == 1, f"{len(replies)} commands are named {name!r}"
        return replies[0]

    @property
    def values(self):
        return re.findall(r"^\$\d+ = (.*)$", self.text, re.M)

    @property
    def lines(self):
        """The source lines that were shown, by number."""
        return [int(number) for number in re.findall(r"^(\d+)\t", self.text, re.M)]

    @property
    def stops(self):
        """(breakpoint, block x, thread x) for each breakpoint that was reported."""
        pattern = r"reakpoint (\d+), block \((\d+),\d+,\d+\), thread \((\d+),"
        return [tuple(map(int, stop)) for stop in re.findall(pattern, self.text)]
