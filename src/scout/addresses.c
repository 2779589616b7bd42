// Writes the test of an address. From the cheapest to the dearest, it is
//
//  - compared with the bounds of the one shared or local object that its pointer came from;
//  - compared with a slot, and looked up only if it lies outside that;
//  - looked up by warpstep_locate.
//
// Each of these sets %ws_p if the address is bad.
#include "scout/addresses.h"

#include "scout/helpers.h"
#include "scout/origins.h"
#include "scout/pipelines.h"

enum {
    LARGEST_SLOT_ACCESS = 16
}; // A slot's bounds are multiples of this, so such an aligned access cannot cross them.

// The operand's text begins as "[NAME+OFFSET" does.
void write_address(struct scout_writer *writer, const struct ptx_statement *statement, unsigned operand)
{
    const struct ptx_operand *base = &statement->instruction->operands[operand].parts[0];
    const char *name = skip_spaces(statement->operands[operand] + strlen("["));
    int length = (int)strcspn(name, "+-], \t");
    if (base->kind == PTX_OPERAND_VARIABLE)
        scout_write(writer, "mov.u64 %%ws_a, %.*s; add.s64 %%ws_a, %%ws_a, %ld;", length, name, base->value);
    else if (ptx_type_bits(writer->function->body->register_types[base->index]) == 64)
        scout_write(writer, "add.s64 %%ws_a, %.*s, %ld;", length, name, base->value);
    else
        scout_write(writer, "add.s32 %%ws_w, %.*s, %ld; cvt.u64.u32 %%ws_a, %%ws_w;", length, name, base->value);
}

void write_generic_of_shared(struct scout_writer *writer)
{
    bool may_be_remote = writer->request->survey->reaches_other_blocks;
    scout_write(writer, "cvta.shared%s.u64 %%ws_a, %%ws_a;", may_be_remote ? "::cluster" : "");
}

static void write_size(struct scout_writer *writer, struct address_use use)
{
    if (use.size != SIZE_IN_REGISTER)
        scout_write(writer, "mov.u64 %%ws_s, %u;", use.size);
}

// Sets %ws_p if the address is misaligned, and otherwise leaves it as it is.
static void write_alignment_test(struct scout_writer *writer, struct address_use use)
{
    if (use.alignment > 1)
        scout_write(writer, "and.b64 %%ws_b, %%ws_a, %u; setp.ne.or.u64 %%ws_p, %%ws_b, 0, %%ws_p;", use.alignment - 1);
}

static void write_object_test(struct scout_writer *writer, struct address_use use, struct pointer_origin origin)
{
    // %ws_b is the offset of the address in the object.
    const struct ptx_variable *variable = origin.variable;
    scout_write(writer, "mov.u64 %%ws_b, %s;", variable->name);
    if (use.space == PTX_GENERIC)
        scout_write(writer, "cvta.%s.u64 %%ws_b, %%ws_b;", variable->space == PTX_SHARED ? "shared" : "local");
    scout_write(writer, "add.s64 %%ws_b, %%ws_b, %lu; sub.s64 %%ws_b, %%ws_a, %%ws_b;", origin.offset);

    // %ws_c is the object's size.
    if (variable->space == PTX_SHARED && variable->linkage == PTX_EXTERN)
        scout_write(writer, "mov.u32 %%ws_w, %%dynamic_smem_size; cvt.u64.u32 %%ws_c, %%ws_w;");
    else
        scout_write(writer, "mov.u64 %%ws_c, %lu;", origin.size);

    // The access is bad unless offset < max(object size - access size + 1, 0).
    write_size(writer, use);
    scout_write(writer, "sub.s64 %%ws_c, %%ws_c, %%ws_s; add.s64 %%ws_c, %%ws_c, 1; max.s64 %%ws_c, %%ws_c, 0;"
                        " setp.ge.u64 %%ws_p, %%ws_b, %%ws_c;");
    write_alignment_test(writer, use);
}

static void write_lookup(struct scout_writer *writer, struct address_use use)
{
    write_size(writer, use);
    scout_write(writer, "mov.u32 %%ws_w, %u; call (%%ws_a), warpstep_locate, (%%ws_a, %%ws_s, %%ws_w);",
                use.flags | (use.alignment - 1));
    scout_write(writer, "setp.eq.u64 %%ws_p, %%ws_a, 0;");
}

static void write_slot_test(struct scout_writer *writer, struct address_use use, struct scout_slot slot)
{
    size_t entry = slot_offset_in_control(writer, slot);
    size_t limit =
        use.flags & LOCATE_WRITES ? offsetof(struct scout_entry, writable) : offsetof(struct scout_entry, readable);
    unsigned done = scout_new_label(writer);

    // %ws_p is set if the slot does not vouch for the access.
    scout_write(writer,
                "ld.const.u64 %%ws_b, [" SCOUT_CONTROL_NAME "+%zu]; ld.const.u64 %%ws_c, [" SCOUT_CONTROL_NAME "+%zu];"
                " sub.s64 %%ws_b, %%ws_a, %%ws_b; setp.ge.u64 %%ws_p, %%ws_b, %%ws_c;",
                entry + offsetof(struct scout_entry, start), entry + limit);
    write_alignment_test(writer, use);

    scout_write(writer,
                "ld.const.u64 %%ws_c, [" SCOUT_CONTROL_NAME "+%zu]; @!%%ws_p add.s64 %%ws_a, %%ws_a, %%ws_c;"
                " @!%%ws_p bra $ws_%u;",
                entry + offsetof(struct scout_entry, shift), done);
    write_lookup(writer, use);
    scout_write(writer, "$ws_%u:", done);
}

// Tests and moves the address in %ws_a, and has the statement use the result.
static void check_global(struct scout_writer *writer, struct ptx_statement *statement, struct address_use use,
                         struct pointer_origin origin)
{
    bool fits_slot = use.size != SIZE_IN_REGISTER && use.size <= LARGEST_SLOT_ACCESS;
    if (fits_slot && origin.kind == ORIGIN_VARIABLE)
        write_slot_test(writer, use, (struct scout_slot){.variable = origin.variable});
    else if (fits_slot && origin.kind == ORIGIN_PARAMETER)
        write_slot_test(writer, use, (struct scout_slot){.parameter_offset = (uint32_t)origin.offset});
    else
        write_lookup(writer, use);

    if (!use.never_moves)
        statement->operands[use.operand] = "[%ws_a]";
}

// If the kernel has just one shared variable, any shared address must be in that. A test against one object needs no
// call, and calls make a scout slow to compile.
static struct pointer_origin only_shared_variable(const struct scout_writer *writer)
{
    struct pointer_origin only = {ORIGIN_NONE};
    VEC_EACH(each, writer->request->survey->variables) {
        const struct ptx_variable *variable = *each;
        if (variable->space != PTX_SHARED)
            continue;
        if (only.kind != ORIGIN_NONE)
            return (struct pointer_origin){ORIGIN_MIXED};
        only = (struct pointer_origin){ORIGIN_VARIABLE, variable, .size = variable->size};
    }
    return only;
}

// Such an address has been through mapa, or may have been.
static bool may_be_in_other_block(const struct scout_writer *writer, const struct ptx_statement *statement)
{
    return writer->request->survey->reaches_other_blocks &&
           ptx_has_modifier(statement->instruction->parsed, PTX_MOD_CLUSTER_SHARED);
}

static void check_register_address(struct scout_writer *writer, struct ptx_statement *statement, struct address_use use,
                                   const struct ptx_operand *base)
{
    struct pointer_origin origin = writer->origins[base->index];
    if (use.space == PTX_SHARED && may_be_in_other_block(writer, statement))
        origin = (struct pointer_origin){ORIGIN_MIXED};
    else if (use.space == PTX_SHARED && origin.kind != ORIGIN_VARIABLE)
        origin = only_shared_variable(writer);
    enum ptx_space origin_space = origin.kind == ORIGIN_VARIABLE ? origin.variable->space : PTX_GENERIC;

    // Parameters, and constant offsets into the stack frame, are the compiler's own doing.
    if (use.space == PTX_PARAM || origin_space == PTX_PARAM || origin.is_frame)
        return;
    if (use.space == PTX_LOCAL && origin_space != PTX_LOCAL)
        return;

    write_address(writer, statement, use.operand);
    bool is_shared_or_local = origin_space == PTX_SHARED || origin_space == PTX_LOCAL;
    if (is_shared_or_local && (use.space == origin_space || use.space == PTX_GENERIC)) {
        write_object_test(writer, use, origin);
    } else if (use.space == PTX_SHARED) {
        write_generic_of_shared(writer);
        write_lookup(writer, use);
    } else {
        check_global(writer, statement, use, is_shared_or_local ? (struct pointer_origin){ORIGIN_NONE} : origin);
    }
    write_rejection(writer, statement);
}

// A constant offset into a variable that is not in global memory is not tested.
void check_address(struct scout_writer *writer, struct ptx_statement *statement, struct address_use use)
{
    const struct ptx_operand *base = &statement->instruction->operands[use.operand].parts[0];

    if (base->kind == PTX_OPERAND_REGISTER) {
        check_register_address(writer, statement, use, base);
    } else if (base->kind == PTX_OPERAND_VARIABLE && is_in_global_memory(base->variable)) {
        const struct ptx_variable *variable = definition_of(writer, base->variable);
        write_global_address(writer, "%ws_a", variable, base->value);
        check_global(writer, statement, use, (struct pointer_origin){ORIGIN_VARIABLE, variable});
        write_rejection(writer, statement);
    } else if (base->kind == PTX_OPERAND_INTEGER) {
        write_certain_rejection(writer, statement);
    }
}

bool find_address_operand(const struct ptx_instruction *instruction, unsigned *operand)
{
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].kind == PTX_OPERAND_ADDRESS) {
            *operand = i;
            return true;
        }
    }
    return false;
}
