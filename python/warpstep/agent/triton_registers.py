"""Turns the comments that triton_values.py has left in a kernel into moves to registers that the debugger can read.

This is done in LLVM's IR after it has been optimised. By then there is one comment for each element that a thread
holds, and a loop that is to be unrolled has been.
"""

from __future__ import annotations

import collections
import re
from typing import Any

from warpstep.agent.triton_description import Record, find_entry

NOINLINE = re.compile(r"^(attributes #.*)\bnoinline\b", re.MULTILINE)
COMMENT = re.compile(r'"// warpstep\.(?P<kind>statement|value) (?P<number>\d+) ?(?P<width>\d*)"')


class Registers:
    def __init__(self, values: list[Record], statements: list[Record]) -> None:
        self.values = values
        self.statements = statements
        self.widths: dict[str, int] = {}

        # A run is the elements of one value that are copied together. Every run of a value fills the same registers.
        self.run: collections.Counter[int] = collections.Counter()
        self.run_lengths: dict[int, set[int]] = collections.defaultdict(set)

    def move(self, register: str, width: int, operand: str) -> str:
        self.widths[register] = width
        return f"mov.b{width} {register}, {operand};"

    def end_runs(self) -> None:
        for number, length in self.run.items():
            self.run_lengths[number].add(length)
        self.run.clear()

    def replace_comment(self, comment: re.Match[str]) -> str:
        number = int(comment["number"])
        if comment["kind"] == "statement":
            self.end_runs()
            self.widths[f"%ws_s{number}"] = 32
            return f'"mov.u32 %ws_s{number}, 0;"'

        element = self.run[number]
        self.run[number] += 1
        moves = [self.move(f"%ws_v{number}_{element}", int(comment["width"]), "$1")]
        if self.values[number]["shape"]:
            moves.append(self.move(f"%ws_i{number}_{element}", 32, "$2"))
        return '"' + " ".join(moves) + '"'

    def place_moves(self, llvm_ir: str) -> str:
        # A run ends with its basic block, since another copy of it may follow that only some paths go through.
        blocks = []
        for block in llvm_ir.split("\n\n"):
            blocks.append(COMMENT.sub(self.replace_comment, block))
            self.end_runs()

        # Before Triton 3.6, a helper that returns early is still a function here, and could not reach the registers.
        return NOINLINE.sub(r"\1alwaysinline", "\n\n".join(blocks))

    def declare(self, ptx: str) -> str:
        body = find_entry(ptx).end()
        declarations = "".join(f"\t.reg .b{width} {register};\n" for register, width in self.widths.items())
        return ptx[:body] + declarations + ptx[body:]

    def describe_value(self, number: int) -> Record:
        value = self.values[number]
        if "shape" not in value:
            return value

        lengths = self.run_lengths[number]
        if len(lengths) != 1:
            return {"unavailable": "the compiler has not kept its elements together"}

        registers = [[f"%ws_v{number}_{element}", f"%ws_i{number}_{element}" if value["shape"] else None]
                     for element in range(max(lengths))]
        return {**value, "registers": registers}

    def describe(self) -> dict[str, list[Record]]:
        """The statements that have reached the PTX and the values that they name, both numbered afresh."""
        values: list[Record] = []
        value_positions: dict[int, int] = {}

        def renumber(names: dict[str, int]) -> dict[str, int]:
            for number in names.values():
                if number not in value_positions:
                    value = self.describe_value(number)
                    values.append({"parts": renumber(value["parts"])} if "parts" in value else value)
                    value_positions[number] = len(values) - 1
            return {name: value_positions[number] for name, number in names.items()}

        statements: list[Record] = []
        positions: dict[Any, Any] = {None: None}
        for number, statement in enumerate(self.statements):
            if f"%ws_s{number}" in self.widths:
                positions[number] = len(statements)
                statements.append({"mark": f"%ws_s{number}", **statement, "caller": positions[statement["caller"]],
                                   "variables": renumber(statement["variables"])})

        return {"values": values, "statements": statements}
