// Sets and finds traps in lowered code, and tells which registers a debugger can read.
#include "engine/traps.h"

#include "engine/warp_run.h"

static struct function *find_function(const struct image *image, const struct ptx_function *function)
{
    return number_map_get(&image->function_of_source, (uintptr_t)function);
}

bool image_has_function(const struct image *image, const struct ptx_function *function)
{
    return find_function(image, function) != NULL;
}

// Lowers the function if need be. Gives null if the code has no map from instructions to ops.
static const struct code *debuggable_code(struct image *image, const struct ptx_function *function)
{
    struct function *loaded = find_function(image, function);
    if (!loaded)
        return NULL;

    const struct code *code = function_code(loaded);
    return code->op_of_instruction ? code : NULL;
}

// A short branch runs both of its sides in one handler, which would pass over a trap in them.
static void mark_enclosing_branches(struct image *image, const struct code *code, struct op *trapped)
{
    ptrdiff_t reach = MIN(trapped - code->ops, LONGEST_SHORT_BRANCH - 1);

    for (ptrdiff_t distance = 1; distance <= reach; distance++) {
        struct op *branch = trapped - distance;
        if (branch->kind == OP_SHORT_BRANCH && distance < branch->join_distance) {
            branch->covers_trap = true;
            VEC_PUSH(image->traps, branch);
        }
    }
}

void image_set_trap(struct image *image, const struct ptx_function *function, uint32_t instruction, void *site)
{
    // A function that could not be lowered stops by itself, saying why it cannot run.
    const struct code *code = debuggable_code(image, function);
    if (!code)
        return;

    struct op *op = &code->ops[code->op_of_instruction[instruction]];
    op->trap_site = site;
    op->exec = run_trap;
    VEC_PUSH(image->traps, op);
    mark_enclosing_branches(image, code, op);
}

bool image_reset_traps(struct image *image, uint64_t generation)
{
    if (image->trap_generation == generation)
        return false;
    image->trap_generation = generation;

    VEC_EACH(trapped, image->traps) {
        struct op *op = *trapped;
        op->exec = op_untrapped(op);
        if (op->kind == OP_SHORT_BRANCH)
            op->covers_trap = false;
    }
    image->traps.count = 0;
    return true;
}

uint32_t image_stopping_point(struct image *image, const struct ptx_function *function, uint32_t instruction)
{
    const struct code *code = debuggable_code(image, function);
    return code ? code->ops[code->op_of_instruction[instruction]].instruction : instruction;
}

bool image_has_traps(const struct image *image)
{
    return image->traps.count > 0;
}

// The function's code if it can hold a trap, or null. Setting a trap lowers a function, so this need not.
static const struct code *code_that_may_trap(const struct image *image, const struct ptx_function *function)
{
    const struct function *loaded = find_function(image, function);
    if (!loaded || !image_has_traps(image))
        return NULL;

    const struct code *code = loaded->code;
    return code && code->op_of_instruction ? code : NULL;
}

static bool code_holds(const struct code *code, const struct op *op)
{
    return op >= code->ops && op < code->ops + code->op_count;
}

void *image_trap_at(const struct image *image, const struct ptx_function *function, uint32_t instruction)
{
    const struct code *code = code_that_may_trap(image, function);
    if (!code)
        return NULL;

    VEC_EACH(op, image->traps)
        if ((*op)->instruction == instruction && code_holds(code, *op))
            return (*op)->trap_site;
    return NULL;
}

bool image_traps_function(const struct image *image, const struct ptx_function *function)
{
    const struct code *code = code_that_may_trap(image, function);
    if (!code)
        return false;

    VEC_EACH(op, image->traps)
        if (code_holds(code, *op))
            return true;
    return false;
}

// Whether an op from `first` up to `end` writes the slot in every lane that runs it.
static bool is_surely_written(const struct op *first, const struct op *end, slot_t slot)
{
    for (const struct op *op = first; op < end; op++)
        for (uint32_t i = 0; i < op->result_count; i++)
            if (op->args[i] == slot && !has_guard(op))
                return true;
    return false;
}

static bool starts_as_zero(const struct code *code, slot_t slot)
{
    for (uint32_t i = 0; i < code->zeroed_count; i++)
        if (code->zeroed[i] == slot)
            return true;
    return false;
}

bool image_keeps_register(struct image *image, const struct ptx_function *function, uint32_t reg)
{
    const struct code *code = debuggable_code(image, function);
    return code && code->registers[reg].slot != NO_SLOT;
}

enum register_state image_register_state(struct image *image, const struct ptx_function *function, uint32_t instruction,
                                         uint32_t reg)
{
    if (!image_keeps_register(image, function, reg))
        return REGISTER_NOT_KEPT;

    const struct code *code = debuggable_code(image, function);
    struct kept_register kept = code->registers[reg];
    uint32_t at = code->op_of_instruction[instruction];
    struct block_entry entry = code->entry_of_op[at];

    bool is_unreachable = !entry.assigned;
    if (is_unreachable || entry.assigned[kept.ordinal / 64] >> kept.ordinal % 64 & 1)
        return REGISTER_READY;
    if (is_surely_written(&code->ops[entry.first_op], &code->ops[at], kept.slot) || starts_as_zero(code, kept.slot))
        return REGISTER_READY;
    return REGISTER_UNASSIGNED;
}
