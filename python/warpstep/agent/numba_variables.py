"""Gives each variable of a Numba kernel a slot of its own for the debugger to read.

Numba's own slots will not do. It splits a variable into one for each assignment, and clears each after its last use. So
every value that is assigned is copied to a slot that nothing else touches. The optimiser removes those copies."""

from __future__ import annotations

import importlib
from typing import Any, NamedTuple

from llvmlite import ir  # type: ignore[import]

from warpstep.agent import link

SLOT_PREFIX = "warpstep.slot."
SPOILT = "warpstep.spoilt"


class Slot(NamedTuple):
    pointer: Any
    type: Any


def source_name(name: str) -> str:
    """Numba calls a variable's later versions "total.1", "total.2" and so on."""
    return name.partition(".")[0]


def ignore(*positional: Any, **named: Any) -> None:
    pass


class Slots:
    """Those of one function, while it is being lowered."""

    def __init__(self, lowering: Any) -> None:
        self.lowering = lowering
        self.slots: dict[str, Slot | None] = {}
        self.end_of_prologue = lowering.builder.block

        # From here on, only these slots are described. numba-cuda's subclass would pass over those of numbers.
        base: Any = next(each for each in type(lowering.debuginfo).__mro__ if each.__name__ == "DIBuilder")
        self.describe = base.mark_variable
        lowering.debuginfo.mark_variable = ignore
        lowering.debuginfo.update_variable = ignore

        self.describe_type = lowering.debuginfo._var_type
        lowering.debuginfo._var_type = self.describe_type_truly

    def first_line_of(self, name: str) -> int:
        """Numba makes statements of its own, to join a variable's versions and to delete them."""
        head = self.lowering.defn_loc.line
        statements = (statement for block in self.lowering.func_ir.blocks.values() for statement in block.body)
        lines = [statement.loc.line for statement in statements
                 if type(statement).__name__ != "Del" and statement.loc.line > head
                 and any(source_name(each.name) == name for each in statement.list_vars())]
        return int(min(lines, default=head))

    def describe_type_truly(self, lltype: Any, size: int, datamodel: Any = None) -> Any:
        """Numba describes a bool as a float, and the integers of a tuple as unsigned."""
        module = self.lowering.debuginfo.module
        numba_type = getattr(datamodel, "fe_type", None)
        if str(numba_type) == "bool":
            return module.add_debug_info(
                "DIBasicType", {"name": "bool", "size": 8, "encoding": ir.DIToken("DW_ATE_boolean")})
        if numba_type is None or not is_a(numba_type, "UniTuple"):
            return self.describe_type(lltype, size, datamodel)

        context = self.lowering.context
        model = context.data_model_manager[numba_type.dtype]
        element = self.describe_type_truly(lltype.element, context.get_abi_sizeof(lltype.element), model)
        extent = module.add_debug_info("DISubrange", {"count": lltype.count})
        return module.add_debug_info("DICompositeType", {
            "tag": ir.DIToken("DW_TAG_array_type"), "baseType": element, "size": 8 * size,
            "elements": module.add_metadata([extent])})

    def common_type(self, name: str) -> Any:
        """The type that can hold every version of the variable, or None."""
        lowering = self.lowering
        versions = {getattr(each, "literal_type", each) for version, each in lowering.fndesc.typemap.items()
                    if source_name(version) == name}
        if len(versions) == 1:
            return versions.pop()
        return lowering.context.typing_context.unify_types(*versions)

    def allocate(self, name: str, numba_type: Any, position: int | None) -> Any:
        """The slot has a value before anything can stop. Numba gives zero for a variable that is not assigned."""
        lowering, builder = self.lowering, self.lowering.builder
        lltype = lowering.context.get_value_type(numba_type)
        location, builder.debug_metadata = builder.debug_metadata, None
        with builder.goto_entry_block():
            pointer = builder.alloca(lltype, name=SLOT_PREFIX + name)

        with builder.goto_block(self.end_of_prologue):
            value = ir.Constant(lltype, None)
            if position is not None:
                given_type = lowering.fndesc.argtypes[position]
                value = lowering.context.cast(builder, lowering.fnargs[position], given_type, numba_type)
            builder.store(value, pointer)

        builder.debug_metadata = location
        return pointer

    def make_slot(self, name: str) -> Slot | None:
        lowering, context = self.lowering, self.lowering.context
        numba_type = self.common_type(name)
        if not can_be_shown(numba_type):
            return None

        arguments = list(lowering.func_ir.arg_names)
        position = arguments.index(name) if name in arguments else None
        pointer = self.allocate(name, numba_type, position)

        lltype = context.get_value_type(numba_type)
        self.describe(lowering.debuginfo, lowering.builder, pointer, name=name, lltype=lltype,
                      size=context.get_abi_sizeof(lltype), datamodel=context.data_model_manager[numba_type],
                      line=self.first_line_of(name) if position is None else lowering.defn_loc.line,
                      argidx=None if position is None else position + 1)
        return Slot(pointer, numba_type)

    def copy(self, value: Any, version: str) -> None:
        name = source_name(version)
        if name not in self.lowering.func_ir.func_id.code.co_varnames:
            return
        if name not in self.slots:
            self.slots[name] = self.make_slot(name)

        slot, builder = self.slots[name], self.lowering.builder
        if slot:
            builder.store(self.lowering.context.cast(builder, value, self.lowering.typeof(version), slot.type),
                          slot.pointer)


def is_a(numba_type: Any, *class_names: str) -> bool:
    """Numba and numba-cuda each have their own classes of these names."""
    return any(each.__name__ in class_names for each in type(numba_type).__mro__)


def can_be_shown(numba_type: Any) -> bool:
    if is_a(numba_type, "BaseTuple"):
        return len(numba_type) > 0 and all(can_be_shown(each) for each in numba_type)
    return is_a(numba_type, "Number", "Boolean", "Array", "CPointer")


def is_for_cuda(lowering: Any) -> bool:
    return type(lowering.context).__name__ == "CUDATargetContext"


def find_lowering_class() -> Any:
    """numba-cuda has a class of its own. Numba's own target shares one with the CPU."""
    try:
        return importlib.import_module("numba.cuda.lowering").CUDALower
    except (ImportError, AttributeError):
        return importlib.import_module("numba.core.lowering").Lower


def give_up(lowering: Any, error: Exception) -> None:
    """A slot that has missed an assignment must not be shown, so the kernel is marked as one that gets no twin."""
    lowering.warpstep_slots = None
    lowering.module.add_named_metadata(SPOILT)
    link.notice_of_unknown_version("numba", "some of its kernels show no variables", error)


def adapt(dispatcher: Any) -> None:
    if link.PURPOSE != "debug":
        return
    lowering_class = find_lowering_class()
    begin, store = lowering_class.pre_lower, lowering_class.storevar

    def begin_with_slots(lowering: Any) -> None:
        begin(lowering)
        try:
            if is_for_cuda(lowering) and lowering.flags.debuginfo:
                lowering.warpstep_slots = Slots(lowering)
        except Exception as error:
            give_up(lowering, error)

    def store_and_copy(lowering: Any, value: Any, name: str, *positional: Any, **named: Any) -> None:
        store(lowering, value, name, *positional, **named)
        slots = getattr(lowering, "warpstep_slots", None)
        try:
            if slots:
                slots.copy(value, name)
        except Exception as error:
            give_up(lowering, error)

    lowering_class.pre_lower, lowering_class.storevar = begin_with_slots, store_and_copy
