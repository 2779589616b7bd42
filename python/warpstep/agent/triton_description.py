"""The comment that tells warpstep what a Triton kernel's PTX was compiled from."""

from __future__ import annotations

import ast
import json
import math
import os
import re
from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]

ENTRY = re.compile(r"^\.visible \.entry (\w+)\s*\(([^)]*)\)[^{]*\{\n", re.MULTILINE)
LONGEST_TEXT = 200


def find_entry(ptx: str) -> re.Match[str]:
    """The match runs up to the kernel's body. Its groups are the kernel's name and its parameters."""
    entry = ENTRY.search(ptx)
    if not entry:
        raise ValueError("its PTX has no kernel")
    return entry


def describe_constant(constant: Any) -> Record:
    while type(constant).__name__ == "constexpr":
        constant = constant.value

    is_integer = isinstance(constant, int) and -2**63 <= constant < 2**63
    is_real = isinstance(constant, float) and math.isfinite(constant)
    is_short_string = isinstance(constant, str) and len(constant) <= LONGEST_TEXT and constant.isprintable()
    if constant is None or is_integer or is_real or is_short_string:
        return {"constant": constant}

    # JSON has nothing but text for a type, a function or an infinity.
    text = repr(constant) if isinstance(constant, str) else str(getattr(constant, "__name__", constant))
    return {"text": text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "..."}


def assigned_names(code: ast.AST) -> set[str]:
    names = (node for node in ast.walk(code) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def flatten_argument(name: str, path: tuple[int, ...], kind: Any, constants: dict[Any, Any]) -> Iterator[Record]:
    """Each item of a tuple is an argument of its own."""
    if path in constants:
        yield {"name": name, **describe_constant(constants[path])}
    elif isinstance(kind, tuple):
        for index, item in enumerate(kind):
            yield from flatten_argument(f"{name}[{index}]", (*path, index), item, constants)
    elif kind not in (None, "constexpr"):
        yield {"name": name, "type": kind}


def count_descriptor_parameters(kind: str, parameters: list[str]) -> int:
    """`parameters` are the declarations from the descriptor's first one on."""
    rank = kind.count(",") + 1
    if "[128]" in parameters[0]:
        return 1 + 2 * rank

    # With no tensor map there is an address, the sizes and strides twice, and in some versions a flag between.
    has_flag = re.search(r"\.[ub][18] ", parameters[1 + 2 * rank]) is not None
    return 1 + 4 * rank + has_flag


def describe_arguments(source: Any, parameters: list[str]) -> list[Record]:
    reassigned = assigned_names(source.fn.parse())
    arguments: list[Record] = []
    for index, name in enumerate(source.fn.arg_names):
        for argument in flatten_argument(name, (index,), source.signature.get(name), source.constants):
            arguments.append({**argument, "reassigned": True} if name in reassigned else argument)

    position = 0
    described = []
    for argument in arguments:
        kind = argument.get("type")
        if kind is None:
            described.append(argument)
        elif kind.startswith("tensordesc"):
            position += count_descriptor_parameters(kind, parameters[position:])
        elif kind == "nvTmaDesc":
            position += 1
        else:
            # A pointer to constant memory has a "k" after its star, and a truth value is passed as "u1".
            spelling = "i1" if kind == "u1" else kind.replace("*k", "*")
            described.append({**argument, "type": spelling, "parameter": position})
            position += 1

    if position > len(parameters):
        raise ValueError("its PTX has fewer parameters than it has arguments")
    return described


def locate(function: Any) -> tuple[str, int]:
    """The file and the line of the `def`, as Triton's own line table has them."""
    from triton.runtime.jit import get_jit_fn_file_line

    file, line = get_jit_fn_file_line(function)
    return os.path.abspath(file), line


def add_description(ptx: str, source: Any, **marks: list[Record]) -> str:
    """`source` is the ASTSource that `ptx` was compiled from. A marked kernel also has values and statements."""
    entry = find_entry(ptx)
    file, line = locate(source.fn)
    parameters = [parameter for parameter in entry[2].split(",") if parameter.strip()]

    description = {
        "kernel": entry[1],
        "function": source.fn.__name__,
        "file": file,
        "line": line,
        "marked": bool(marks),
        "arguments": describe_arguments(source, parameters),
        **marks,
    }
    comment = f"// warpstep.triton {json.dumps(description, separators=(',', ':'))}\n"
    return ptx[:entry.start()] + comment + ptx[entry.start():]
