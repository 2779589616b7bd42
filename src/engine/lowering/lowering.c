// Runs the passes that turn a PTX function into code, and makes the values that they work on.
#include "engine/lowering/lowering.h"

#include "engine/constants.h"
#include "engine/lowering/decoder.h"
#include "engine/lowering/flow.h"
#include "engine/lowering/layout.h"
#include "engine/lowering/optimize.h"
#include "engine/lowering/slots.h"
#include "engine/lowering/variables.h"

enum { LARGEST_FRAME = 1 << 28, LEAST_LOCAL_ALIGNMENT = 16 };

value_id lowering_new_value(struct lowering *lowering, enum width width)
{
    VEC_PUSH(lowering->values, {.width = width, .slot = NO_SLOT, .writer = NO_OP});
    return (value_id)lowering->values.count - 1;
}

value_id lowering_fixed(struct lowering *lowering, slot_t slot)
{
    uintptr_t known = (uintptr_t)number_map_get(&lowering->fixed_values, slot);
    if (known)
        return (value_id)known - 1;

    value_id id = lowering_new_value(lowering, slot_width(slot));
    lowering_value(lowering, id)->is_fixed = true;
    lowering_value(lowering, id)->slot = slot;
    number_map_put(&lowering->fixed_values, slot, (void *)((uintptr_t)id + 1));
    return id;
}

value_id lowering_constant(struct lowering *lowering, enum width width, uint64_t bits)
{
    static const unsigned width_bits[WIDTH_COUNT] = {[WIDTH_PREDICATE] = 1, [WIDTH_32] = 32, [WIDTH_64] = 64};
    value_id id = lowering_fixed(lowering, constant_slot(width, bits));
    lowering_value(lowering, id)->is_constant = true;
    lowering_value(lowering, id)->bits = low_bits(bits, width_bits[width]);
    return id;
}

// The registers are made first, so that each one's value_id is its index.
static void declare_registers(struct lowering *lowering)
{
    const struct ptx_body *body = lowering->body;
    const struct image_host *host = &lowering->function->image->host;
    bool *visible = ARENA_ARRAY(&lowering->scratch, bool, body->register_count);
    if (lowering->debugging)
        host->mark_visible(host->context, lowering->function->source, visible);

    for (size_t i = 0; i < body->register_count; i++) {
        value_id id = lowering_new_value(lowering, type_width((enum ptx_type)body->register_types[i]));
        lowering_value(lowering, id)->is_visible = visible[i];
    }
    lowering->carry = lowering_new_value(lowering, WIDTH_PREDICATE);
}

static void decode_body(struct lowering *lowering)
{
    lowering->first_op = ARENA_ARRAY(&lowering->scratch, uint32_t, lowering->body->instruction_count);
    for (uint32_t i = 0; i < lowering->body->instruction_count; i++) {
        lowering->first_op[i] = (uint32_t)lowering->ops.count;
        decode_instruction(lowering, i);
    }
}

static struct error *run_passes(struct lowering *lowering)
{
    struct ptx_function *source = lowering->function->source;
    TRY(ptx_parse_body(source));
    lowering->body = source->body;

    declare_registers(lowering);
    place_variables(lowering);
    decode_body(lowering);
    if (lowering->code->local_bytes > LARGEST_STACK)
        return error_new("it needs more than %d KiB of local memory for each thread", LARGEST_STACK / 1024);

    find_blocks(lowering);
    bool user_steps_through_ptx = lowering->debugging && !source->module->debug;
    if (!user_steps_through_ptx)
        optimize(lowering);

    uint64_t register_bytes = choose_slots(lowering);
    if (register_bytes > LARGEST_FRAME)
        return error_new("it has too many registers");
    lowering->code->register_bytes = (uint32_t)register_bytes;

    lay_out_ops(lowering);
    return NULL;
}

// Replaces the code with one op that reports the error when a thread reaches it.
static void refuse_function(struct lowering *lowering, struct error *error)
{
    struct code *code = lowering->code;
    struct op *op = ARENA_NEW(lowering->arena, struct op);
    op->kind = OP_UNSUPPORTED;
    op->exec = op->body = run_unsupported;
    op->refusal = error_to_arena(error_context(error, "%s cannot run", code->function->source->name), lowering->arena);

    *code = (struct code){.function = code->function,
                          .ops = op,
                          .op_count = 1,
                          .locals = code->locals,
                          .local_alignment = LEAST_LOCAL_ALIGNMENT};
}

static void lowering_release(struct lowering *lowering)
{
    VEC_EACH(block, lowering->blocks) {
        VEC_FREE(block->successors);
        VEC_FREE(block->predecessors);
    }
    VEC_FREE(lowering->blocks);
    VEC_FREE(lowering->values);
    VEC_FREE(lowering->ops);
    number_map_release(&lowering->parameter_values);
    number_map_release(&lowering->fixed_values);
    arena_release(&lowering->scratch);
}

static struct code *lower(struct function *function)
{
    struct image *image = function->image;
    struct code *code = ARENA_NEW(&image->arena, struct code);
    *code = (struct code){.function = function, .local_alignment = LEAST_LOCAL_ALIGNMENT};

    bool has_variables = function->source->module->debug;
    bool debugging = image->host.mark_visible && (has_variables || !image->host.only_with_variables);
    struct lowering lowering = {.function = function, .code = code, .arena = &image->arena, .debugging = debugging};
    struct error *error = run_passes(&lowering);
    if (error)
        refuse_function(&lowering, error);
    lowering_release(&lowering);

    if (image->host.annotate)
        image->host.annotate(image->host.context, code, &image->arena);
    return code;
}

struct code *function_lower(struct function *function)
{
    pthread_mutex_lock(&lowering_lock);
    if (!function->code) // Another thread may have lowered it while this one waited.
        function->code = lower(function);
    pthread_mutex_unlock(&lowering_lock);
    return function->code;
}
