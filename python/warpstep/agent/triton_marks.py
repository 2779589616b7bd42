"""Compiles a Triton kernel a second time, with marks that say where each statement begins and where each value is."""

from __future__ import annotations

import functools
import hashlib
import inspect
import pathlib
from typing import Any

from triton.compiler import CompilationError, compiler

from warpstep.agent import triton_description
from warpstep.agent.triton_registers import Registers
from warpstep.agent.triton_statements import generate_marked, with_globals
from warpstep.agent.triton_values import Marks

MARKING_MODULES = ("description", "marks", "registers", "statements", "values")


class CannotMark(Exception):
    """The kernel cannot be marked. The text says why."""


@functools.cache
def version_of_marks() -> bytes:
    folder = pathlib.Path(__file__).parent
    return hashlib.sha256(b"".join((folder / f"triton_{name}.py").read_bytes() for name in MARKING_MODULES)).digest()


class MarkedSource(compiler.ASTSource):  # type: ignore[misc]
    def __init__(self, plain: Any) -> None:
        self.__dict__.update(vars(plain))
        self.plain = plain
        self.marks = Marks()

    def hash(self) -> str:
        """No plain kernel has this key in a cache, nor one that another version of warpstep has marked."""
        return hashlib.sha256(version_of_marks() + self.plain.hash().encode()).hexdigest()

    def make_ir(self, *arguments: Any) -> Any:
        # From 3.5 on, Triton passes the target before these.
        options, codegen_fns, module_map, context = arguments[-4:]
        return generate_marked(self, self.marks, context=context, options=options, codegen_fns=codegen_fns,
                               module_map=module_map)

    def make_backend(self, target: Any) -> Any:
        """Triton's back end, with a step before and a step after the one that turns LLVM's IR into PTX."""
        backend = compiler.make_backend(target)
        make_ptx = backend.make_ptx

        def make_marked_ptx(llvm_ir: str, *settings: Any) -> str:
            registers = Registers(self.marks.values, self.marks.statements)
            ptx = registers.declare(make_ptx(registers.place_moves(llvm_ir), *settings))
            return triton_description.add_description(ptx, self, **registers.describe())

        backend.make_ptx = make_marked_ptx
        return backend


def options_for_marks(plain: dict[str, Any]) -> dict[str, Any]:
    """Makes a program instance one block, whose loops run one turn at a time. That does not change what it computes."""
    options = {**plain, "num_stages": 1, "num_ctas": 1, "cluster_dims": (1, 1, 1)}

    # A warp-specialised kernel's metadata counts the warps that the compiler added, and Triton takes a power of two.
    if "num_warps" in plain:
        options["num_warps"] = 1 << (plain["num_warps"].bit_length() - 1)
    return options


def reason_for(error: Any) -> str:
    """Triton wraps an error once for each call of a helper, and each wrapper's text begins with an excerpt."""
    while error.__cause__:
        error = error.__cause__
    return str(getattr(error, "error_message", None) or error)


def compile_marked(source: Any, target: Any, options: dict[str, Any]) -> Any:
    """Takes what triton.compile takes, and returns a CompiledKernel whose PTX has its description.

    The kernel has the plain one's parameters, but its own metadata: its threads and its shared memory may differ.
    """
    if not isinstance(source, compiler.ASTSource) or options.get("ir_override"):
        raise CannotMark("it was compiled from IR, not from Python")
    if getattr(source.fn, "is_gluon", lambda: False)():
        raise CannotMark("it is written in Gluon")

    marked = MarkedSource(source)
    compile_kernel = with_globals(inspect.unwrap(compiler.compile), make_backend=marked.make_backend)
    try:
        return compile_kernel(marked, target, options_for_marks(options))
    except CompilationError as error:
        raise CannotMark(reason_for(error)) from None
