"""Evaluates the user's expression at a stop, with no CUDA call and within a time limit."""

from __future__ import annotations

import ast
import contextlib
import sys
import time
from collections.abc import Callable
from typing import Any

from warpstep.agent import link
from warpstep.agent.arrays import Array, find_array

LONGEST_EXPRESSION = 10_000

ArrayFinder = Callable[[Any], "Array | None"]


class Refusal(Exception):
    """Its text is for the user."""


class UsesGpu(Exception):
    pass


class OutOfTime(BaseException):
    """The program's own handlers do not catch it."""


def guard_of_torch() -> contextlib.AbstractContextManager[Any]:
    """The shim or the tap refuses CUDA calls in this thread. But by then PyTorch has allocated the result, and the CUDA
    runtime may remember for good that it could not load the kernel."""
    dispatching = sys.modules.get("torch.utils._python_dispatch")
    if not dispatching:
        return contextlib.nullcontext()

    def dispatch(mode: Any, operator: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        operands = sys.modules["torch.utils._pytree"].tree_flatten((arguments, keywords))[0]
        is_on_gpu = any(getattr(getattr(each, "device", each), "type", None) == "cuda" for each in operands)
        if is_on_gpu and not operator.is_view:
            raise UsesGpu()
        return operator(*arguments, **(keywords or {}))

    # A method that the class had from the start would be wrapped in one that imports the compiler.
    guard: Any = type("Guard", (dispatching.TorchDispatchMode,), {})
    guard.__torch_dispatch__ = dispatch
    context: contextlib.AbstractContextManager[Any] = guard()
    return context


def run(node: ast.expr, names: dict[str, Any], find: ArrayFinder) -> Any:
    """Takes the outermost subscripts of a readable array itself, as far as they are integers and slices."""
    if not isinstance(node, ast.Subscript):
        return eval(compile(ast.Expression(node), "<expression>", "eval"), names)

    container = run(node.value, names, find)
    index = run(node.slice, names, find_array)
    indices = index if type(index) is tuple else (index,)
    array = find(container)
    if array and array.is_readable() and all(type(each) in (int, slice) for each in indices):
        return array.part(*indices)
    if isinstance(container, Array):
        raise IndexError("only integers and slices can follow another subscript of a device array")
    return container[index]


def evaluate(expression: str, names: dict[str, Any], deadline: float,
             find: ArrayFinder = find_array) -> tuple[Any, bool]:
    """Gives the value, and whether it is part of another."""
    def watch_time(*event: Any) -> Any:
        if time.monotonic() > deadline:
            raise OutOfTime()
        return watch_time

    if len(expression) > LONGEST_EXPRESSION:
        raise Refusal(f"A Python expression may have up to {LONGEST_EXPRESSION} characters.")

    refused_calls = link.injected.warpstep_count_refused_calls()
    try:
        node = ast.parse(expression.strip(), mode="eval").body
        with guard_of_torch():
            sys.settrace(watch_time)
            try:
                value = run(node, names, find)
            finally:
                sys.settrace(None)

                # A library may have hidden the failure, or have reworded it.
                if link.injected.warpstep_count_refused_calls() != refused_calls:
                    raise UsesGpu()
    except UsesGpu:
        raise Refusal("That would use the GPU, which cannot be done while the program is stopped. Indexing and slicing "
                      "a tensor need no GPU, and nor do `view` and `dump npy`.") from None
    except SyntaxError as error:
        raise Refusal(f"That is not a Python expression: {error.msg}.") from None
    except OutOfTime:
        raise Refusal("The expression took too long, and was given up.") from None
    except BaseException as error:
        raise Refusal(f"{type(error).__name__}: {error}") from None
    return value, isinstance(node, ast.Subscript)
