// Loads, stores and address conversions. Every access is made by generic address: the offset of one that names a
// state space includes that space's window.
#include "base/text.h"
#include "engine/access.h"
#include "engine/decoder.h"
#include "engine/observer.h"
#include "engine/simd/rows.h"

static uint64_t window_of(enum ptx_space space)
{
    return space == PTX_SHARED ? SHARED_WINDOW : space == PTX_LOCAL ? LOCAL_WINDOW : 0;
}

uint32_t take_space(struct decoder *decoder, enum ptx_space *space)
{
    static const enum ptx_space spaces[] = {PTX_GENERIC, PTX_GLOBAL, PTX_CONST, PTX_SHARED, PTX_SHARED,
                                            PTX_SHARED,  PTX_LOCAL,  PTX_PARAM, PTX_PARAM,  PTX_PARAM};
    *space = spaces[take_any(decoder,
                             "global|const|shared|shared::cta|shared::cluster|local|param|param::entry|param::func") +
                    1];
    if (*space == PTX_GENERIC || *space == PTX_PARAM)
        return MEMORY_ANYWHERE;
    return *space == PTX_SHARED ? MEMORY_SHARED : *space == PTX_LOCAL ? MEMORY_LOCAL : MEMORY_GLOBAL;
}

// Caches change no result. A cache policy is the instruction's last operand.
void take_cache_hints(struct decoder *decoder)
{
    if (take(decoder, "L2::cache_hint"))
        decoder->operands_seen = decoder->instruction->operand_count;
    for (struct modifier *m = decoder->modifiers; m < decoder->modifiers + decoder->modifier_count; m++)
        m->taken |= starts_with(m->text, "L1::") || starts_with(m->text, "L2::");
}

static const struct ptx_operand *address_base(const struct ptx_operand *operand)
{
    return operand->kind == PTX_OPERAND_ADDRESS && operand->part_count == 1 ? operand->parts : operand;
}

static enum ptx_space home_of(const struct ptx_variable *variable)
{
    bool on_stack =
        variable->space == PTX_PARAM && (variable->nested || !variable->function || !variable->function->is_kernel);
    return on_stack ? PTX_LOCAL : variable->space;
}

value_id address_value(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_space space,
                       int64_t *offset)
{
    struct ptx_operand base = *address_base(operand);
    if (base.kind == PTX_OPERAND_VARIABLE)
        space = home_of(base.variable);
    else if (space == PTX_PARAM &&
             !decoder->lowering->function->source->is_kernel) // A device function's own parameters are on its stack.
        space = strstr(decoder->instruction->opcode, "::entry") || starts_with(decoder->instruction->opcode, "cvta")
                    ? PTX_GENERIC
                    : PTX_LOCAL;
    *offset = (int64_t)window_of(space);
    if (base.kind != PTX_OPERAND_REGISTER)
        return source_value(decoder, &base, PTX_U64);
    *offset = (int64_t)((uint64_t)*offset + (uint64_t)base.value);
    if (decoder->lowering->values.items[base.index].width == WIDTH_PREDICATE)
        refuse(decoder, "its address is a predicate");
    return base.index;
}

static value_id widened(struct decoder *decoder, value_id value)
{
    if (decoder->lowering->values.items[value].width == WIDTH_64)
        return value;
    value_id wide = lowering_new_value(decoder->lowering, WIDTH_64);
    emit_helper(decoder, "cvt.u64.u32", (value_id[]){wide, value}, 2);
    return wide;
}

static value_id offset_by(struct decoder *decoder, value_id value, uint64_t offset)
{
    if (!offset)
        return value;
    value_id sum = lowering_new_value(decoder->lowering, WIDTH_64);
    emit_helper(decoder, "add.s64", (value_id[]){sum, value, lowering_constant(decoder->lowering, WIDTH_64, offset)},
                3);
    return sum;
}

void add_generic_address(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_space space)
{
    int64_t offset;
    value_id base = widened(decoder, address_value(decoder, operand, space, &offset));
    add_source_value(decoder, offset_by(decoder, base, (uint64_t)offset));
}

static uint64_t pass_on(const struct op *op, struct lane *lane)
{
    return extend(op->type, lane->a);
}

static void emit_copy(struct decoder *decoder, enum ptx_type type)
{
    decoder->op.type = (uint8_t)type;
    decoder->op.mode = 0;
    if (ptx_type_bits(type) < 32) {
        emit_lanewise_as(decoder, OP_COMPUTE, run_scalar, pass_on);
        return;
    }
    enum op_kind kind = type_width(type) == WIDTH_64 ? OP_MOVE_64 : OP_MOVE_32;
    emit_lanewise_as(decoder, kind, rows_handler_of(kind), pass_on);
}

static bool parameter_register(struct decoder *decoder, const struct ptx_operand *address, value_id *value)
{
    address = address_base(address);
    return address->kind == PTX_OPERAND_VARIABLE &&
           lowering_parameter_value(decoder->lowering, address->variable, value);
}

struct transfer {
    enum ptx_space space;
    enum ptx_type type;
    unsigned count;
    bool one_word, wide;
};

static struct transfer take_transfer(struct decoder *decoder, uint32_t direction)
{
    struct transfer transfer = {0};
    transfer.count = take_elements(decoder, &transfer.type);
    unsigned size = MAX(ptx_type_bits(transfer.type) / 8, 1);
    decoder->op.mode = take_space(decoder, &transfer.space) | direction;
    decoder->op.variant = (uint8_t)size;
    if (take(decoder, "volatile|relaxed|acquire|release|mmio|cv")) {
        decoder->op.mode |= MEMORY_VOLATILE;
        take(decoder, "relaxed");
        take(decoder, "cta|cluster|gpu|sys");
    }
    while (take(decoder, "weak|nc|ca|cg|cs|lu|wb|wt"))
        continue;
    take_cache_hints(decoder);
    if (size * transfer.count > 16 || transfer.type == PTX_PRED)
        refuse(decoder, "an access of its size is not modelled");
    transfer.one_word = transfer.count == 1 && size >= 4;
    transfer.wide = size == 8;
    return transfer;
}

static enum width width_of(const struct decoder *decoder, value_id value)
{
    return decoder->lowering->values.items[value].width;
}

// A word of a kernel's parameter is the same in every lane, and certainly there.
static bool emit_parameter_load(struct decoder *decoder, const struct ptx_operand *address, struct transfer transfer)
{
    const struct ptx_operand *base = address_base(address);
    uint64_t start;
    if (!transfer.one_word || base->kind != PTX_OPERAND_VARIABLE || home_of(base->variable) != PTX_PARAM ||
        (uint64_t)base->value >= base->variable->size ||
        (uint64_t)base->value + decoder->op.variant > base->variable->size ||
        !image_variable_address(decoder->lowering->function->image, base->variable, &start) ||
        (start + (uint64_t)base->value) % decoder->op.variant)
        return false;
    decoder->op.immediate = (int64_t)(start - PARAMETER_WINDOW) + base->value;
    emit(decoder, OP_LOAD_PARAMETER, rows_accesses()->load_parameter[transfer.wide]);
    return true;
}

// Only this thread of the engine can reach shared memory, so there a volatile access can take the plain one's handler.
static const struct op *access_volatile(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t first = lane_get(warp, op->args[op->result_count], first_lane(lanes)) + (uint64_t)op->immediate;
    if (!in_window(first, SHARED_WINDOW))
        return (op->result_count ? load_any : store_any)(warp, op, lanes);
    if (op->result_count)
        warp_note_poll(warp, first);
    return op->plain(warp, op, lanes);
}

static void emit_access(struct decoder *decoder, handler_fn *plain)
{
    decoder->op.plain = plain;
    emit(decoder, decoder->op.mode & MEMORY_READ ? OP_LOAD : OP_STORE,
         decoder->op.mode & MEMORY_VOLATILE ? access_volatile : plain);
}

static void decode_load(struct decoder *decoder, int unused)
{
    struct transfer transfer = take_transfer(decoder, MEMORY_READ);
    const struct ptx_operand *address = operand_at(decoder, 1);
    for (unsigned i = 0; i < transfer.count; i++)
        add_result(decoder, element_at(decoder, operand_at(decoder, 0), transfer.count, i), transfer.type);
    value_id value;
    if (parameter_register(decoder, address, &value)) {
        add_source_value(decoder, value);
        emit_copy(decoder, transfer.type);
    } else if (!emit_parameter_load(decoder, address, transfer)) {
        add_source_value(decoder, value = address_value(decoder, address, transfer.space, &decoder->op.immediate));
        decoder->op.mode |= ptx_type_is_signed(transfer.type) ? MEMORY_SIGNED : 0;
        emit_access(decoder, transfer.one_word ? rows_accesses()->load[width_of(decoder, value)][transfer.wide]
                                               : rows_accesses()->load_other);
    }
}

static void decode_store(struct decoder *decoder, int unused)
{
    if (take(decoder, "async")) {
        decode_remote_store(decoder, false);
        return;
    }
    struct transfer transfer = take_transfer(decoder, MEMORY_WRITE);
    value_id value;
    bool in_register = parameter_register(decoder, operand_at(decoder, 0), &value);
    if (in_register)
        add_result_value(decoder, value);
    else
        add_source_value(
            decoder, value = address_value(decoder, operand_at(decoder, 0), transfer.space, &decoder->op.immediate));
    for (unsigned i = 0; i < transfer.count; i++)
        add_source(decoder, element_at(decoder, operand_at(decoder, 1), transfer.count, i), transfer.type);
    if (in_register)
        emit_copy(decoder, transfer.type);
    else
        emit_access(decoder, transfer.one_word ? rows_accesses()->store[width_of(decoder, value)][transfer.wide]
                                               : rows_accesses()->store_other);
}

// A null pointer stays null.
static uint64_t leave_window(const struct op *op, struct lane *lane)
{
    return lane->a - (in_window(lane->a, (uint64_t)op->immediate) ? (uint64_t)op->immediate : 0);
}

static void decode_convert_address(struct decoder *decoder, int unused)
{
    enum ptx_space space;
    bool from_generic = take(decoder, "to");
    take_space(decoder, &space);
    enum ptx_type type = take_type(decoder);
    add_result(decoder, operand_at(decoder, 0), type);
    if (from_generic) {
        add_source(decoder, operand_at(decoder, 1), type);
        decoder->op.immediate = (int64_t)window_of(space);
        if (window_of(space))
            emit_lanewise(decoder, leave_window);
        else
            emit_copy(decoder, type);
        return;
    }
    if (type_width(type) != WIDTH_64)
        refuse(decoder, "generic addresses have 64 bits");
    add_generic_address(decoder, operand_at(decoder, 1), space);
    emit_copy(decoder, type);
}

enum space_test {
    IS_GLOBAL,
    IS_CONST,
    IS_SHARED,
    IS_OWN_SHARED,
    IS_CLUSTER_SHARED,
    IS_LOCAL,
    IS_PARAM,
    IS_ENTRY_PARAM
};

static bool lies_in(const struct warp *warp, enum space_test test, uint64_t address)
{
    uint32_t rank = (uint32_t)address >> SHARED_RANK_SHIFT;
    const struct region *region;
    switch (test) {
    case IS_GLOBAL:
        return !in_window(address, SHARED_WINDOW) && !in_window(address, LOCAL_WINDOW);
    case IS_CONST:
        region = memory_map_find(&warp->runner->launch->gpu->memory, address);
        return region && region->kind == REGION_CONSTANT;
    case IS_SHARED:
    case IS_OWN_SHARED:
        return in_window(address, SHARED_WINDOW) && (rank == 0 || rank == warp->block->rank + 1);
    default:
        return in_window(address, test == IS_CLUSTER_SHARED ? SHARED_WINDOW
                                  : test == IS_LOCAL        ? LOCAL_WINDOW
                                                            : PARAMETER_WINDOW);
    }
}

static const struct op *test_space(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes)
        lane_set(warp, op->arg[0], lane, lies_in(warp, op->variant, lane_get(warp, op->arg[1], lane)));
    return op + 1;
}

static void decode_test_space(struct decoder *decoder, int unused)
{
    int test = take_any(decoder, "global|const|shared|shared::cta|shared::cluster|local|param|param::entry");
    decoder->op.variant = (uint8_t)MAX(test, 0);
    add_result(decoder, operand_at(decoder, 0), PTX_PRED);
    add_generic_address(decoder, operand_at(decoder, 1), PTX_GENERIC);
    emit(decoder, OP_INSPECT_ADDRESS, test_space);
}

static uint64_t map_to_block(const struct op *op, struct lane *lane)
{
    return (lane->a >> 32 << 32) | (uint32_t)((lane->b + 1) << SHARED_RANK_SHIFT) |
           low_bits(lane->a, SHARED_RANK_SHIFT);
}

static const struct op *owning_block(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes) {
        uint32_t rank = (uint32_t)lane_get(warp, op->arg[1], lane) >> SHARED_RANK_SHIFT;
        lane_set(warp, op->arg[0], lane, rank ? rank - 1 : warp->block->rank);
    }
    return op + 1;
}

static void decode_cluster_address(struct decoder *decoder, int maps)
{
    take(decoder, "shared::cluster");
    enum ptx_type type = take_type(decoder);
    if (maps) {
        EMIT_SCALAR(decoder, map_to_block, type, type, PTX_U32);
        return;
    }
    add_result(decoder, operand_at(decoder, 0), PTX_U32);
    add_source(decoder, operand_at(decoder, 1), type);
    emit(decoder, OP_INSPECT_ADDRESS, owning_block);
}

const struct op *run_local_address(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t address = (uint64_t)op->immediate + warp->frame->local_base;
    void *result = row(warp, op->arg[0]);
    if ((lanes | op->scratch) == EVERY_LANE && slot_width(op->arg[0]) == WIDTH_64) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            ((uint64_t *)result)[lane] = address;
    } else {
        EACH_LANE(lane, lanes)
            row_set(result, slot_width(op->arg[0]), lane, address);
    }
    return op + 1;
}

// The lanes of a frame share one stack top, so each gets what the greediest asks for.
static const struct op *allocate_on_stack(struct warp *warp, const struct op *op, uint32_t lanes)
{
    uint64_t start = align_up(warp->frame->local_top, MAX((uint64_t)op->immediate, 16)), size = 0;
    EACH_LANE(lane, lanes)
        size = MAX(size, lane_get(warp, op->arg[1], lane));
    if (size > LARGEST_STACK || start + size > LARGEST_STACK)
        return warp_fault(warp, op, first_lane(lanes), (struct fault){.kind = FAULT_STACK_OVERFLOW});
    if (warp->frame->lanes != lanes)
        for (const struct warp_frame *other = warp->frames.items; other < warp->frames.items + warp->frames.count;
             other++)
            start = other->lanes ? MAX(start, align_up(other->local_top, MAX((uint64_t)op->immediate, 16))) : start;
    warp->frame->local_top = (uint32_t)align_up(start + size, 8);
    warp_reserve(warp, warp->frame);
    EACH_LANE(lane, lanes)
        lane_set(warp, op->arg[0], lane, LOCAL_FLOOR + start);
    return op + 1;
}

static void decode_alloca(struct decoder *decoder, int unused)
{
    enum ptx_type type = take_type(decoder);
    add_result(decoder, operand_at(decoder, 0), type);
    add_source(decoder, operand_at(decoder, 1), type);
    if (decoder->instruction->operand_count > 2)
        decoder->op.immediate = MIN(MAX(operand_at(decoder, 2)->value, 1), 4096);
    emit(decoder, OP_ALLOCA, allocate_on_stack);
}

static const struct op *order_memory(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (observer_of(warp))
        observer_of(warp)->fence(warp, op, lanes);
    else if (op->variant)
        atomic_thread_fence(memory_order_seq_cst);
    return op + 1;
}

enum hint { HINT_NOTHING, HINT_FENCE, HINT_RESULT };

// These only advise caches, or order what the engine already does in order.
static void decode_hint(struct decoder *decoder, int hint)
{
    if (hint == HINT_RESULT) {
        const struct ptx_operand *result = operand_at(decoder, 0);
        bool wide = result->kind == PTX_OPERAND_REGISTER && width_of(decoder, result->index) == WIDTH_64;
        add_result(decoder, result, wide ? PTX_B64 : PTX_B32);
        add_source_value(decoder, lowering_constant(decoder->lowering, wide ? WIDTH_64 : WIDTH_32, 0));
        emit_copy(decoder, wide ? PTX_B64 : PTX_B32);
    } else if (hint == HINT_FENCE) {
        decoder->op.variant = !take(decoder, "cta");
        emit(decoder, OP_FENCE, order_memory);
    }
    for (unsigned i = 0; i < decoder->modifier_count; i++)
        decoder->modifiers[i].taken = true;
    decoder->operands_seen = decoder->instruction->operand_count;
}

static const struct mnemonic mnemonics[] = {
    {"ld", decode_load},
    {"ldu", decode_load},
    {"st", decode_store},
    {"cvta", decode_convert_address},
    {"isspacep", decode_test_space},
    {"mapa", decode_cluster_address, true},
    {"getctarank", decode_cluster_address, false},
    {"alloca", decode_alloca},
    {"stacksave", decode_hint, HINT_RESULT},
    {"stackrestore", decode_hint, HINT_NOTHING},
    {"fence", decode_hint, HINT_FENCE},
    {"membar", decode_hint, HINT_FENCE},
    {"prefetch", decode_hint, HINT_NOTHING},
    {"prefetchu", decode_hint, HINT_NOTHING},
    {"applypriority", decode_hint, HINT_NOTHING},
    {"discard", decode_hint, HINT_NOTHING},
    {"createpolicy", decode_hint, HINT_RESULT},
    {"griddepcontrol", decode_hint, HINT_NOTHING},
    {"setmaxnreg", decode_hint, HINT_NOTHING},
    {"pmevent", decode_hint, HINT_NOTHING},
};

FAMILY(memory_family, "Memory, addresses and hints", mnemonics);
