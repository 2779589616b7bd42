"""Triton's code generator, made to mark each statement and the variables that are in scope at it."""

from __future__ import annotations

import ast
import copy
import functools
import sys
import types
from typing import Any

import triton.language as tl
from triton.compiler import code_generator

from warpstep.agent.triton_description import assigned_names
from warpstep.agent.triton_values import Emitter, Marks

# The functions of these packages are stepped over as one operation.
LIBRARIES = ("triton.", "torch._inductor.runtime.triton_helpers")

# These options of tl.range change no result, but would let a program instance be at several statements at once.
OVERLAPPING_OPTIONS = ("num_stages", "warp_specialize", "flatten")


def with_globals(function: Any, **names: Any) -> Any:
    """A copy of one of Triton's functions in which some global names mean other things. Triton is left as it is."""
    for name in names:
        if name not in function.__code__.co_names:
            raise AttributeError(f"{function.__name__} does not use {name}")

    scope = {**function.__globals__, **names}
    result = types.FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    result.__kwdefaults__ = function.__kwdefaults__
    return result


def loop_counters(statement: ast.AST) -> set[str]:
    loops = (node for node in ast.walk(statement) if isinstance(node, ast.For))
    return {loop.target.id for loop in loops if isinstance(loop.target, ast.Name)}


def does_nothing(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Pass)


def last_line_of(statement: ast.stmt) -> int:
    """For a statement with a body, this is where its heading ends."""
    heading = getattr(statement, "test", None) or getattr(statement, "iter", None)
    if isinstance(statement, ast.With):
        heading = statement.items[-1].context_expr
    return (heading or statement).end_lineno or statement.lineno


class MarkingGenerator(code_generator.CodeGenerator):  # type: ignore[misc]
    """Generates a kernel, or one call of a helper. `caller` is the number of the statement that makes the call."""

    # The plain compilation has printed these messages already.
    statically_implemented_functions = {
        **code_generator.CodeGenerator.statically_implemented_functions,
        tl.static_print: lambda generator, call: None,
    }

    def __init__(self, marks: Marks, caller: int | None, *arguments: Any, **options: Any) -> None:
        # A statement can name its caller's registers only if both are in one PTX function.
        super().__init__(*arguments, **{**options, "noinline": False})

        self.marks = marks
        self.emitter = Emitter(self, marks)
        self.caller = caller
        self.statement: int | None = None
        self.loops: list[ast.For | ast.While] = []

        # These values have been copied to their registers on every path to the place that is being generated.
        self.copied: dict[Any, int] = {}
        # Triton keeps a loop's counter in scope outside of the loop, but with no value.
        self.undefined: set[str] = set()

    def copy_variables(self) -> dict[str, int]:
        visible = {name: value for name, value in self.lscope.items()
                   if name not in self.undefined or not isinstance(value, tl.tensor)}
        return {name: self.emitter.number_of(value, self.copied) for name, value in visible.items()}

    def mark(self, statement: ast.stmt) -> None:
        line = self.begin_line + statement.lineno
        location = self.builder.get_loc()
        self.builder.set_loc(self.file_name, line, statement.col_offset)

        self.statement = len(self.marks.statements)
        self.marks.statements.append({
            "file": self.file_name,
            "line": line,
            "last_line": self.begin_line + last_line_of(statement),
            "function": self.jit_fn.__name__,
            "def_line": self.begin_line + 1,
            "parameters": self.jit_fn.arg_names,
            "variables": self.copy_variables(),
            "caller": self.caller,
        })
        self.emitter.emit_statement(self.statement)
        self.builder.set_loc(location)

    def visit_statement(self, statement: ast.stmt) -> None:
        # The mark of a `while` comes before each test. Copying now saves doing so on every turn.
        if isinstance(statement, ast.While):
            self.copy_variables()
        elif not does_nothing(statement):
            self.mark(statement)

        counters = loop_counters(statement)
        if isinstance(statement, (ast.For, ast.While)):
            self.undefined |= counters

        self.visit(statement)

        if isinstance(statement, (ast.Assign, ast.AnnAssign)):
            self.undefined -= assigned_names(statement)
        self.undefined |= counters

    def visit_compound_statement(self, statements: list[ast.stmt]) -> None:
        outer = self.copied, self.undefined
        self.copied, self.undefined = dict(self.copied), set(self.undefined)

        loop = self.loops[-1] if self.loops else None
        counted_loop = loop if isinstance(loop, ast.For) and loop.body is statements else None
        if counted_loop:
            self.undefined -= assigned_names(counted_loop.target)

        for statement in statements:
            self.visit_statement(statement)
            if isinstance(statement, ast.Return):
                break
        else:
            # As in Python, each turn ends on the line of the `for`. What the last statement computed is shown there.
            if counted_loop:
                self.mark(counted_loop)

        self.copied, self.undefined = outer

    def visit_For(self, loop: ast.For) -> None:
        if isinstance(loop.iter, ast.Call):
            call = copy.copy(loop.iter)
            call.keywords = [keyword for keyword in call.keywords if keyword.arg not in OVERLAPPING_OPTIONS]
            loop = copy.copy(loop)
            loop.iter = call

        self.loops.append(loop)
        super().visit_For(loop)
        self.loops.pop()

    def visit_While(self, loop: ast.While) -> None:
        self.loops.append(loop)
        super().visit_While(loop)
        self.loops.pop()

    def visit(self, node: ast.AST | None) -> Any:
        loop = self.loops[-1] if self.loops else None
        if isinstance(loop, ast.While) and node is loop.test:
            self.mark(loop)
        return super().visit(node)

    def call_JitFunction(self, function: Any, *arguments: Any, **options: Any) -> Any:
        # A function that an operation such as tl.reduce calls is run by some threads only, so it can have no barrier.
        is_called_by_statement = sys._getframe(1).f_globals is vars(code_generator)
        if not is_called_by_statement or str(function.fn.__module__).startswith(LIBRARIES):
            return super().call_JitFunction(function, *arguments, **options)

        # With a name of its own, each call gets its own copy of the helper, and so its own marks.
        self.marks.calls += 1
        suffix = f"_call{self.marks.calls}"
        call = with_globals(code_generator.CodeGenerator.call_JitFunction,
                            CodeGenerator=functools.partial(MarkingGenerator, self.marks, self.statement),
                            mangle_fn=lambda *parts: code_generator.mangle_fn(*parts) + suffix)
        return call(self, function, *arguments, **options)


def generate_marked(source: Any, marks: Marks, **settings: Any) -> Any:
    """The first IR of an ASTSource. `settings` are the context, the options and the back end's tables."""
    generate = with_globals(code_generator.ast_to_ttir, CodeGenerator=functools.partial(MarkingGenerator, marks, None))
    return generate(source.fn, source, **settings)
