#include "check/watch.h"
#include "engine/lowering.h"
#include "engine/simd/rows.h"
#include "symbols/host.h"

enum { DYING_ARGS = 8, FURTHEST_BASE = 32 };

static site_id intern_site(struct checker *checker, struct check_site site, uint32_t instruction)
{
    const uint64_t identity[] = {(uintptr_t)site.function, (uintptr_t)site.position.file, site.position.line,
                                 site.position.file ? 0 : instruction};
    uint64_t key = hash_bytes(identity, sizeof identity);
    uintptr_t known = (uintptr_t)number_map_get(&checker->site_of_key, key);
    if (known)
        return (site_id)known;
    number_map_put(&checker->site_of_key, key, (void *)checker->sites.count);
    VEC_PUSH(checker->sites, site);
    return (site_id)checker->sites.count - 1;
}

static struct op_note locate(struct checker *checker, struct scope scope, bool accesses)
{
    struct op_note note = {0};
    struct check_site chosen = {scope.routine->name, scope_position(scope)};
    for (; scope.routine; scope.routine = scope.routine->caller) {
        struct source_position position = scope_position(scope);
        bool own = position.file && !is_system_source(position.file);
        if (own && !(note.flags & NOTE_USER))
            chosen = (struct check_site){scope.routine->name, position};
        note.flags |= own ? NOTE_USER : NOTE_LIBRARY;
    }
    note.site = intern_site(checker, chosen, accesses ? scope.instruction : 0);
    return note;
}

static bool is_named(const char *opcode, const char *list)
{
    return word_index(list, opcode, strcspn(opcode, ".")) >= 0;
}

static bool has_modifier(const char *opcode, const char *list)
{
    for (const char *dot = strchr(opcode, '.'); dot; dot = strchr(dot + 1, '.'))
        if (is_named(dot + 1, list))
            return true;
    return false;
}

static void note_float_types(struct op_note *note, const char *opcode)
{
    enum ptx_type first = PTX_NO_TYPE, last = PTX_NO_TYPE;
    for (const char *dot = strchr(opcode, '.'); dot; dot = strchr(dot + 1, '.')) {
        enum ptx_type type = ptx_type_named(dot + 1, strcspn(dot + 1, "."));
        first = first ? first : type;
        last = type ? type : last;
    }
    if (first && ptx_type_is_float(first) && !is_named(opcode, "setp|set|testp")) {
        note->float_type = (uint8_t)first;
        note->source_type = (uint8_t)last;
    }
}

// An instruction may become several ops, of which those that convert its operands are copies.
static enum role role_of(const struct op *op, const char *opcode)
{
    bool converts_float = is_named(opcode, "cvt") && (strstr(opcode, ".f") || strstr(opcode, ".bf"));
    if (op->flags & OP_LANEWISE && !converts_float &&
        is_named(opcode, "mov|cvt|cvta|ld|st|call|and|or|xor|not|shl|shr|shf|prmt|bfe|bfi|lop3|selp|shfl"))
        return ROLE_COPY;
    if (op->flags & OP_PURE)
        return ROLE_COMPUTE;
    if (has_modifier(opcode, "async"))
        return ROLE_OTHER;
    return is_named(opcode, "ld|ldu")     ? ROLE_LOAD
           : is_named(opcode, "st")       ? ROLE_STORE
           : is_named(opcode, "atom|red") ? ROLE_ATOMIC
           : is_named(opcode, "shfl")     ? ROLE_SHUFFLE
                                          : ROLE_OTHER;
}

static uint16_t flags_of(const char *opcode)
{
    static const struct {
        const char *modifiers;
        uint16_t flag;
    } meanings[] = {{"release|acq_rel", NOTE_RELEASES}, {"cta", NOTE_BLOCK_SCOPE},
                    {"volatile", NOTE_VOLATILE},        {"cas", NOTE_SWAPS},
                    {"exch", NOTE_EXCHANGES},           {"aligned", NOTE_ALIGNED}};
    uint16_t flags = 0;
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        flags |= has_modifier(opcode, meanings[i].modifiers) ? meanings[i].flag : 0;
    flags |= is_named(opcode, "wmma|ldmatrix|stmatrix") ? NOTE_WARP_WIDE : 0;
    flags |= is_named(opcode, "bar") ? NOTE_ALIGNED : 0;
    return flags | (is_named(opcode, "bar|barrier") && !has_modifier(opcode, "arrive|cluster") ? NOTE_WAITS : 0);
}

int address_arg(const struct op *op, const struct op_note *note)
{
    if (note->role == ROLE_STORE)
        return op->arg_count > 1 ? 0 : -1;
    return (note->role == ROLE_LOAD || note->role == ROLE_ATOMIC) && op->arg_count > op->result_count ? op->result_count
                                                                                                      : -1;
}

static void note_flow(const struct code *code, struct op_note *notes)
{
    const struct op *loop_start = code->ops + code->op_count;
    for (const struct op *op = loop_start; op-- > code->ops;) {
        const struct jump_table *table = op->body == run_jump_table ? op->data : NULL;
        for (uint32_t i = 0; i < (table ? table->count : op->flags & OP_BRANCH ? 1 : 0); i++) {
            const struct op *target = table ? table->ops[i] : op->target;
            notes[target - code->ops].flags |= NOTE_JOINS;
            loop_start = MIN(loop_start, target);
        }
        notes[op - code->ops].flags |= loop_start <= op ? NOTE_IN_LOOP : 0;
    }
}

// This lets a warp drop its taints, and so run at full speed again.
static void note_last_reads(const struct code *code, struct op_note *notes)
{
    enum { READ_LATER = 1, TEMPORARY = 2 };
    AUTO_FREE uint8_t *slots = allocate(code->register_bytes / 16 + 1);
    for (const struct op *op = code->ops; op < code->ops + code->op_count; op++)
        for (uint32_t i = 0; i < op->result_count && op->scratch; i++)
            slots[op->args[i] / 16] = TEMPORARY;
    for (const struct op *op = code->ops + code->op_count; op-- > code->ops;) {
        struct op_note *note = &notes[op - code->ops];
        for (uint32_t i = 0; i < op->arg_count && i < DYING_ARGS; i++) {
            uint8_t state = (op->args[i] & 3) == BASE_FRAME ? slots[op->args[i] / 16] : READ_LATER;
            note->dying |= (uint8_t)((state == TEMPORARY || (!state && !(note->flags & NOTE_IN_LOOP))) << i);
        }
        for (uint32_t i = 0; i < op->result_count && op->scratch; i++)
            slots[op->args[i] / 16] = TEMPORARY;
        for (uint32_t i = op->result_count; i < op->arg_count + (unsigned)has_guard(op); i++) {
            slot_t slot = i < op->arg_count ? op->args[i] : op->guard;
            if ((slot & 3) == BASE_FRAME)
                slots[slot / 16] |= READ_LATER;
        }
    }
}

static bool writes_slot(const struct op *from, const struct op *to, slot_t slot)
{
    for (; from < to; from++)
        for (uint32_t i = 0; i < from->result_count; i++)
            if (from->args[i] == slot)
                return true;
    return false;
}

// The arg that an op adds an index to, or copies, or else zero.
static unsigned pointer_arg(const struct op *op)
{
    if (op->body == rows_find("add.s64", 2) || op->body == rows_find("mov.b64", 1))
        return 1;
    return op->body == rows_find("mad.wide.s32", 3) || op->body == rows_find("mad.wide.u32", 3) ||
                   op->body == rows_find("mad.lo.s64", 3)
               ? 3
               : 0;
}

// Follows an address back through its arithmetic. Without an index, a frame's own address would pass for the pointer.
static void note_base(const struct code *code, struct op_note *notes, const struct op *access)
{
    struct op_note *note = &notes[access - code->ops];
    slot_t slot = access->args[address_arg(access, note)];
    bool indexed = false;
    for (const struct op *op = access;
         op > code->ops && access - op < FURTHEST_BASE && !(notes[op - code->ops].flags & NOTE_JOINS);) {
        op--;
        if (!writes_slot(op, op + 1, slot))
            continue;
        if (op->body == run_local_address && indexed) {
            note->flags = (note->flags & (uint16_t)~NOTE_BASE_SLOT) | NOTE_BASE_FIXED;
            note->base = (uint32_t)op->immediate;
        }
        unsigned arg = has_guard(op) ? 0 : pointer_arg(op);
        if (!arg)
            return;
        slot = op->args[arg];
        indexed |= op->arg_count > 2;
        if (indexed && !writes_slot(op, access, slot)) {
            note->flags |= NOTE_BASE_SLOT;
            note->base = slot;
        }
    }
}

static void note_stack(struct notes *notes, struct symbols *symbols, const struct code *code, struct arena *arena)
{
    variable_list variables = {0};
    symbols_stack_variables(symbols, code->function->source, &variables);
    notes->stack = ARENA_ARRAY(arena, struct stack_object, variables.count);
    VEC_EACH(variable, variables) {
        uintptr_t depot = (uintptr_t)number_map_get(&code->locals, (uintptr_t)variable->location.variable);
        if (depot && variable->name && variable->type && variable->type->size)
            notes->stack[notes->stack_count++] =
                (struct stack_object){variable->name, depot - 1 + variable->location.value, variable->type->size};
    }
    VEC_FREE(variables);
}

void checker_annotate(struct checker *checker, struct code *code, struct arena *arena)
{
    const struct ptx_function *function = code->function->source;
    struct notes *notes = ARENA_NEW(arena, struct notes);
    code->notes = notes;
    notes->ops = ARENA_ARRAY(arena, struct op_note, code->op_count);
    notes->as_written = function->module->debug;
    if (!function->body || code->ops->body == run_unsupported)
        return;
    struct symbols *symbols = checker->host.symbols_of(checker->host.context, function->module);
    const struct ptx_location *located = NULL;
    struct op_note place = {0};
    for (uint32_t i = 0; i < code->op_count; i++) {
        const struct op *op = &code->ops[i];
        const struct ptx_instruction *instruction = &function->body->instructions[op->instruction];
        if (!located || instruction->location != located)
            place = locate(checker, symbols_scope(symbols, function, op->instruction), !(op->flags & OP_PURE));
        located = instruction->location;
        notes->ops[i] = place;
        notes->ops[i].role = (uint8_t)role_of(op, instruction->opcode);
        notes->ops[i].flags |= op->flags & OP_PURE ? 0 : flags_of(instruction->opcode);
        if (op->flags & OP_LANEWISE && op->result_count == 1 && slot_width(op->arg[0]) != WIDTH_PREDICATE)
            note_float_types(&notes->ops[i], instruction->opcode);
    }
    note_flow(code, notes->ops);
    note_last_reads(code, notes->ops);
    if (!notes->as_written)
        return;
    note_stack(notes, symbols, code, arena);
    for (uint32_t i = 0; i < code->op_count; i++)
        if (address_arg(&code->ops[i], &notes->ops[i]) >= 0)
            note_base(code, notes->ops, &code->ops[i]);
}

enum rigour rigour_at(const struct warp *warp, const struct warp_frame *frame, const struct op *op)
{
    bool as_written = frame->code->notes->as_written;
    for (; !(note_of(frame, op)->flags & NOTE_LIBRARY); frame = &warp->frames.items[frame->parent]) {
        if (!frame->depth)
            return as_written ? RIGOUR_AS_WRITTEN : RIGOUR_OPTIMIZED;
        op = frame->call;
    }
    return RIGOUR_LIBRARY;
}
