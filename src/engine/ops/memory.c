// Loads, stores, fences and hints. The handlers of loads and stores are in engine/simd/memory.c and engine/access.c.
#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/lowering/variables.h"
#include "engine/observer.h"
#include "engine/ops/addresses.h"
#include "engine/ops/async.h"
#include "engine/ops/families.h"
#include "engine/simd/rows.h"

enum { LARGEST_ACCESS_BYTES = 16 };

// What a load or a store moves.
struct access_form {
    enum ptx_space space;
    enum ptx_type type;
    unsigned count;
    bool is_one_word; // It is a single value of 32 or 64 bits, for which there are faster handlers.
};

// `direction` is MEMORY_READ or MEMORY_WRITE.
static struct access_form take_access(struct decoder *decoder, uint32_t direction)
{
    struct access_form form = {0};
    form.count = take_elements(decoder, &form.type);
    unsigned size = MAX(ptx_type_bits(form.type) / 8, 1);
    form.is_one_word = form.count == 1 && size >= sizeof(uint32_t);
    decoder->op.element_bytes = (uint8_t)size;
    decoder->op.memory_mode = take_space(decoder, &form.space) | direction;

    if (take(decoder, "volatile|relaxed|acquire|release|mmio|cv")) {
        decoder->op.memory_mode |= MEMORY_VOLATILE;
        take(decoder, "relaxed"); // It may follow .mmio.
        take(decoder, "cta|cluster|gpu|sys");
    }
    take_all(decoder, "weak|nc|ca|cg|cs|lu|wb|wt");
    take_cache_hints(decoder);

    if (size * form.count > LARGEST_ACCESS_BYTES || form.type == PTX_PRED)
        refuse(decoder, "an access of its size is not modelled");
    return form;
}

// Finds the register that stands for the .param variable at an address, if one does.
static bool find_parameter_register(const struct decoder *decoder, const struct ptx_operand *address, value_id *value)
{
    const struct ptx_operand *base = address_base(address);
    return base->kind == PTX_OPERAND_VARIABLE && lowering_parameter_value(decoder->lowering, base->variable, value);
}

// Finds where a word lies among the launch's parameters, if it is aligned and wholly within one of the kernel's.
static bool find_kernel_parameter_word(const struct decoder *decoder, const struct ptx_operand *address,
                                       int64_t *offset)
{
    const struct ptx_operand *base = address_base(address);
    if (base->kind != PTX_OPERAND_VARIABLE || variable_home(base->variable) != PTX_PARAM)
        return false;

    uint64_t within = (uint64_t)base->value;
    uint64_t size = decoder->op.element_bytes;
    if (within >= base->variable->size || within + size > base->variable->size)
        return false;

    uint64_t start;
    if (!image_variable_address(decoder->lowering->function->image, base->variable, &start) || (start + within) % size)
        return false;
    *offset = (int64_t)(start + within - PARAMETER_WINDOW);
    return true;
}

// Only this thread of the engine can reach shared memory, so there a volatile access can take the plain one's handler.
static const struct op *access_volatile(struct warp *warp, const struct op *op, uint32_t lanes)
{
    bool loads = op->kind == OP_LOAD;
    uint64_t first = lane_get(warp, op->args[op->result_count], first_lane(lanes)) + (uint64_t)op->offset;
    if (!in_window(first, SHARED_WINDOW))
        return loads ? load_any(warp, op, lanes) : store_any(warp, op, lanes);

    if (loads)
        warp_note_poll(warp, first);
    return op->plain(warp, op, lanes);
}

static void emit_access(struct decoder *decoder, enum op_kind kind, handler_fn *plain)
{
    decoder->op.plain = plain;
    emit(decoder, kind, decoder->op.memory_mode & MEMORY_VOLATILE ? access_volatile : plain);
}

static void decode_load(struct decoder *decoder, int unused)
{
    const struct row_accesses *rows = rows_accesses();
    struct access_form form = take_access(decoder, MEMORY_READ);
    enum width width = type_width(form.type);
    const struct ptx_operand *address = operand_at(decoder, 1);
    add_results(decoder, operand_at(decoder, 0), form.count, form.type);

    value_id parameter;
    if (find_parameter_register(decoder, address, &parameter)) {
        add_source_value(decoder, parameter);
        emit_copy(decoder, form.type);
        return;
    }

    // Such a word is the same in every lane, and certainly there.
    if (form.is_one_word && find_kernel_parameter_word(decoder, address, &decoder->op.offset)) {
        emit(decoder, OP_LOAD_PARAMETER, rows->load_parameter[width]);
        return;
    }

    enum width address_width = add_base_address(decoder, address, form.space);
    if (ptx_type_is_signed(form.type))
        decoder->op.memory_mode |= MEMORY_SIGNED;
    emit_access(decoder, OP_LOAD, form.is_one_word ? rows->load[address_width][width] : rows->load_other);
}

static void decode_store(struct decoder *decoder, int unused)
{
    if (take(decoder, "async")) {
        decode_remote_store(decoder, false);
        return;
    }

    struct access_form form = take_access(decoder, MEMORY_WRITE);
    const struct ptx_operand *address = operand_at(decoder, 0);
    value_id parameter;
    if (find_parameter_register(decoder, address, &parameter)) {
        add_result_value(decoder, parameter);
        add_sources(decoder, operand_at(decoder, 1), form.count, form.type);
        emit_copy(decoder, form.type);
        return;
    }

    const struct row_accesses *rows = rows_accesses();
    enum width address_width = add_base_address(decoder, address, form.space);
    add_sources(decoder, operand_at(decoder, 1), form.count, form.type);
    handler_fn *store = form.is_one_word ? rows->store[address_width][type_width(form.type)] : rows->store_other;
    emit_access(decoder, OP_STORE, store);
}

// A thread of the engine makes its accesses in order, so only other such threads and the checkers need a fence.
static const struct op *run_fence(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (observer_of(warp))
        observer_of(warp)->fence(warp, op, lanes);
    else if (op->beyond_block)
        atomic_thread_fence(memory_order_seq_cst);
    return op + 1;
}

static void decode_fence(struct decoder *decoder, int unused)
{
    decoder->op.beyond_block = !take(decoder, "cta");
    emit(decoder, OP_FENCE, run_fence);
}

// For an instruction whose result only goes to others that ignore it.
static void decode_as_zero(struct decoder *decoder, int unused)
{
    const struct ptx_operand *result = operand_at(decoder, 0);
    enum ptx_type type = is_register_of_width(decoder, result, WIDTH_64) ? PTX_B64 : PTX_B32;
    add_result(decoder, result, type);
    add_source_value(decoder, lowering_constant(decoder->lowering, type_width(type), 0));
    emit_copy(decoder, type);
}

static void decode_as_nothing(struct decoder *decoder, int unused)
{
}

static const struct decoder_row rows[] = {
    {PTX_LD, decode_load},
    {PTX_LDU, decode_load},
    {PTX_ST, decode_store},
    {PTX_CVTA, decode_convert_address},
    {PTX_ISSPACEP, decode_test_space},
    {PTX_MAPA, decode_map_address},
    {PTX_GETCTARANK, decode_owning_block},
    {PTX_ALLOCA, decode_alloca},

    // What alloca takes is given back only when its function returns.
    {PTX_STACKSAVE, decode_as_zero, .accepts_any_form = true},
    {PTX_STACKRESTORE, decode_as_nothing, .accepts_any_form = true},

    // Only .cta is looked at. Every other form, fence.proxy.async among them, is an ordinary fence for the whole GPU,
    // which is also how the race checker then sees it.
    {PTX_FENCE, decode_fence, .accepts_any_form = true},
    {PTX_MEMBAR, decode_fence, .accepts_any_form = true},

    // These only advise the caches or the scheduler, or order what the engine already does in order.
    {PTX_PREFETCH, decode_as_nothing, .accepts_any_form = true},
    {PTX_PREFETCHU, decode_as_nothing, .accepts_any_form = true},
    {PTX_APPLYPRIORITY, decode_as_nothing, .accepts_any_form = true},
    {PTX_DISCARD, decode_as_nothing, .accepts_any_form = true},
    {PTX_CREATEPOLICY, decode_as_zero, .accepts_any_form = true},
    {PTX_GRIDDEPCONTROL, decode_as_nothing, .accepts_any_form = true},
    {PTX_SETMAXNREG, decode_as_nothing, .accepts_any_form = true},
    {PTX_PMEVENT, decode_as_nothing, .accepts_any_form = true},
};

FAMILY(memory_family, "Memory, addresses and hints", rows);
