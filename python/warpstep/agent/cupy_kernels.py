"""Has CuPy compile its kernels with lines, into a cache of warpstep's own, and supplies their sources.

Under the debugger, the user's own kernels also get a twin that is built with -G (src/inject/compilers/nvrtc.h)."""

from __future__ import annotations

import contextlib
import contextvars
import inspect
import os
import re
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple

from warpstep.agent import link, source_homes, supplies
from warpstep.agent.own_cache import own_cache_folder

LINE_OPTIONS = {"-G", "--device-debug", "-lineinfo", "--generate-line-info"}
LINKING_OPTIONS = {"--device-c", "-dc", "-rdc=true", "--relocatable-device-code=true"}
OWN_KERNEL = re.compile(r"__global__\s+void\s+_*cupyx?_")
INCLUDE = re.compile(r'^\ufeff?\s*#\s*include\s*(["<])([^">\n]+)', re.MULTILINE)


class Load(NamedTuple):
    """What to do with the image that a compilation is about to load."""

    producer: str
    twin: bytes = b""


# Each is set only while this thread compiles. The second collects a twin, which is made as PTX and never loaded.
next_load: contextvars.ContextVar[Load | None] = contextvars.ContextVar("next_load", default=None)
made_twins: contextvars.ContextVar[list[bytes] | None] = contextvars.ContextVar("made_twins", default=None)

# Where the compilation that this thread is making is to be cached.
next_folder: contextvars.ContextVar[str | None] = contextvars.ContextVar("next_folder", default=None)


def is_cupys_own(source: str) -> bool:
    """CuPy's ufuncs are compiled straight from the user's line, and so are told by their names."""
    caller = next(source_homes.calling_files(), "")
    is_called_by_cupy = re.search(r"-packages/cupyx?/(?!jit/)", caller)
    return bool(is_called_by_cupy or OWN_KERNEL.search(source))


def includes_users_header(source: str, options: tuple[str, ...]) -> bool:
    folders = [option.removeprefix("-I").strip() for option in options if option.startswith("-I")]
    users_folders = [folder for folder in folders
                     if source_homes.is_users_file(folder) and not os.path.exists(f"{folder}/cuda_runtime.h")]
    return any(opener == '"' or any(os.path.exists(os.path.join(folder, name)) for folder in users_folders)
               for opener, name in INCLUDE.findall(source))


class CacheBackend:
    """From 14.1 on, CuPy has one object for its cache, where it used to take a folder with each compilation."""

    def __init__(self, compiler: Any) -> None:
        self.users_backend = compiler._kernel_cache_backend
        self.disk_backend_class = compiler._DiskKernelCacheBackend

    def __getattr__(self, name: str) -> Any:
        folder = next_folder.get()
        return getattr(self.disk_backend_class(folder) if folder else self.users_backend, name)


class Compiler:
    """Stands in for CuPy's function that compiles a module or fetches it from the cache."""

    def __init__(self, compiler: Any) -> None:
        self.compiler = compiler
        self.original = compiler._compile_module_with_cache
        self.signature = inspect.signature(self.original)
        if not {"source", "options"} <= set(self.signature.parameters):
            raise TypeError("it compiles without a source and options")

        self.takes_folder = "cache_dir" in self.signature.parameters
        self.replace_backend()

    def replace_backend(self) -> None:
        """The program may set a backend of its own at any time."""
        if not self.takes_folder and not isinstance(self.compiler._kernel_cache_backend, CacheBackend):
            self.compiler._kernel_cache_backend = CacheBackend(self.compiler)

    def __call__(self, *positional: Any, **named: Any) -> Any:
        call = self.signature.bind(*positional, **named)
        call.apply_defaults()
        if call.arguments.get("to_ltoir"):
            with supplies.nvrtc_left_alone():
                return self.original(*positional, **named)

        self.replace_backend()
        source = call.arguments["source"]
        is_own = is_cupys_own(source)
        home = None if is_own else source_homes.find_written_home(source)
        home = home or source_homes.invent_home(source, "cupy")
        arguments: dict[str, Any] = {**call.arguments, "source": home.place(source)}
        if is_own or not includes_users_header(source, arguments["options"]):
            return self.compile_for_purpose(arguments, cache_folder(), is_own)

        # CuPy's cache does not notice that a header has changed, and the user would not think of emptying this one.
        with tempfile.TemporaryDirectory() as folder:
            return self.compile_for_purpose(arguments, folder, is_own)

    def compile_for_purpose(self, arguments: dict[str, Any], folder: str, is_own: bool) -> Any:
        options = arguments["options"]
        load = Load("cupy-itself" if is_own else "cupy")

        # Whoever asks for lines has chosen between optimised code and variables.
        if LINE_OPTIONS.intersection(options):
            return self.compile(arguments, folder, load)
        if is_own or link.PURPOSE != "debug":
            return self.compile(arguments, folder, load, "-lineinfo")

        # A twin cannot stand for code that is linked with more.
        if LINKING_OPTIONS.intersection(options) or arguments.get("enable_cooperative_groups"):
            return self.compile(arguments, folder, load, "-G")

        twin = self.make_twin(arguments, os.path.join(folder, "twins"))
        return self.compile(arguments, folder, load._replace(twin=twin), "-lineinfo")

    def compile(self, arguments: dict[str, Any], folder: str, load: Load | None, *added_options: str) -> Any:
        arguments = {**arguments, "options": (*arguments["options"], *added_options)}
        if self.takes_folder:
            arguments["cache_dir"] = folder

        with set_meanwhile(next_load, load), set_meanwhile(next_folder, folder), supplies.nvrtc_left_alone():
            return self.original(**arguments)

    def make_twin(self, arguments: dict[str, Any], folder: str) -> bytes:
        """An error in the source is left for the program's own compilation to report."""
        twins: list[bytes] = []
        with set_meanwhile(made_twins, twins), contextlib.suppress(Exception):
            self.compile({**arguments, "log_stream": None}, folder, None, "-G")

        is_ptx = twins and b".version" in twins[0] and not twins[0].startswith(b"\x7fELF")
        return twins[0] if is_ptx else b""


@contextlib.contextmanager
def set_meanwhile(variable: contextvars.ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def cache_folder() -> str:
    # The virtual GPU's linker makes images that no real one can load.
    device = "cpu" if link.HAS_VIRTUAL_GPU else "gpu"
    return own_cache_folder(f"cupy-{device}")


def supplying_module(original: Any) -> Any:
    """A subclass of CuPy's Module that tells warpstep of each image."""

    class Module(original):  # type: ignore[misc]
        def load(self, image: bytes) -> None:
            twins = made_twins.get()
            if twins is not None:
                twins.append(image)
                return

            load = next_load.get()
            if load:
                supplies.supply_ptx(image, load.twin, load.producer)
            super().load(image)

    return Module


class FunctionModule:
    """Stands in for cupy.cuda.function, in the compiler's eyes alone."""

    def __init__(self, original: Any) -> None:
        self.original = original
        self.Module = supplying_module(original.Module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)


def adapt(compiler: Any) -> None:
    function_module = FunctionModule(compiler.function)
    choose_target, compile_with_nvcc = compiler._get_arch_for_options_for_nvrtc, compiler.compile_using_nvcc

    def choose_target_for_twin(arch: Any = None) -> Any:
        option, kind = choose_target(arch)
        if made_twins.get() is None:
            return option, kind
        return option.replace("=sm_", "=compute_"), "ptx"

    def compile_twin_with_nvcc(*positional: Any, **named: Any) -> Any:
        if made_twins.get() is not None and "code_type" in named:
            named["code_type"] = "ptx"
        return compile_with_nvcc(*positional, **named)

    compiler._compile_module_with_cache = Compiler(compiler)
    compiler.function = function_module
    compiler._get_arch_for_options_for_nvrtc = choose_target_for_twin
    compiler.compile_using_nvcc = compile_twin_with_nvcc
