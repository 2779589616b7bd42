"""The comment that tells warpstep what a Triton kernel's PTX was compiled from."""

from __future__ import annotations

import ast
import json
import math
import re
import sys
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


def unwrap(value: Any) -> Any:
    while type(value).__name__ == "constexpr":
        value = value.value
    return value


def describe_constant(constant: Any) -> Record:
    constant = unwrap(constant)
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
        fields = getattr(kind, "_fields", None)
        for index, item in enumerate(kind):
            item_name = f"{name}.{fields[index]}" if fields else f"{name}[{index}]"
            yield from flatten_argument(item_name, (*path, index), item, constants)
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


def add_description(ptx: str, source: Any, **marks: list[Record]) -> str:
    """`source` is the ASTSource that `ptx` was compiled from. A marked kernel also has values and statements."""
    entry = find_entry(ptx)
    file, line = sys.modules["triton.runtime.jit"].get_jit_fn_file_line(source.fn)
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
