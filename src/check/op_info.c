// Works out a function's op info from the ops' effects, their instructions and the debug information.
#include "check/op_info.h"

#include "check/checker.h"
#include "check/stack.h"
#include "symbols/host.h"

enum { DYING_ARGS = 8 }; // The bits of `dying_args`.

// Gives the site, and whose code it is.
static struct op_info locate(struct checker *checker, struct scope scope, bool has_effects)
{
    struct op_info info = {.site = site_in_function(checker->sites, scope, has_effects ? scope.instruction : 0)};

    for (; scope.routine; scope.routine = scope.routine->caller) {
        const char *file = scope_position(scope).file;
        info.flags |= file && !is_system_source(file) ? INFO_USER : INFO_LIBRARY;
    }
    return info;
}

static bool only_moves_bits(const struct ptx_opcode *opcode)
{
    bool converts_float =
        opcode->mnemonic == PTX_CVT && (ptx_type_is_float(opcode->first_type) || ptx_type_is_float(opcode->last_type));
    return ptx_has_trait(opcode, PTX_MOVES_BITS) && !converts_float;
}

// An instruction may become several ops, of which those that convert its operands are copies.
static enum op_role role_of(const struct op *op, const struct ptx_opcode *opcode)
{
    const struct op_effects *effects = op_effects(op);
    if (op->flags & OP_LANEWISE && only_moves_bits(opcode))
        return ROLE_COPY;
    if (effects->is_pure)
        return ROLE_COMPUTE;
    if (!effects->is_plain_access)
        return ROLE_OTHER;

    if (effects->reads_memory && effects->writes_memory)
        return ROLE_ATOMIC;
    return effects->reads_memory ? ROLE_LOAD : ROLE_STORE;
}

static uint16_t flags_of(const struct ptx_opcode *opcode)
{
    static const struct {
        enum ptx_modifier modifier;
        uint16_t flag;
    } meanings[] = {
        {PTX_MOD_VOLATILE, INFO_VOLATILE},
        {PTX_MOD_CAS, INFO_COMPARE_AND_SWAP},
        {PTX_MOD_EXCH, INFO_EXCHANGE},
        {PTX_MOD_ALIGNED, INFO_ALIGNED},
    };

    uint16_t flags = 0;
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (ptx_has_modifier(opcode, meanings[i].modifier))
            flags |= meanings[i].flag;

    // `bar` is short for `barrier.aligned`.
    if (opcode->mnemonic == PTX_BAR)
        flags |= INFO_ALIGNED;

    bool is_barrier = opcode->mnemonic == PTX_BAR || opcode->mnemonic == PTX_BARRIER;
    if (is_barrier && !ptx_has_modifier(opcode, PTX_MOD_ARRIVE) && !ptx_has_modifier(opcode, PTX_MOD_CLUSTER))
        flags |= INFO_WAITS;
    return flags;
}

static bool gives_float(const struct op *op, const struct ptx_opcode *opcode)
{
    if (!(op->flags & OP_LANEWISE) || op->result_count != 1 || slot_width(op->arg[0]) == WIDTH_PREDICATE)
        return false;
    return ptx_type_is_float(opcode->first_type) && !ptx_has_trait(opcode, PTX_COMPARES);
}

// A form such as add.f32.f16 becomes conversions of its narrow sources, and then an op on the wide type alone.
static enum ptx_type source_type_of(const struct op *op, const struct ptx_opcode *opcode)
{
    return op->source_type ? opcode->last_type : opcode->first_type;
}

static void describe_op(const struct op *op, const struct ptx_opcode *opcode, struct op_info *info)
{
    info->role = (uint8_t)role_of(op, opcode);
    if (!op_effects(op)->is_pure) {
        info->flags |= flags_of(opcode);
        info->sync = sync_info_of(op, opcode);
    }

    if (gives_float(op, opcode)) {
        info->float_type = (uint8_t)opcode->first_type;
        info->source_type = (uint8_t)source_type_of(op, opcode);
    }
}

static void describe_ops(struct checker *checker, struct symbols *symbols, const struct code *code,
                         struct op_info *infos)
{
    const struct ptx_function *function = code->function->source;
    const struct ptx_location *last_location = NULL;
    struct op_info located = {0};

    for (uint32_t i = 0; i < code->op_count; i++) {
        const struct op *op = &code->ops[i];
        const struct ptx_instruction *instruction = &function->body->instructions[op->instruction];

        // Finding a scope is slow, and neighbours mostly share one.
        if (!last_location || instruction->location != last_location)
            located = locate(checker, symbols_scope(symbols, function, op->instruction), !op_effects(op)->is_pure);
        last_location = instruction->location;

        infos[i] = located;
        describe_op(op, instruction->parsed, &infos[i]);
    }
}

// An op is in a loop if it, or a later op, jumps to it or to an earlier one.
static void mark_jump_targets_and_loops(const struct code *code, struct op_info *infos)
{
    const struct op *earliest_target = code->ops + code->op_count;

    for (uint32_t end = code->op_count; end > 0; end--) {
        const struct op *op = &code->ops[end - 1];
        for (uint32_t i = 0; i < op_target_count(op); i++) {
            const struct op *target = op_target(op, i);
            infos[target - code->ops].flags |= INFO_JUMP_TARGET;
            earliest_target = MIN(earliest_target, target);
        }

        if (earliest_target <= op)
            infos[end - 1].flags |= INFO_IN_LOOP;
    }
}

// What a backward walk over the ops knows about one of the frame's slots.
struct slot_future {
    bool is_temporary; // Its value never lives beyond a basic block, so it is not carried round a loop.
    bool is_read_later;
};

static struct slot_future *future_of(struct slot_future *futures, slot_t slot)
{
    return &futures[slot_offset(slot) / SLOT_ALIGNMENT];
}

// Temporaries share slots, so where one is written, the value that was in its slot has no later reader.
static void begin_temporaries(struct slot_future *futures, const struct op *op)
{
    if (!op->free_lanes)
        return;
    for (uint32_t i = 0; i < op->result_count; i++)
        *future_of(futures, op->args[i]) = (struct slot_future){.is_temporary = true};
}

static void note_read(struct slot_future *futures, slot_t slot)
{
    if (slot_base(slot) == BASE_FRAME)
        future_of(futures, slot)->is_read_later = true;
}

static bool dies_here(struct slot_future *futures, slot_t slot, const struct op_info *info)
{
    if (slot_base(slot) != BASE_FRAME)
        return false;

    const struct slot_future *future = future_of(futures, slot);
    return !future->is_read_later && (future->is_temporary || !(info->flags & INFO_IN_LOOP));
}

// Knowing where values die lets a warp drop their taints, and so run at full speed again.
static void mark_dying_args(const struct code *code, struct op_info *infos)
{
    AUTO_FREE struct slot_future *futures = NEW_ARRAY(struct slot_future, code->register_bytes / SLOT_ALIGNMENT + 1);
    for (uint32_t i = 0; i < code->op_count; i++)
        begin_temporaries(futures, &code->ops[i]);

    for (uint32_t end = code->op_count; end > 0; end--) {
        const struct op *op = &code->ops[end - 1];
        struct op_info *info = &infos[end - 1];
        for (uint32_t i = 0; i < op->arg_count && i < DYING_ARGS; i++)
            if (dies_here(futures, op->args[i], info))
                info->dying_args |= (uint8_t)(1U << i);

        begin_temporaries(futures, op);
        for (uint32_t i = op->result_count; i < op->arg_count; i++)
            note_read(futures, op->args[i]);
        if (has_guard(op))
            note_read(futures, op->guard);
    }
}

void checker_annotate(struct checker *checker, struct code *code, struct arena *arena)
{
    const struct ptx_function *function = code->function->source;
    struct code_info *info = ARENA_NEW(arena, struct code_info);
    info->ops = ARENA_ARRAY(arena, struct op_info, code->op_count);
    info->as_written = function->module->debug;
    code->check_info = info;
    if (!function->body || code->ops[0].kind == OP_UNSUPPORTED)
        return;

    struct symbols *symbols = checker->host.symbols_of(checker->host.context, function->module);
    describe_ops(checker, symbols, code, info->ops);
    mark_jump_targets_and_loops(code, info->ops);
    mark_dying_args(code, info->ops);
    if (info->as_written)
        stack_annotate(code, info, symbols, arena);
}

enum code_strictness strictness_at(const struct warp *warp, const struct warp_frame *frame, const struct op *op)
{
    bool as_written = frame->code->check_info->as_written;

    while (!(op_info_of(frame, op)->flags & INFO_LIBRARY)) {
        if (frame->depth == 0)
            return as_written ? CODE_AS_WRITTEN : CODE_OPTIMIZED;
        op = frame->call;
        frame = &warp->frames.items[frame->parent];
    }
    return CODE_LIBRARY;
}

int address_arg(const struct op *op, const struct op_info *info)
{
    if (info->role == ROLE_STORE)
        return op->arg_count > 1 ? 0 : NO_ADDRESS_ARG;
    if (info->role == ROLE_LOAD || info->role == ROLE_ATOMIC)
        return op->arg_count > op->result_count ? op->result_count : NO_ADDRESS_ARG;
    return NO_ADDRESS_ARG;
}

void stored_bytes(const struct warp *warp, const struct op *op, unsigned lane, uint8_t bytes[STORED_BYTES_CAPACITY])
{
    uint8_t *next = bytes;

    for (unsigned arg = first_stored_arg(op); arg < op->arg_count; arg++) {
        uint64_t value = lane_get(warp, op->args[arg], lane);
        memcpy(next, &value, sizeof value);
        next += op->element_bytes;
    }
}
