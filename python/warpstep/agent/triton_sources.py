"""Finds the @triton.jit functions that a kernel is made of, and supplies warpstep with their files' text."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import linecache
import sys
from types import ModuleType
from typing import Any

from warpstep.agent.supplies import supply_source

# Each file's lines as they were when its functions were defined. It may have been edited or deleted since.
lines_of_file: dict[str, list[str]] = {}
supplied_lines: dict[str, list[str]] = {}

# The file, the first line and the lines of each function that is not one of torch.compile's, by its text.
originals: dict[tuple[str, ...], tuple[str, int, list[str]]] = {}


def is_jit_function(value: Any) -> bool:
    return isinstance(value, sys.modules["triton.runtime.jit"].JITFunction)


def file_of(function: Any) -> str:
    return str(function.fn.__code__.co_filename)


def lines_of(function: Any) -> list[str]:
    """These begin with its decorators. Triton 3.4 does not keep them."""
    return getattr(function, "raw_src", None) or inspect.getsourcelines(function.fn)[0]


def value_of_name(node: ast.AST, scope: dict[str, Any]) -> Any:
    if isinstance(node, ast.Name):
        return scope.get(node.id)
    if not isinstance(node, ast.Attribute):
        return None

    owner = value_of_name(node.value, scope)
    if isinstance(owner, (ModuleType, type)):
        return getattr(owner, node.attr, None)

    # A tile's method, as in `x.sum()`, is the language's function of that name.
    return getattr(sys.modules["triton.language"], node.attr, None)


def functions_in(value: Any) -> list[Any]:
    """A function may also be wrapped in a constant, be one of a tuple, or be a method of a class."""
    if isinstance(value, sys.modules["triton.language"].constexpr):
        return functions_in(value.value)
    if isinstance(value, tuple):
        return [function for item in value for function in functions_in(item)]
    if isinstance(value, type):
        return [member for member in vars(value).values() if is_jit_function(member)]
    return [value] if is_jit_function(value) else []


def functions_of(source: Any) -> list[Any]:
    """The kernel of an ASTSource, and then each function that it may call."""
    found: dict[int, Any] = {}
    waiting = [source.fn, *functions_in(tuple(source.constants.values()))]
    while waiting:
        function = waiting.pop(0)
        if id(function) in found:
            continue
        found[id(function)] = function

        scope = function.get_capture_scope()
        for node in ast.walk(function.parse()):
            waiting += functions_in(value_of_name(node, scope))
    return list(found.values())


def has_functions(source: Any) -> bool:
    """A kernel may have been compiled from a file of IR, or in another process that kept its functions."""
    return getattr(getattr(source, "fn", None), "fn", None) is not None


def extent_of(function: Any) -> dict[str, Any]:
    first_line = function.starting_line_number
    last_line = first_line + len(lines_of(function)) - 1
    return {"name": function.__name__, "file": file_of(function), "first_line": first_line, "last_line": last_line}


def extents_of(source: Any) -> list[dict[str, Any]]:
    return [extent_of(function) for function in functions_of(source)]


def supply_sources(source: Any) -> None:
    for function in functions_of(source):
        file = file_of(function)
        lines = lines_of_file.get(file)
        if lines and supplied_lines.get(file) is not lines:
            supply_source(file, "".join(lines))
            supplied_lines[file] = lines


def text_of(function: Any) -> tuple[str, ...]:
    return tuple(line.strip() for line in function.src.strip().splitlines())


def is_generated(function: Any) -> bool:
    return str(function.__module__).startswith("torch._inductor.runtime.compile_tasks")


def relocate_copies(source: Any) -> None:
    """Makes the functions that torch.compile has copied from the user's files seem to be in those, when compiled."""
    for function in functions_of(source):
        original = originals.get(text_of(function))
        if original and is_generated(function):
            file, function.starting_line_number, function.raw_src = original
            function.fn.__code__ = function.fn.__code__.replace(co_filename=file)
            function.warpstep_relocated = True


def is_relocated(source: Any) -> bool:
    return hasattr(getattr(source, "fn", None), "warpstep_relocated")


def remember(function: Any) -> None:
    file = file_of(function)
    lines_of_file[file] = linecache.getlines(file)
    if not is_generated(function):
        originals[text_of(function)] = file, function.starting_line_number, lines_of(function)


def remember_sources(jit_function: Any) -> None:
    initialise = jit_function.__init__

    @functools.wraps(initialise)
    def initialise_and_remember(self: Any, *arguments: Any, **options: Any) -> None:
        initialise(self, *arguments, **options)
        with contextlib.suppress(AttributeError):
            remember(self)

    jit_function.__init__ = initialise_and_remember
