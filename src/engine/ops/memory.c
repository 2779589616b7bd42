// Loads and stores. The handlers of loads and stores are in engine/simd/memory.c and engine/access.c.
#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/lowering/variables.h"
#include "engine/ops/addresses.h"
#include "engine/ops/async.h"
#include "engine/ops/families.h"
#include "engine/ops/hints.h"
#include "engine/ops/move.h"
#include "engine/simd/rows.h"

enum { BULK_STORE_GRAIN = 8, LARGEST_BULK_STORE = 1 << 24 };

// What a load or a store moves.
struct access_form {
    enum ptx_space space;
    enum ptx_type type;
    unsigned count;
    bool is_one_word; // It is a single value of 32 or 64 bits, for which there are faster handlers.
};

static bool is_widest(const struct decoder *decoder, struct access_form form)
{
    return form.count * decoder->op.element_bytes == WIDEST_ACCESS;
}

// `direction` is MEMORY_READ or MEMORY_WRITE.
static struct access_form take_access(struct decoder *decoder, uint32_t direction)
{
    struct access_form form = {0};
    form.count = take_elements(decoder, &form.type);
    unsigned size = ptx_type_bits(form.type) / 8;
    form.is_one_word = form.count == 1 && size >= sizeof(uint32_t);
    decoder->op.element_bytes = (uint8_t)size;
    decoder->op.memory_mode = take_space(decoder, &form.space) | direction;

    if (take(decoder, "volatile|relaxed|acquire|release|mmio|cv|async")) {
        decoder->op.memory_mode |= MEMORY_VOLATILE;
        take_all(decoder, "mmio|relaxed|release|" SCOPES);
    }
    take_all(decoder, "weak|nc|ca|cg|cs|lu|wb|wt");
    take_cache_hints(decoder);

    if (is_widest(decoder, form)) // Only global memory has these.
        decoder->op.memory_mode &= ~(uint32_t)(MEMORY_SHARED | MEMORY_LOCAL);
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

static bool has_gaps(const struct ptx_operand *vector)
{
    for (uint32_t i = 0; i < vector->part_count; i++)
        if (vector->parts[i].kind == PTX_OPERAND_SINK)
            return true;
    return false;
}

// An element that is written "_" is neither read nor written, so each of the others is an access of its own.
static void emit_around_gaps(struct decoder *decoder, enum op_kind kind, struct access_form form,
                             const struct ptx_operand *address, const struct ptx_operand *vector)
{
    add_base_address(decoder, address, form.space);
    value_id base = copy_of_value(decoder, decoder->args[0]);
    decoder->op.arg_count = 0;

    int64_t start = decoder->op.offset;
    for (unsigned i = 0; i < form.count; i++) {
        const struct ptx_operand *element = element_at(decoder, vector, form.count, i);
        if (element->kind == PTX_OPERAND_SINK)
            continue;

        if (kind == OP_LOAD)
            add_result(decoder, element, form.type);
        add_source_value(decoder, base);
        if (kind == OP_STORE)
            add_source(decoder, element, form.type);

        decoder->op.offset = (int64_t)((uint64_t)start + (uint64_t)i * decoder->op.element_bytes);
        emit_access(decoder, kind, kind == OP_LOAD ? load_any : store_any);
    }
}

static void decode_load(struct decoder *decoder, int unused)
{
    const struct row_accesses *rows = rows_accesses();
    struct access_form form = take_access(decoder, MEMORY_READ);
    enum width width = type_width(form.type);
    const struct ptx_operand *address = operand_at(decoder, 1);
    if (is_widest(decoder, form) && has_gaps(operand_at(decoder, 0))) {
        emit_around_gaps(decoder, OP_LOAD, form, address, operand_at(decoder, 0));
        return;
    }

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

static bool store_zeros(struct warp *warp, const struct op *op, unsigned lane, uint32_t mode)
{
    uint8_t zeros[WIDEST_ACCESS] = {0};
    uint64_t address = lane_get(warp, op->arg[0], lane);
    uint64_t size = lane_get(warp, op->arg[1], lane);
    if (size % BULK_STORE_GRAIN || size > LARGEST_BULK_STORE) {
        warp_fail(warp, op, lane, FAULT_ILLEGAL, "st.bulk stores a multiple of %d bytes, up to %d, and not %lu",
                  BULK_STORE_GRAIN, LARGEST_BULK_STORE, size);
        return false;
    }

    for (uint64_t done = 0; done < size; done += sizeof zeros)
        if (!access_copy(warp, op, lane, address + done, zeros, MIN(size - done, sizeof zeros), mode))
            return false;
    return true;
}

// The first pass only checks, so that a bad store changes nothing.
static const struct op *run_bulk_store(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes)
        if (!store_zeros(warp, op, lane, op->memory_mode | MEMORY_PROBE))
            return LEAVE;
    EACH_LANE(lane, lanes)
        if (!store_zeros(warp, op, lane, op->memory_mode))
            return LEAVE;
    return op + 1;
}

static void decode_bulk_store(struct decoder *decoder)
{
    enum ptx_space space;
    take_space(decoder, &space);
    take(decoder, "weak");
    decoder->op.memory_mode = MEMORY_SHARED | MEMORY_WRITE;
    add_generic_address(decoder, operand_at(decoder, 0), space);

    const struct ptx_operand *size = operand_at(decoder, 1);
    add_source(decoder, size, is_register_of_width(decoder, size, WIDTH_32) ? PTX_U32 : PTX_U64);
    const struct ptx_operand *value = operand_at(decoder, 2);
    if (value->kind != PTX_OPERAND_INTEGER || value->value != 0)
        refuse(decoder, "it can store only zeros");
    emit(decoder, OP_STORE_ZEROS, run_bulk_store);
}

static void decode_store(struct decoder *decoder, int unused)
{
    if (take(decoder, "bulk")) {
        decode_bulk_store(decoder);
        return;
    }

    // With .release, st.async tells no mbarrier, and is an ordinary store that happens at once.
    if (!ptx_has_modifier(decoder->opcode, PTX_MOD_RELEASE) && take(decoder, "async")) {
        decode_remote_store(decoder, false);
        return;
    }

    struct access_form form = take_access(decoder, MEMORY_WRITE);
    const struct ptx_operand *address = operand_at(decoder, 0);
    if (is_widest(decoder, form) && has_gaps(operand_at(decoder, 1))) {
        emit_around_gaps(decoder, OP_STORE, form, address, operand_at(decoder, 1));
        return;
    }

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

#define NARROW_TYPES "b8|u8|s8|b16|u16|s16"
#define WORD_TYPES "b32|u32|s32|f32"
#define LONG_TYPES "b64|u64|s64|f64"
#define SPACES "global|local|const|param|param::entry|" SHARED_SPACES
#define CACHE_HINTS L1_PRIORITIES "? " L2_PRIORITIES "? L2::cache_hint? "
#define LOAD_MODES \
    "mmio? weak|volatile|relaxed|acquire? " SCOPES "? nc? ca|cg|cs|lu|cv? " L2_PREFETCHES "? " CACHE_HINTS
#define STORE_MODES "mmio? weak|volatile|relaxed|release? " SCOPES "? wb|cg|cs|wt? " CACHE_HINTS
#define POLICY L2_PRIORITIES "|L2::evict_unchanged L2::evict_first|L2::evict_unchanged? b64"

// clang-format off
#define ACCESSES(modes) \
    modes SPACES "|param::func? v2|v4? " NARROW_TYPES "|" WORD_TYPES ", " \
    modes SPACES "|param::func? v2? " LONG_TYPES ", " \
    modes SPACES "|param::func? b128, " \
    modes "global? v8 " WORD_TYPES ", " \
    modes "global? v4 " LONG_TYPES

static const char load_forms[] = ACCESSES(LOAD_MODES);

static const char uniform_load_forms[] =
    "global? v2|v4? " NARROW_TYPES "|" WORD_TYPES ", global? v2? " LONG_TYPES ", global? b128";

static const char store_forms[] =
    ACCESSES(STORE_MODES) ", "
    "bulk weak? shared::cta?, "
    "async mmio? release gpu|sys global? " NARROW_TYPES "|" WORD_TYPES "|" LONG_TYPES ", "
    "async weak|cluster? shared::cluster? mbarrier::complete_tx::bytes v2|v4? " WORD_TYPES ", "
    "async weak|cluster? shared::cluster? mbarrier::complete_tx::bytes v2? " LONG_TYPES ", "
    "async weak|cluster? shared::cluster? mbarrier::complete_tx::bytes b128";

static const char fence_forms[] =
    "sc|acq_rel|acquire|release? " SCOPES ", "
    "mbarrier_init release cluster, "
    "acquire sync_restrict::shared::cluster cluster, "
    "release sync_restrict::shared::cta cluster, "
    "proxy alias, "
    "proxy async global|shared::cta|shared::cluster?, "
    "proxy async::generic acquire sync_restrict::shared::cluster cluster, "
    "proxy async::generic release sync_restrict::shared::cta cluster, "
    "proxy tensormap::generic acquire|release " SCOPES;

static const char prefetch_forms[] =
    "global|local? L1|L2, global? L2::evict_last|L2::evict_normal, const|param? tensormap";
// clang-format on

static const struct decoder_row rows[] = {
    {PTX_LD, decode_load, .forms = load_forms},
    {PTX_LDU, decode_load, .forms = uniform_load_forms},
    {PTX_ST, decode_store, .forms = store_forms},
    {PTX_CVTA, decode_convert_address, .forms = "to? " SPACES " u32|u64"},
    {PTX_ISSPACEP, decode_test_space, .forms = SPACES},
    {PTX_MAPA, decode_map_address, .forms = "shared::cluster? u32|s32|u64|s64"},
    {PTX_GETCTARANK, decode_owning_block, .forms = "shared::cluster? u32|s32|u64|s64"},
    {PTX_ALLOCA, decode_alloca, .forms = "u32|u64"},

    // What alloca takes is given back only when its function returns.
    {PTX_STACKSAVE, decode_as_zero, 1, "u32|u64"},
    {PTX_STACKRESTORE, decode_as_nothing, 1, "u32|u64"},

    {PTX_FENCE, decode_fence, 2, fence_forms},
    {PTX_MEMBAR, decode_fence, 0, "cta|gl|sys, proxy alias"},
    {PTX_GRIDDEPCONTROL, decode_dependency_control, 0, "launch_dependents|wait"},

    // These only advise the caches or the scheduler, or order what the engine already does in order.
    {PTX_PREFETCH, decode_as_nothing, 1, prefetch_forms},
    {PTX_PREFETCHU, decode_as_nothing, 1, "L1"},
    {PTX_APPLYPRIORITY, decode_as_nothing, 2, "global? L2::evict_normal"},
    {PTX_DISCARD, decode_as_nothing, 2, "global? L2"},
    {PTX_CREATEPOLICY, decode_as_zero, 4, "fractional " POLICY ", range global? " POLICY ", cvt L2 b64"},
    {PTX_SETMAXNREG, decode_as_nothing, 1, "inc|dec sync aligned u32|s32"},
    {PTX_PMEVENT, decode_as_nothing, 1, "mask?"},
};

FAMILY(memory_family, "Memory, addresses and hints", rows);
