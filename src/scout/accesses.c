// The test before each access. One that fails branches to the function's $ws_bad, which notes the block and exits.
#include <stdio.h>

#include "scout/writer.h"

enum { LARGEST_PLAIN_ACCESS = 16 };

struct use {
    unsigned operand;
    enum ptx_space space;
    uint32_t size, alignment, flags; // A size of zero is in %ws_s.
};

bool is_in_global_memory(const struct ptx_variable *variable)
{
    return variable->space == PTX_GLOBAL || variable->space == PTX_CONST;
}

// Its offset in the control variable.
static size_t slot_for(struct scout_writer *writer, const struct ptx_variable *variable, uint64_t parameter_offset)
{
    struct scout *scout = writer->scout;
    size_t index = 0;
    while (index < scout->slots.count && (scout->slots.items[index].variable != variable ||
                                          scout->slots.items[index].parameter_offset != parameter_offset))
        index++;
    if (index == scout->slots.count)
        VEC_PUSH(scout->slots, {variable, (uint32_t)parameter_offset});
    return sizeof(struct scout_control) + index * sizeof(struct scout_entry);
}

// The scout declares none of the program's variables, and uses those of the program's own module.
void write_global_address(struct scout_writer *writer, const char *into, const struct ptx_variable *variable,
                          int64_t offset)
{
    variable = image_variable_definition(writer->request->survey->image, variable);
    scout_write(writer, "ld.const.u64 %s, [" SCOUT_CONTROL_NAME "+%zu]; add.s64 %s, %s, %ld;", into,
                slot_for(writer, variable, 0), into, into, offset);
}

static void write_register_address(struct scout_writer *writer, const char *text, const struct ptx_operand *base)
{
    const char *name = skip_spaces(text + 1);
    int length = (int)strcspn(name, "+-] \t");
    if (ptx_type_bits(writer->function->body->register_types[base->index]) == 64)
        scout_write(writer, "add.s64 %%ws_a, %.*s, %ld;", length, name, base->value);
    else
        scout_write(writer, "add.s32 %%ws_w, %.*s, %ld; cvt.u64.u32 %%ws_a, %%ws_w;", length, name, base->value);
}

static void write_alignment_test(struct scout_writer *writer, struct use use)
{
    if (use.alignment > 1)
        scout_write(writer, "and.b64 %%ws_b, %%ws_a, %u; setp.ne.or.u64 %%ws_p, %%ws_b, 0, %%ws_p;", use.alignment - 1);
}

static void write_object_test(struct scout_writer *writer, struct use use, struct origin origin)
{
    const struct ptx_variable *variable = origin.variable;
    scout_write(writer, "mov.u64 %%ws_b, %s;", variable->name);
    if (use.space == PTX_GENERIC)
        scout_write(writer, "cvta.%s.u64 %%ws_b, %%ws_b;", variable->space == PTX_SHARED ? "shared" : "local");
    scout_write(writer, "add.s64 %%ws_b, %%ws_b, %lu; sub.s64 %%ws_b, %%ws_a, %%ws_b;", origin.offset);
    if (variable->space == PTX_SHARED && variable->linkage == PTX_EXTERN)
        scout_write(writer, "mov.u32 %%ws_w, %%dynamic_smem_size; cvt.u64.u32 %%ws_c, %%ws_w;");
    else
        scout_write(writer, "mov.u64 %%ws_c, %lu;", origin.size);
    if (use.size)
        scout_write(writer, "mov.u64 %%ws_s, %u;", use.size);
    scout_write(writer, "sub.s64 %%ws_c, %%ws_c, %%ws_s; add.s64 %%ws_c, %%ws_c, 1; max.s64 %%ws_c, %%ws_c, 0;"
                        " setp.ge.u64 %%ws_p, %%ws_b, %%ws_c;");
    write_alignment_test(writer, use);
    scout_write(writer, "@%%ws_p bra $ws_bad;");
}

static void write_lookup(struct scout_writer *writer, struct use use)
{
    if (use.size)
        scout_write(writer, "mov.u64 %%ws_s, %u;", use.size);
    scout_write(writer, "mov.u32 %%ws_w, %u; call (%%ws_a), warpstep_locate, (%%ws_a, %%ws_s, %%ws_w);",
                use.flags | (use.alignment - 1));
    scout_write(writer, "setp.eq.u64 %%ws_p, %%ws_a, 0; @%%ws_p bra $ws_bad;");
}

static void write_hinted_lookup(struct scout_writer *writer, struct use use, size_t slot)
{
    unsigned done = scout_new_label(writer);
    size_t limit =
        use.flags & LOCATE_WRITES ? offsetof(struct scout_entry, writable) : offsetof(struct scout_entry, readable);
    scout_write(writer,
                "ld.const.u64 %%ws_b, [" SCOUT_CONTROL_NAME "+%zu]; ld.const.u64 %%ws_c, [" SCOUT_CONTROL_NAME "+%zu];"
                " sub.s64 %%ws_b, %%ws_a, %%ws_b; setp.ge.u64 %%ws_p, %%ws_b, %%ws_c;",
                slot, slot + limit);
    write_alignment_test(writer, use);
    scout_write(writer,
                "ld.const.u64 %%ws_c, [" SCOUT_CONTROL_NAME "+%zu]; @!%%ws_p add.s64 %%ws_a, %%ws_a, %%ws_c;"
                " @!%%ws_p bra $ws_%u;",
                slot + offsetof(struct scout_entry, shift), done);
    write_lookup(writer, use);
    scout_write(writer, "$ws_%u:", done);
}

static void check_global(struct scout_writer *writer, struct statement *statement, struct use use, struct origin origin)
{
    if (origin.kind >= ORIGIN_PARAMETER && use.size && use.size <= LARGEST_PLAIN_ACCESS)
        write_hinted_lookup(writer, use, slot_for(writer, origin.variable, origin.variable ? 0 : origin.offset));
    else
        write_lookup(writer, use);
    statement->operands[use.operand] = "[%ws_a]";
}

// A test against one object needs no call, and calls make a scout slow to compile.
static struct origin only_shared_variable(const struct scout_writer *writer)
{
    struct origin only = {ORIGIN_NONE};
    VEC_EACH(each, writer->request->survey->variables) {
        const struct ptx_variable *variable = *each;
        if (variable->space == PTX_SHARED && only.kind)
            return (struct origin){ORIGIN_MIXED};
        if (variable->space == PTX_SHARED)
            only = (struct origin){ORIGIN_VARIABLE, variable, 0, variable->size};
    }
    return only;
}

static void check(struct scout_writer *writer, struct statement *statement, struct use use)
{
    const struct ptx_operand *base = statement->instruction->operands[use.operand].parts;
    if (base->kind == PTX_OPERAND_VARIABLE && is_in_global_memory(base->variable)) {
        const struct ptx_variable *variable = image_variable_definition(writer->request->survey->image, base->variable);
        write_global_address(writer, "%ws_a", variable, base->value);
        check_global(writer, statement, use, (struct origin){ORIGIN_VARIABLE, variable});
        return;
    }
    if (base->kind == PTX_OPERAND_INTEGER)
        scout_write(writer, "bra $ws_bad;");
    struct origin origin = base->kind == PTX_OPERAND_REGISTER ? writer->origins[base->index] : (struct origin){0};
    if (use.space == PTX_SHARED && origin.kind != ORIGIN_VARIABLE)
        origin = only_shared_variable(writer);
    enum ptx_space home = origin.kind == ORIGIN_VARIABLE ? origin.variable->space : PTX_GENERIC;
    if (base->kind != PTX_OPERAND_REGISTER || use.space == PTX_PARAM || home == PTX_PARAM || origin.is_frame)
        return;
    write_register_address(writer, statement->operands[use.operand], base);
    bool is_near = home == PTX_SHARED || home == PTX_LOCAL;
    if (is_near && (use.space == home || use.space == PTX_GENERIC)) {
        write_object_test(writer, use, origin);
    } else if (use.space == PTX_SHARED) {
        scout_write(writer, "cvta.shared.u64 %%ws_a, %%ws_a;");
        write_lookup(writer, use);
    } else if (use.space != PTX_LOCAL) {
        check_global(writer, statement, use, is_near ? (struct origin){0} : origin);
    }
}

static enum ptx_space space_of(const char *opcode)
{
    static const char *const names[] = {"global", "const", "shared", "local", "param"};
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        if (opcode_has(opcode, names[i]))
            return (enum ptx_space)(PTX_GLOBAL + i);
    return PTX_GENERIC;
}

static uint32_t element_bits(const char *opcode)
{
    enum ptx_type type = PTX_NO_TYPE;
    for (const char *at = strchr(opcode, '.'); at && !type; at = strchr(at + 1, '.'))
        type = ptx_type_named(at + 1, strcspn(at + 1, "."));
    return ptx_type_bits(type);
}

// With a size for its source, it reads no more than that.
static void check_async_copy(struct scout_writer *writer, struct statement *statement)
{
    const struct ptx_instruction *instruction = statement->instruction;
    uint32_t size = (uint32_t)instruction->operands[2].value;
    const struct ptx_operand *limit =
        instruction->operand_count > 3U + opcode_has(instruction->opcode, "L2::cache_hint") ? &instruction->operands[3]
                                                                                            : NULL;
    check(writer, statement, (struct use){0, PTX_SHARED, size, size, LOCATE_WRITES});
    if (!limit) {
        check(writer, statement, (struct use){1, PTX_GLOBAL, size, size, LOCATE_READS});
        return;
    }
    if (limit->kind == PTX_OPERAND_REGISTER && writer->function->body->register_types[limit->index] == PTX_PRED)
        scout_write(writer, "selp.u64 %%ws_s, 0, %u, %s;", size, statement->operands[3]);
    else
        scout_write(writer, "mov.u32 %%ws_w, %s; cvt.u64.u32 %%ws_s, %%ws_w;", statement->operands[3]);
    check(writer, statement, (struct use){1, PTX_GLOBAL, 0, size, LOCATE_READS});
}

// From the first element of the fragment's tile to its last.
static void check_fragment(struct scout_writer *writer, struct statement *statement, unsigned operand)
{
    const char *opcode = statement->instruction->opcode, *shape = strstr(opcode, ".m");
    char *rest = NULL;
    unsigned long m = shape ? strtoul(shape + 2, &rest, 10) : 0, n = m ? strtoul(rest + 1, &rest, 10) : 0;
    unsigned long k = n ? strtoul(rest + 1, NULL, 10) : 0;
    unsigned long rows = opcode_has(opcode, "b") ? k : m, columns = opcode_has(opcode, "a") ? k : n;
    unsigned long lines = opcode_has(opcode, "row") ? rows : columns, length = rows + columns - lines;
    if (statement->instruction->operand_count > 2)
        scout_write(writer, "mov.u32 %%ws_w, %s;", statement->operands[2]);
    else
        scout_write(writer, "mov.u32 %%ws_w, %lu;", length);
    scout_write(writer,
                "mad.wide.u32 %%ws_s, %%ws_w, %lu, %lu; mul.lo.u64 %%ws_s, %%ws_s, %u; shr.u64 %%ws_s, %%ws_s, 3;",
                lines - 1, length, element_bits(opcode));
    check(writer, statement,
          (struct use){operand, space_of(opcode), 0, LARGEST_PLAIN_ACCESS, operand ? LOCATE_READS : LOCATE_WRITES});
}

void write_access_checks(struct scout_writer *writer, struct statement *statement)
{
    const struct ptx_instruction *instruction = statement->instruction;
    const char *opcode = instruction->opcode;
    unsigned operand = 0;
    while (operand < instruction->operand_count && instruction->operands[operand].kind != PTX_OPERAND_ADDRESS)
        operand++;
    if (operand == instruction->operand_count || !instruction->operands[operand].part_count)
        return;
    if (opcode_is_any(opcode, "ld|ldu|st|atom|red")) {
        uint32_t count = opcode_has(opcode, "v2") ? 2 : opcode_has(opcode, "v4") ? 4 : opcode_has(opcode, "v8") ? 8 : 1;
        uint32_t size = MAX(element_bits(opcode) / 8, 1) * count;
        uint32_t flags = (opcode_is(opcode, "st") ? 0 : LOCATE_READS) | (opcode[0] == 'l' ? 0 : LOCATE_WRITES);
        check(writer, statement, (struct use){operand, space_of(opcode), size, size, flags});
    } else if (opcode_is(opcode, "cp.async") && instruction->operand_count >= 3) {
        check_async_copy(writer, statement);
    } else if (opcode_is(opcode, "wmma")) {
        check_fragment(writer, statement, operand);
    } else if (opcode_is_any(opcode, "ldmatrix|stmatrix") && opcode_has(opcode, "x4")) { // Every lane gives a row.
        check(writer, statement, (struct use){operand, space_of(opcode), 16, 16, LOCATE_READS});
    }
}

bool scout_write_register(struct scout_writer *writer, unsigned n, uint32_t reg)
{
    const struct ptx_body *body = writer->function->body;
    for (const struct ptx_register_range *range = body->register_ranges;
         range < body->register_ranges + body->register_range_count; range++) {
        unsigned bits = ptx_type_bits(body->register_types[reg]);
        if (reg - range->first >= MAX(range->count, 1) || bits == 8 || bits > 64)
            continue;
        const char *name =
            range->count ? arena_format(&writer->arena, "%s%u", range->name, reg - range->first) : range->name;
        const char *narrow = bits == 16 ? "%ws_h" : "%ws_w";
        if (bits == 1)
            scout_write(writer, "selp.u64 %%ws_e%u, 1, 0, %s;", n, name);
        else if (bits == 64)
            scout_write(writer, "mov.b64 %%ws_e%u, %s;", n, name);
        else
            scout_write(writer, "mov.b%u %s, %s; cvt.u64.u%u %%ws_e%u, %s;", bits, narrow, name, bits, n, narrow);
        return true;
    }
    return false;
}

bool scout_write_address(struct scout_writer *writer, unsigned n, const struct ptx_variable *variable)
{
    const struct kernel_survey *survey = writer->request->survey;
    variable = image_variable_definition(survey->image, variable);
    bool is_declared = variable && variable->space == PTX_LOCAL && variable->function == writer->function;
    VEC_EACH(known, survey->variables)
        is_declared |= *known == variable;
    if (variable && is_in_global_memory(variable))
        write_global_address(writer, arena_format(&writer->arena, "%%ws_e%u", n), variable, 0);
    else if (variable && is_declared)
        scout_write(writer, "mov.u64 %%ws_e%u, %s; cvta.%s.u64 %%ws_e%u, %%ws_e%u;", n, variable->name,
                    variable->space == PTX_SHARED ? "shared" : "local", n, n);
    return variable && (is_declared || is_in_global_memory(variable));
}

static bool is_scalar_size(uint64_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

bool scout_write_parameter(struct scout_writer *writer, unsigned n, const struct ptx_variable *parameter,
                           uint64_t offset, uint64_t size)
{
    scout_write(writer, "ld.param.u%lu %%ws_e%u, [%s+%lu];", size * 8, n, parameter->name, offset);
    return parameter->function == writer->function && is_scalar_size(size) && offset % size == 0 &&
           offset < parameter->size && size <= parameter->size - offset;
}

bool scout_write_load(struct scout_writer *writer, unsigned n, uint64_t size)
{
    scout_write(writer,
                "mov.u64 %%ws_s, %lu; mov.u32 %%ws_w, %lu; call (%%ws_a), warpstep_locate, (%%ws_e%u, %%ws_s, %%ws_w);"
                " setp.eq.u64 %%ws_p, %%ws_a, 0; @%%ws_p bra $ws_%u; ld.u%lu %%ws_e%u, [%%ws_a];",
                size, size - 1, n, writer->hit_label, size * 8, n);
    return is_scalar_size(size);
}
