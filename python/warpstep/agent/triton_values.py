"""Emits the inline assembly that marks a statement or a value in Triton's IR, and lists what has been marked.

The assembly is only a comment at this stage. It is said to have a side effect, so the compiler keeps it in order and
hands it each element that a thread holds, whatever layout it chooses. triton_registers.py turns it into instructions.
"""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import triton.language as tl

from warpstep.agent.triton_description import Record, describe_constant, unwrap

CONSTRAINTS = {16: "h", 32: "r", 64: "l"}
TYPE_NAMES = {"int1": "i1", "int8": "i8", "int16": "i16", "int32": "i32", "int64": "i64",
              "uint8": "u8", "uint16": "u16", "uint32": "u32", "uint64": "u64"}


@dataclasses.dataclass
class Marks:
    """What one compilation has marked. Much of it never reaches the PTX, since Triton visits a loop's body twice."""

    values: list[Record] = dataclasses.field(default_factory=list)
    statements: list[Record] = dataclasses.field(default_factory=list)
    calls: int = 0

    def add_value(self, value: Record) -> int:
        self.values.append(value)
        return len(self.values) - 1


def spell_type(element: Any) -> str:
    if element.is_ptr():
        return "*" + spell_type(element.element_ty)
    return str(TYPE_NAMES.get(element.name, element.name))


def is_block_pointer(value: Any) -> bool:
    return isinstance(value, tl.tensor) and value.type.is_ptr() and value.type.element_ty.is_block()


def parts_of(value: Any) -> dict[str, Any] | None:
    """The members of a tuple, a tensor descriptor or an aggregate."""
    if isinstance(value, tl.tuple):
        # Only a named tuple's fields are not empty.
        names = getattr(value.type, "fields", None) or [""] * len(value.values)
        return {name or str(index): part for index, (name, part) in enumerate(zip(names, value.values))}
    if type(value).__name__ == "tensor_descriptor":
        return {"shape": value.shape, "strides": value.strides, "block_shape": tl.tuple(value.block_shape)}
    if getattr(type(value), "__triton_aggregate__", False):
        return {name: getattr(value, name) for name, _ in value.type.fields}
    return None


class Emitter:
    """Adds to the IR of one function, at the place where its code generator stands."""

    def __init__(self, generator: Any, marks: Marks) -> None:
        self.builder = generator.builder
        self.semantic = generator.semantic
        self.marks = marks

    def type_of(self, element: Any, shape: list[int]) -> Any:
        return (tl.block_type(element, shape) if shape else element).to_ir(self.builder)

    def emit_assembly(self, text: str, constraints: list[str], operands: list[Any], shape: list[int]) -> None:
        # Triton wants a result, which nothing reads.
        result = self.type_of(tl.int32, shape)
        self.builder.create_inline_asm(text, ",".join(["=r", *constraints]), operands, [result], False, 1)

    def emit_statement(self, number: int) -> None:
        self.builder.create_barrier()
        self.emit_assembly(f"// warpstep.statement {number}", [], [], [])
        self.builder.create_barrier()

    def emit_indices(self, shape: list[int]) -> Any:
        """A tile that holds each element's row-major index. It is cheap to compute again in any layout."""
        total = None
        for axis, size in enumerate(shape):
            positions = self.semantic.arange(0, size)
            strides = self.semantic.full([size], math.prod(shape[axis + 1:]), tl.int32)
            term = self.builder.create_mul(positions.handle, strides.handle)

            for other in range(len(shape)):
                if other != axis:
                    term = self.builder.create_expand_dims(term, other)
            term = self.builder.create_broadcast(term, shape)

            total = term if total is None else self.builder.create_add(total, term)
        return total

    def emit_bits(self, tile: Any, shape: list[int]) -> tuple[Any, int]:
        """The tile as integers that fill a register each, and their width."""
        if tile.dtype.is_ptr():
            return self.builder.create_ptr_to_int(tile.handle, self.type_of(tl.int64, shape)), 64

        width = tile.dtype.primitive_bitwidth
        bits = tile.handle
        if not tile.dtype.is_int():
            bits = self.builder.create_bitcast(bits, self.type_of(getattr(tl, f"int{width}"), shape))
        if width < 16:
            return self.builder.create_int_cast(bits, self.type_of(tl.int16, shape), False), 16
        return bits, width

    def emit_tile(self, tile: Any) -> int:
        shape = [int(size.value) for size in tile.shape]
        number = self.marks.add_value({"type": spell_type(tile.dtype), "shape": shape})

        bits, width = self.emit_bits(tile, shape)
        if shape:
            operands = [bits, self.emit_indices(shape)]
            self.emit_assembly(f"// warpstep.value {number} {width}", [CONSTRAINTS[width], "r"], operands, shape)
        else:
            self.emit_assembly(f"// warpstep.value {number} {width}", [CONSTRAINTS[width]], [bits], shape)
        return number

    def number_of(self, value: Any, copied: dict[Any, int]) -> int:
        """Marks a value, unless it is among those `copied` on every path to this place."""
        value = unwrap(value)
        parts = parts_of(value)
        if isinstance(value, tl.tensor) and value.type == tl.void:
            record = describe_constant(None)
        elif is_block_pointer(value):
            record = {"unavailable": "the compiler takes a block pointer apart"}
        elif isinstance(value, tl.tensor):
            identity = (value.handle.id(), str(value.type))
            if identity not in copied:
                copied[identity] = self.emit_tile(value)
            return copied[identity]
        elif parts is not None:
            record = {"parts": {name: self.number_of(part, copied) for name, part in parts.items()}}
        elif hasattr(type(value), "_flatten_ir"):
            record = {"unavailable": f"warpstep cannot show a {type(value).__name__}"}
        else:
            record = describe_constant(value)

        if repr(record) not in copied:
            copied[repr(record)] = self.marks.add_value(record)
        return copied[repr(record)]
