// Writes the test before each access. From the cheapest to the dearest, an address is
//
//  - compared with the bounds of the one shared or local object that its pointer came from;
//  - compared with a slot, and looked up only if it lies outside that;
//  - looked up by warpstep_locate.
#include "scout/accesses.h"

#include "scout/helpers.h"
#include "scout/origins.h"

enum {
    LARGEST_SLOT_ACCESS = 16, // A slot's bounds are multiples of this, so such an aligned access cannot cross them.
    FRAGMENT_ALIGNMENT = 16,
    MATRIX_ROW_BYTES = 16,
    SIZE_IN_REGISTER = 0, // Stands for a size that is not a constant, and has been put in %ws_s.
};

// What an instruction does with one of its addresses.
struct address_use {
    unsigned operand;
    enum ptx_space space;
    uint32_t size, alignment;
    uint32_t flags; // LOCATE_READS and LOCATE_WRITES.
};

// Sets %ws_a from an operand whose text is "[REGISTER+OFFSET]".
static void write_register_address(struct scout_writer *writer, const char *text, const struct ptx_operand *base)
{
    const char *name = skip_spaces(text + strlen("["));
    int length = (int)strcspn(name, "+-] \t");
    if (ptx_type_bits(writer->function->body->register_types[base->index]) == 64)
        scout_write(writer, "add.s64 %%ws_a, %.*s, %ld;", length, name, base->value);
    else
        scout_write(writer, "add.s32 %%ws_w, %.*s, %ld; cvt.u64.u32 %%ws_a, %%ws_w;", length, name, base->value);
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
    scout_write(writer, "@%%ws_p bra $ws_bad;");
}

static void write_lookup(struct scout_writer *writer, struct address_use use)
{
    write_size(writer, use);
    scout_write(writer, "mov.u32 %%ws_w, %u; call (%%ws_a), warpstep_locate, (%%ws_a, %%ws_s, %%ws_w);",
                use.flags | (use.alignment - 1));
    scout_write(writer, "setp.eq.u64 %%ws_p, %%ws_a, 0; @%%ws_p bra $ws_bad;");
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

static void check_register_address(struct scout_writer *writer, struct ptx_statement *statement, struct address_use use,
                                   const struct ptx_operand *base)
{
    struct pointer_origin origin = writer->origins[base->index];
    if (use.space == PTX_SHARED && origin.kind != ORIGIN_VARIABLE)
        origin = only_shared_variable(writer);
    enum ptx_space origin_space = origin.kind == ORIGIN_VARIABLE ? origin.variable->space : PTX_GENERIC;

    // Parameters, and constant offsets into the stack frame, are the compiler's own doing.
    if (use.space == PTX_PARAM || origin_space == PTX_PARAM || origin.is_frame)
        return;

    write_register_address(writer, statement->operands[use.operand], base);
    bool is_shared_or_local = origin_space == PTX_SHARED || origin_space == PTX_LOCAL;
    if (is_shared_or_local && (use.space == origin_space || use.space == PTX_GENERIC)) {
        write_object_test(writer, use, origin);
    } else if (use.space == PTX_SHARED) {
        scout_write(writer, "cvta.shared.u64 %%ws_a, %%ws_a;");
        write_lookup(writer, use);
    } else if (use.space != PTX_LOCAL) {
        check_global(writer, statement, use, is_shared_or_local ? (struct pointer_origin){ORIGIN_NONE} : origin);
    }
}

// A constant offset into a variable that is not in global memory is not tested.
static void check_address(struct scout_writer *writer, struct ptx_statement *statement, struct address_use use)
{
    const struct ptx_operand *base = &statement->instruction->operands[use.operand].parts[0];

    if (base->kind == PTX_OPERAND_REGISTER) {
        check_register_address(writer, statement, use, base);
    } else if (base->kind == PTX_OPERAND_VARIABLE && is_in_global_memory(base->variable)) {
        const struct ptx_variable *variable = definition_of(writer, base->variable);
        write_global_address(writer, "%ws_a", variable, base->value);
        check_global(writer, statement, use, (struct pointer_origin){ORIGIN_VARIABLE, variable});
    } else if (base->kind == PTX_OPERAND_INTEGER) {
        scout_write(writer, "bra $ws_bad;");
    }
}

static void check_plain_access(struct scout_writer *writer, struct ptx_statement *statement, unsigned operand)
{
    const struct ptx_opcode *opcode = statement->instruction->parsed;
    uint32_t size = MAX(ptx_type_bits(opcode->first_type) / 8, 1) * opcode->vector_length;

    struct address_use use = {operand, opcode->space, .size = size, .alignment = size};
    if (ptx_has_trait(opcode, PTX_READS_MEMORY))
        use.flags |= LOCATE_READS;
    if (ptx_has_trait(opcode, PTX_WRITES_MEMORY))
        use.flags |= LOCATE_WRITES;
    check_address(writer, statement, use);
}

// cp.async [DESTINATION], [SOURCE], SIZE {, LIMIT} {, CACHE_POLICY}
enum { COPY_DESTINATION, COPY_SOURCE, COPY_SIZE, COPY_LIMIT };

static void check_async_copy(struct scout_writer *writer, struct ptx_statement *statement)
{
    const struct ptx_instruction *instruction = statement->instruction;
    uint32_t size = (uint32_t)instruction->operands[COPY_SIZE].value;
    check_address(writer, statement, (struct address_use){COPY_DESTINATION, PTX_SHARED, size, size, LOCATE_WRITES});

    uint32_t operand_count = instruction->operand_count;
    if (ptx_has_modifier(instruction->parsed, PTX_MOD_CACHE_HINT))
        operand_count--;

    // The limit is either how many bytes to read, or a predicate that says to read none.
    struct address_use source = {COPY_SOURCE, PTX_GLOBAL, size, size, LOCATE_READS};
    if (operand_count > COPY_LIMIT) {
        const struct ptx_operand *limit = &instruction->operands[COPY_LIMIT];
        if (limit->kind == PTX_OPERAND_REGISTER && writer->function->body->register_types[limit->index] == PTX_PRED)
            scout_write(writer, "selp.u64 %%ws_s, 0, %u, %s;", size, statement->operands[COPY_LIMIT]);
        else
            scout_write(writer, "mov.u32 %%ws_w, %s; cvt.u64.u32 %%ws_s, %%ws_w;", statement->operands[COPY_LIMIT]);
        source.size = SIZE_IN_REGISTER;
    }
    check_address(writer, statement, source);
}

// Tests all from the first element of the fragment's tile to its last.
static void check_fragment(struct scout_writer *writer, struct ptx_statement *statement, unsigned operand)
{
    enum { STRIDE_OPERAND = 2 };
    const struct ptx_opcode *opcode = statement->instruction->parsed;

    // A is m by k, B is k by n, and the accumulator is m by n. A line is a row or a column, whichever is contiguous.
    unsigned rows = ptx_has_modifier(opcode, PTX_MOD_B) ? opcode->shape.k : opcode->shape.m;
    unsigned columns = ptx_has_modifier(opcode, PTX_MOD_A) ? opcode->shape.k : opcode->shape.n;
    bool is_row_major = ptx_has_modifier(opcode, PTX_MOD_ROW);
    unsigned line_count = is_row_major ? rows : columns;
    unsigned line_length = is_row_major ? columns : rows;

    // The size is (stride * (line_count - 1) + line_length) elements.
    if (statement->instruction->operand_count > STRIDE_OPERAND)
        scout_write(writer, "mov.u32 %%ws_w, %s;", statement->operands[STRIDE_OPERAND]);
    else
        scout_write(writer, "mov.u32 %%ws_w, %u;", line_length);
    scout_write(writer,
                "mad.wide.u32 %%ws_s, %%ws_w, %u, %u; mul.lo.u64 %%ws_s, %%ws_s, %u; shr.u64 %%ws_s, %%ws_s, 3;",
                line_count - 1, line_length, ptx_type_bits(opcode->first_type));

    // Only a store has its address first.
    uint32_t flags = operand == 0 ? LOCATE_WRITES : LOCATE_READS;
    check_address(writer, statement,
                  (struct address_use){operand, opcode->space, SIZE_IN_REGISTER, FRAGMENT_ALIGNMENT, flags});
}

// The rows are in shared memory, where a read and a write are tested alike.
static void check_matrix_row(struct scout_writer *writer, struct ptx_statement *statement, unsigned operand)
{
    enum ptx_space space = statement->instruction->parsed->space;
    check_address(writer, statement,
                  (struct address_use){operand, space, MATRIX_ROW_BYTES, MATRIX_ROW_BYTES, LOCATE_READS});
}

// Gives false if no operand is an address.
static bool find_address_operand(const struct ptx_instruction *instruction, unsigned *operand)
{
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].kind == PTX_OPERAND_ADDRESS) {
            *operand = i;
            return true;
        }
    }
    return false;
}

enum scout_access scout_access_of(const struct ptx_instruction *instruction)
{
    const struct ptx_opcode *opcode = instruction->parsed;
    if (ptx_has_modifier(opcode, PTX_MOD_BULK))
        return SCOUT_ACCESS_UNSUPPORTED;

    switch (opcode->mnemonic) {
    case PTX_LD:
    case PTX_LDU:
    case PTX_ST:
    case PTX_ATOM:
    case PTX_RED:
        return SCOUT_ACCESS_PLAIN;
    case PTX_CP: // The forms with fewer operands wait for copies, or tell an mbarrier of them.
        if (!ptx_has_modifier(opcode, PTX_MOD_ASYNC))
            return SCOUT_ACCESS_UNSUPPORTED;
        return instruction->operand_count > COPY_SIZE ? SCOUT_ACCESS_ASYNC_COPY : SCOUT_ACCESS_UNCHECKED;
    case PTX_WMMA:
        return ptx_has_modifier(opcode, PTX_MOD_MMA) ? SCOUT_ACCESS_NONE : SCOUT_ACCESS_FRAGMENT;
    case PTX_LDMATRIX:
    case PTX_STMATRIX: // With fewer than four matrices, the addresses of some lanes are ignored.
        return ptx_has_modifier(opcode, PTX_MOD_X4) ? SCOUT_ACCESS_MATRIX_ROW : SCOUT_ACCESS_UNCHECKED;
    case PTX_MBARRIER:
    case PTX_TEX:
    case PTX_TLD4:
    case PTX_TXQ:
    case PTX_PREFETCH:
        return SCOUT_ACCESS_UNCHECKED;
    case PTX_CALL: // The survey looks into the callee.
        return SCOUT_ACCESS_NONE;
    default:
        break;
    }

    unsigned operand;
    bool uses_memory =
        ptx_has_trait(opcode, PTX_READS_MEMORY | PTX_WRITES_MEMORY) || find_address_operand(instruction, &operand);
    return uses_memory ? SCOUT_ACCESS_UNSUPPORTED : SCOUT_ACCESS_NONE;
}

void write_access_checks(struct scout_writer *writer, struct ptx_statement *statement)
{
    const struct ptx_instruction *instruction = statement->instruction;
    unsigned operand;
    if (!find_address_operand(instruction, &operand) || !instruction->operands[operand].part_count)
        return;

    switch (scout_access_of(instruction)) {
    case SCOUT_ACCESS_PLAIN:
        check_plain_access(writer, statement, operand);
        break;
    case SCOUT_ACCESS_ASYNC_COPY:
        check_async_copy(writer, statement);
        break;
    case SCOUT_ACCESS_FRAGMENT:
        check_fragment(writer, statement, operand);
        break;
    case SCOUT_ACCESS_MATRIX_ROW:
        check_matrix_row(writer, statement, operand);
        break;
    case SCOUT_ACCESS_NONE:
    case SCOUT_ACCESS_UNCHECKED:
        break;
    case SCOUT_ACCESS_UNSUPPORTED: // The survey rules such a kernel out. Even so, the instruction must never run here.
        scout_write(writer, "bra $ws_bad;");
        break;
    }
}
