// Says which of these instructions' operands are addresses, and of how many bytes.
#include "scout/async_accesses.h"

#include "cuda/tensor_map.h"
#include "scout/addresses.h"
#include "scout/helpers.h"
#include "scout/pipelines.h"
#include "scout/tensor_maps.h"

enum { MBARRIER_BYTES = 8, BULK_UNIT = 16 };

// cp.async.bulk [DESTINATION], [SOURCE], SIZE {, [MBARRIER]} {, MASK} {, CACHE_POLICY}
// A tensor copy has no size, and its global address is [MAP, {COORDINATES}].
enum { DESTINATION, SOURCE, BULK_SIZE, BULK_MBARRIER, TENSOR_MBARRIER = BULK_SIZE };

static bool is_address(const struct ptx_instruction *instruction, unsigned operand)
{
    return operand < instruction->operand_count && instruction->operands[operand].kind == PTX_OPERAND_ADDRESS &&
           instruction->operands[operand].part_count > 0;
}

static void check_mbarrier_in(struct scout_writer *writer, struct ptx_statement *statement, unsigned operand,
                              enum ptx_space space)
{
    check_address(writer, statement,
                  (struct address_use){operand, space, MBARRIER_BYTES, MBARRIER_BYTES, .never_moves = true});
}

void check_mbarrier(struct scout_writer *writer, struct ptx_statement *statement, unsigned operand)
{
    check_mbarrier_in(writer, statement, operand, statement->instruction->parsed->space);
}

// st.async [DESTINATION], VALUE, [MBARRIER]
enum { REMOTE_MBARRIER = 2 };

bool is_known_remote_store(const struct ptx_instruction *instruction)
{
    return is_address(instruction, DESTINATION) && is_address(instruction, REMOTE_MBARRIER);
}

void check_remote_store(struct scout_writer *writer, struct ptx_statement *statement)
{
    const struct ptx_opcode *opcode = statement->instruction->parsed;
    uint32_t size = MAX(ptx_type_bits(opcode->first_type) / 8, 1) * opcode->vector_length;

    check_address(writer, statement, (struct address_use){DESTINATION, opcode->space, size, size, .never_moves = true});
    check_mbarrier(writer, statement, REMOTE_MBARRIER);
}

// Bulk and tensor copies

// An opcode names its destination's space first.
static bool copies_to_global(const struct ptx_opcode *opcode)
{
    return opcode->space == PTX_GLOBAL;
}

static unsigned global_operand(const struct ptx_opcode *opcode)
{
    return copies_to_global(opcode) ? DESTINATION : SOURCE;
}

static unsigned shared_operand(const struct ptx_opcode *opcode)
{
    return copies_to_global(opcode) ? SOURCE : DESTINATION;
}

static uint32_t global_flags(const struct ptx_opcode *opcode)
{
    if (ptx_has_modifier(opcode, PTX_MOD_REDUCE))
        return LOCATE_READS | LOCATE_WRITES;
    return copies_to_global(opcode) ? LOCATE_WRITES : LOCATE_READS;
}

static bool is_known_tensor_copy(const struct ptx_instruction *instruction)
{
    const struct ptx_opcode *opcode = instruction->parsed;
    const struct ptx_operand *tensor = &instruction->operands[global_operand(opcode)];
    const struct ptx_operand *shared = &instruction->operands[shared_operand(opcode)].parts[0];
    if (ptx_has_modifier(opcode, PTX_MOD_GATHER4) || ptx_has_modifier(opcode, PTX_MOD_SCATTER4))
        return false;
    if (shared->kind != PTX_OPERAND_REGISTER && shared->kind != PTX_OPERAND_VARIABLE)
        return false;
    if (tensor->part_count != 2 || tensor->parts[0].kind != PTX_OPERAND_REGISTER)
        return false;

    uint32_t rank = tensor->parts[1].part_count;
    return tensor->parts[1].kind == PTX_OPERAND_VECTOR && rank >= 1 && rank <= TENSOR_MOST_DIMENSIONS;
}

bool is_known_bulk_copy(const struct ptx_instruction *instruction)
{
    const struct ptx_opcode *opcode = instruction->parsed;
    bool is_tensor = ptx_has_modifier(opcode, PTX_MOD_TENSOR);
    if (instruction->operand_count >= MOST_OPERANDS || !is_address(instruction, DESTINATION) ||
        !is_address(instruction, SOURCE))
        return false;
    if (ptx_has_modifier(opcode, PTX_MOD_MBARRIER) &&
        !is_address(instruction, is_tensor ? TENSOR_MBARRIER : BULK_MBARRIER))
        return false;
    return is_tensor ? is_known_tensor_copy(instruction) : instruction->operand_count > BULK_SIZE;
}

// The mask may name only the blocks that the cluster has.
static void check_multicast_mask(struct scout_writer *writer, const struct ptx_statement *statement)
{
    const struct ptx_instruction *instruction = statement->instruction;
    unsigned mask = instruction->operand_count - 1;
    if (ptx_has_modifier(instruction->parsed, PTX_MOD_CACHE_HINT))
        mask--;

    scout_write(writer,
                "{ .reg .b16 %%ws_h; .reg .b32 %%ws_i; mov.b16 %%ws_h, %s; cvt.u32.u16 %%ws_w, %%ws_h;"
                " mov.u32 %%ws_i, %%cluster_nctarank; shr.u32 %%ws_w, %%ws_w, %%ws_i; setp.ne.u32 %%ws_p, %%ws_w, 0; }",
                statement->operands[mask]);
    write_rejection(writer, statement);
}

static void check_completion(struct scout_writer *writer, struct ptx_statement *statement, unsigned mbarrier)
{
    const struct ptx_opcode *opcode = statement->instruction->parsed;
    if (ptx_has_modifier(opcode, PTX_MOD_MBARRIER))
        check_mbarrier_in(writer, statement, mbarrier, PTX_SHARED);
    if (ptx_has_modifier(opcode, PTX_MOD_MULTICAST))
        check_multicast_mask(writer, statement);
}

void check_bulk_copy(struct scout_writer *writer, struct ptx_statement *statement)
{
    const struct ptx_opcode *opcode = statement->instruction->parsed;
    check_completion(writer, statement, BULK_MBARRIER);

    scout_write(writer,
                "mov.b32 %%ws_w, %s; cvt.u64.u32 %%ws_s, %%ws_w; and.b32 %%ws_w, %%ws_w, %d;"
                " setp.ne.u32 %%ws_p, %%ws_w, 0;",
                statement->operands[BULK_SIZE], BULK_UNIT - 1);
    write_rejection(writer, statement);

    // A copy between two blocks has no global address.
    struct address_use one = {shared_operand(opcode), PTX_SHARED, SIZE_IN_REGISTER, BULK_UNIT};
    struct address_use other = {global_operand(opcode), PTX_SHARED, SIZE_IN_REGISTER, BULK_UNIT, global_flags(opcode)};
    if (ptx_has_modifier(opcode, PTX_MOD_GLOBAL))
        other.space = PTX_GLOBAL;
    check_address(writer, statement, one);
    check_address(writer, statement, other);
}

// Sets %ws_t0 and up from the text "{X, Y...}". Those past the rank are zero.
static void write_coordinates(struct scout_writer *writer, const char *list, unsigned rank)
{
    const char *next = list;
    for (unsigned i = 0; i < TENSOR_MOST_DIMENSIONS; i++) {
        if (i >= rank || !*next) {
            scout_write(writer, "mov.b32 %%ws_t%u, 0;", i);
            continue;
        }

        const char *start = next + 1;
        next = start + strcspn(start, ",}");
        scout_write(writer, "mov.b32 %%ws_t%u, %.*s;", i, (int)(next - start), start);
    }
}

void check_tensor_copy(struct scout_writer *writer, struct ptx_statement *statement)
{
    const struct ptx_opcode *opcode = statement->instruction->parsed;
    unsigned tensor = global_operand(opcode);
    unsigned rank = statement->instruction->operands[tensor].parts[1].part_count;
    const char *coordinates = strchrnul(statement->operands[tensor], '{');
    bool is_im2col = ptx_has_modifier(opcode, PTX_MOD_IM2COL) || ptx_has_modifier(opcode, PTX_MOD_IM2COL_NO_OFFS);
    check_completion(writer, statement, TENSOR_MBARRIER);

    write_address(writer, statement, shared_operand(opcode));
    write_generic_of_shared(writer);
    scout_write(writer, "mov.u64 %%ws_b, %%ws_a;");
    write_address(writer, statement, tensor);

    scout_write(writer, "{ .reg .b32 %%ws_t<%d>, %%ws_form;", TENSOR_MOST_DIMENSIONS);
    write_coordinates(writer, coordinates, rank);
    scout_write(writer,
                "mov.u32 %%ws_w, %u; mov.u32 %%ws_form, %u; call (%%ws_a), warpstep_tensor,"
                " (%%ws_a, %%ws_b, %%ws_w, %%ws_form, %%ws_t0, %%ws_t1, %%ws_t2, %%ws_t3, %%ws_t4); }"
                " setp.eq.u64 %%ws_p, %%ws_a, 0;",
                global_flags(opcode), tensor_form(rank, is_im2col));
    write_rejection(writer, statement);
    statement->operands[tensor] = arena_format(&writer->arena, "[%%ws_a, %s", coordinates);
}

// A GPU lets a fence name any address, and CUTLASS often gives it null. So this one is only moved, and never rejected.
static void move_fenced_address(struct scout_writer *writer, struct ptx_statement *statement, unsigned operand)
{
    write_address(writer, statement, operand);
    scout_write(writer,
                "mov.u64 %%ws_s, 1; mov.u32 %%ws_w, 0; call (%%ws_b), warpstep_locate, (%%ws_a, %%ws_s, %%ws_w);"
                " setp.ne.u64 %%ws_p, %%ws_b, 0; @%%ws_p mov.u64 %%ws_a, %%ws_b;");
    statement->operands[operand] = "[%ws_a]";
}

// tensormap.replace [MAP], ...      tensormap.cp_fenceproxy [MAP], [SHARED_MAP], 128      fence.proxy [MAP], 128
void check_tensor_map_access(struct scout_writer *writer, struct ptx_statement *statement, unsigned operand)
{
    const struct ptx_opcode *opcode = statement->instruction->parsed;
    bool is_in_register = statement->instruction->operands[operand].parts[0].kind == PTX_OPERAND_REGISTER;
    if (opcode->mnemonic == PTX_FENCE && is_in_register) {
        move_fenced_address(writer, statement, operand);
        return;
    }

    struct address_use map = {operand, opcode->space, sizeof(CUtensorMap), TENSOR_MAP_ALIGNMENT};
    map.flags = opcode->mnemonic == PTX_FENCE ? LOCATE_READS : LOCATE_WRITES;
    if (is_address(statement->instruction, SOURCE))
        check_address(writer, statement, (struct address_use){SOURCE, PTX_SHARED, map.size, map.alignment});
    check_address(writer, statement, map);
}
