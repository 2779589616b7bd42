// Says how each instruction uses memory, and has its addresses tested.
#include "scout/accesses.h"

#include "scout/addresses.h"
#include "scout/async_accesses.h"
#include "scout/helpers.h"
#include "scout/pipelines.h"

enum { FRAGMENT_ALIGNMENT = 16, MATRIX_ROW_BYTES = 16 };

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

static enum scout_access access_of_bulk(const struct ptx_instruction *instruction)
{
    const struct ptx_opcode *opcode = instruction->parsed;
    unsigned operand;
    if (opcode->mnemonic != PTX_CP)
        return SCOUT_ACCESS_UNSUPPORTED;
    if (ptx_has_modifier(opcode, PTX_MOD_PREFETCH))
        return SCOUT_ACCESS_LEFT_OUT;
    if (!find_address_operand(instruction, &operand)) // It commits copies, or waits for them.
        return SCOUT_ACCESS_UNCHECKED;
    if (!is_known_bulk_copy(instruction))
        return SCOUT_ACCESS_UNSUPPORTED;
    return ptx_has_modifier(opcode, PTX_MOD_TENSOR) ? SCOUT_ACCESS_TENSOR_COPY : SCOUT_ACCESS_BULK_COPY;
}

static enum scout_access access_of_copy(const struct ptx_instruction *instruction)
{
    if (!ptx_has_modifier(instruction->parsed, PTX_MOD_ASYNC))
        return SCOUT_ACCESS_UNSUPPORTED;
    if (ptx_has_modifier(instruction->parsed, PTX_MOD_MBARRIER))
        return SCOUT_ACCESS_MBARRIER;

    // The forms with fewer operands commit copies, or wait for them.
    return instruction->operand_count > COPY_SIZE ? SCOUT_ACCESS_ASYNC_COPY : SCOUT_ACCESS_UNCHECKED;
}

enum scout_access scout_access_of(const struct ptx_instruction *instruction)
{
    const struct ptx_opcode *opcode = instruction->parsed;
    unsigned operand;
    if (ptx_has_modifier(opcode, PTX_MOD_BULK))
        return access_of_bulk(instruction);

    switch (opcode->mnemonic) {
    case PTX_LD:
    case PTX_LDU:
    case PTX_ST:
    case PTX_ATOM:
    case PTX_RED:
        if (!ptx_has_modifier(opcode, PTX_MOD_MBARRIER))
            return SCOUT_ACCESS_PLAIN;
        return is_known_remote_store(instruction) ? SCOUT_ACCESS_REMOTE_STORE : SCOUT_ACCESS_UNSUPPORTED;
    case PTX_CP:
        return access_of_copy(instruction);
    case PTX_WMMA:
        return ptx_has_modifier(opcode, PTX_MOD_MMA) ? SCOUT_ACCESS_NONE : SCOUT_ACCESS_FRAGMENT;
    case PTX_LDMATRIX:
    case PTX_STMATRIX: // With fewer than four matrices, the addresses of some lanes are ignored.
        return ptx_has_modifier(opcode, PTX_MOD_X4) ? SCOUT_ACCESS_MATRIX_ROW : SCOUT_ACCESS_UNCHECKED;
    case PTX_MBARRIER:
        return SCOUT_ACCESS_MBARRIER;
    case PTX_TENSORMAP:
        return find_address_operand(instruction, &operand) ? SCOUT_ACCESS_TENSOR_MAP : SCOUT_ACCESS_UNSUPPORTED;
    case PTX_FENCE:
        return find_address_operand(instruction, &operand) ? SCOUT_ACCESS_TENSOR_MAP : SCOUT_ACCESS_NONE;
    case PTX_PREFETCH:
        return ptx_has_modifier(opcode, PTX_MOD_TENSORMAP) ? SCOUT_ACCESS_LEFT_OUT : SCOUT_ACCESS_UNCHECKED;
    case PTX_WGMMA:
    case PTX_TEX:
    case PTX_TLD4:
    case PTX_TXQ:
        return SCOUT_ACCESS_UNCHECKED;
    case PTX_CALL: // The survey looks into the callee.
        return SCOUT_ACCESS_NONE;
    default:
        break;
    }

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
    case SCOUT_ACCESS_MBARRIER:
        check_mbarrier(writer, statement, operand);
        break;
    case SCOUT_ACCESS_REMOTE_STORE:
        check_remote_store(writer, statement);
        break;
    case SCOUT_ACCESS_BULK_COPY:
        check_bulk_copy(writer, statement);
        break;
    case SCOUT_ACCESS_TENSOR_COPY:
        check_tensor_copy(writer, statement);
        break;
    case SCOUT_ACCESS_TENSOR_MAP:
        check_tensor_map_access(writer, statement, operand);
        break;
    case SCOUT_ACCESS_NONE:
    case SCOUT_ACCESS_LEFT_OUT:
    case SCOUT_ACCESS_UNCHECKED:
        break;
    case SCOUT_ACCESS_UNSUPPORTED: // The survey rules such a kernel out. Even so, the instruction must never run here.
        write_certain_rejection(writer, statement);
        break;
    }
}
