// Mirrors evaluate.c: each node leaves a scalar in a 64-bit register, an integer extended by its own sign and any
// float as a double. A node's operands use the registers after its own.
#include "eval/scouted.h"

#include "eval/tree.h"

static bool write_node(struct scout_writer *out, node_t node, unsigned n);

static bool write_from_stored(struct scout_writer *out, const struct type *type, unsigned n)
{
    unsigned spare = 64 - (unsigned)MIN(MAX(type->size, 1), 8) * 8;
    if (!spare)
        return true;
    if (type->kind != TYPE_FLOAT) {
        scout_write(out, "shl.b64 %%ws_e%u, %%ws_e%u, %u; shr.%c64 %%ws_e%u, %%ws_e%u, %u;", n, n, spare,
                    type->is_signed ? 's' : 'u', n, n, spare);
        return true;
    }
    scout_write(out, "cvt.u32.u64 %%ws_w, %%ws_e%u;", n);
    if (type->size == 2)
        scout_write(out, "%s",
                    type->is_brain_float ? "shl.b32 %ws_w, %ws_w, 16;"
                                         : "cvt.u16.u32 %ws_h, %ws_w; cvt.f32.f16 %ws_w, %ws_h;");
    scout_write(out, "cvt.f64.f32 %%ws_e%u, %%ws_w;", n);
    return true;
}

static bool write_fit(struct scout_writer *out, const struct type *type, unsigned n)
{
    if (type->kind != TYPE_FLOAT)
        return write_from_stored(out, type, n);
    if (type->size == 4)
        scout_write(out, "cvt.rn.f32.f64 %%ws_w, %%ws_e%u; cvt.f64.f32 %%ws_e%u, %%ws_w;", n, n);
    return type->size >= 4;
}

static bool write_conversion(struct scout_writer *out, const struct type *to, const struct type *from, unsigned n)
{
    char from_sign = from->is_signed ? 's' : 'u';
    bool was_real = from->kind == TYPE_FLOAT;
    if (to->kind == TYPE_BOOL) {
        scout_write(out, "setp.%s %%ws_q, %%ws_e%u, %s; selp.u64 %%ws_e%u, 1, 0, %%ws_q;",
                    was_real ? "neu.f64" : "ne.u64", n, was_real ? "0d0000000000000000" : "0", n);
        return true;
    }
    if (was_real && to->kind != TYPE_FLOAT)
        scout_write(out,
                    "setp.nan.f64 %%ws_q, %%ws_e%u, %%ws_e%u; cvt.rzi.%c%d.f64 %%ws_e%u, %%ws_e%u;"
                    " selp.u64 %%ws_e%u, 0, %%ws_e%u, %%ws_q;",
                    n, n, to->is_signed ? 's' : 'u', to->size == 8 ? 64 : 32, n, n, n, n);
    else if (!was_real && to->kind == TYPE_FLOAT && to->size == 4)
        scout_write(out, "cvt.rn.f32.%c64 %%ws_w, %%ws_e%u; cvt.f64.f32 %%ws_e%u, %%ws_w;", from_sign, n, n);
    else if (!was_real && to->kind == TYPE_FLOAT)
        scout_write(out, "cvt.rn.f64.%c64 %%ws_e%u, %%ws_e%u;", from_sign, n, n);
    return write_fit(out, to, n);
}

static void write_comparison(struct scout_writer *out, enum operation operation, const char *type, unsigned n)
{
    static const char *const tests[] = {"eq", "ne", "lt", "gt", "le", "ge"};
    scout_write(out, "setp.%s%s.%s %%ws_q, %%ws_e%u, %%ws_e%u; selp.u64 %%ws_e%u, 1, 0, %%ws_q;",
                tests[operation - OPERATION_EQUAL], operation == OPERATION_UNEQUAL && *type == 'f' ? "u" : "", type, n,
                n + 1, n);
}

static bool write_operation(struct scout_writer *out, node_t node, unsigned n)
{
    static const char *const on_reals[] = {"add.rn", "sub.rn", "mul.rn", "div.rn"};
    static const char *const on_integers[] = {"add", "sub", "mul.lo", "div", "rem", "and", "or", "xor", "shl", "shr"};
    enum operation operation = node->width;
    const struct type *operands = node->operands[1]->type;
    bool is_real = operands->kind == TYPE_FLOAT;
    const char *type = is_real ? "f64" : operands->is_signed ? "s64" : "u64";
    if (operation > OPERATION_AT_LEAST || (is_real && operation > OPERATION_DIVIDE && operation < OPERATION_EQUAL) ||
        !write_node(out, node->operands[0], n) || !write_node(out, node->operands[1], n + 1))
        return false;
    if (operation >= OPERATION_EQUAL) {
        write_comparison(out, operation, type, n);
        return true;
    }
    if (!is_real && (operation == OPERATION_DIVIDE || operation == OPERATION_REMAINDER))
        scout_write(out, "setp.eq.u64 %%ws_q, %%ws_e%u, 0; @%%ws_q bra $ws_%u;", n + 1, scout_hit_label(out));
    if (operation >= OPERATION_AND && operation <= OPERATION_SHIFT_LEFT)
        type = "b64";
    const char *name = (is_real ? on_reals : on_integers)[operation];
    if (operation >= OPERATION_SHIFT_LEFT)
        scout_write(out,
                    "min.u64 %%ws_e%u, %%ws_e%u, 64; cvt.u32.u64 %%ws_w, %%ws_e%u; %s.%s %%ws_e%u, %%ws_e%u, %%ws_w;",
                    n + 1, n + 1, n + 1, name, type, n, n);
    else
        scout_write(out, "%s.%s %%ws_e%u, %%ws_e%u, %%ws_e%u;", name, type, n, n, n + 1);
    return write_fit(out, node->type, n);
}

static bool write_choice(struct scout_writer *out, node_t node, unsigned n)
{
    unsigned otherwise = scout_new_label(out), done = scout_new_label(out);
    bool written = write_node(out, node->operands[0], n);
    scout_write(out, "setp.eq.u64 %%ws_q, %%ws_e%u, 0; @%%ws_q bra $ws_%u;", n, otherwise);
    written &= write_node(out, node->operands[1], n);
    scout_write(out, "bra $ws_%u;\n$ws_%u:", done, otherwise);
    written &= write_node(out, node->operands[2], n);
    scout_write(out, "$ws_%u:", done);
    return written;
}

// A parameter has no generic address, so it can be read only at a place that is known here.
static const struct ptx_variable *fixed_parameter(node_t address, uint64_t *offset)
{
    if (address->kind == NODE_CONVERT)
        return fixed_parameter(address->operands[0], offset);
    if (address->kind == NODE_OPERATION && address->width == OPERATION_ADD &&
        address->operands[1]->kind == NODE_CONSTANT) {
        *offset += address->operands[1]->bits;
        return fixed_parameter(address->operands[0], offset);
    }
    *offset += address->bits;
    return address->kind == NODE_ADDRESS && address->variable->space == PTX_PARAM ? address->variable : NULL;
}

static bool write_load(struct scout_writer *out, node_t node, unsigned n)
{
    uint64_t offset = 0, size = node->type->size;
    const struct ptx_variable *parameter = fixed_parameter(node->operands[0], &offset);
    return parameter ? scout_write_parameter(out, n, parameter, offset, size)
                     : write_node(out, node->operands[0], n) && scout_write_load(out, n, size);
}

static bool write_bits(struct scout_writer *out, node_t node, unsigned n)
{
    unsigned spare = 64 - MIN(MAX(node->width, 1), 64);
    bool written = write_node(out, node->operands[0], n);
    scout_write(out,
                "shr.u64 %%ws_e%u, %%ws_e%u, %lu; shl.b64 %%ws_e%u, %%ws_e%u, %u; shr.%c64 %%ws_e%u, %%ws_e%u, %u;", n,
                n, node->bits % 64, n, n, spare, node->type->is_signed ? 's' : 'u', n, n, spare);
    return written;
}

static bool write_node(struct scout_writer *out, node_t node, unsigned n)
{
    static const char *const coordinates[] = {"tid", "ctaid", "ntid", "nctaid"};
    switch (n < SCOUT_TEST_REGISTERS ? node->kind : NODE_BYTES) {
    case NODE_CONSTANT:
        scout_write(out, "mov.b64 %%ws_e%u, 0x%lx;", n, node->bits);
        return true;
    case NODE_REGISTER:
        return scout_write_register(out, n, node->width) && write_from_stored(out, node->type, n);
    case NODE_COORDINATE:
        scout_write(out, "mov.u32 %%ws_w, %%%s.%c; cvt.u64.u32 %%ws_e%u, %%ws_w;", coordinates[node->width],
                    "xyz"[node->bits], n);
        return true;
    case NODE_ADDRESS:
        if (!scout_write_address(out, n, node->variable))
            return false;
        scout_write(out, "add.s64 %%ws_e%u, %%ws_e%u, %ld;", n, n, (int64_t)node->bits);
        return true;
    case NODE_MEMORY:
        return write_load(out, node, n) && write_from_stored(out, node->type, n);
    case NODE_BITS:
        return write_bits(out, node, n) && write_from_stored(out, node->type, n);
    case NODE_CONVERT:
        return write_node(out, node->operands[0], n) &&
               (node->width || write_conversion(out, node->type, node->operands[0]->type, n));
    case NODE_OPERATION:
        return write_operation(out, node, n);
    case NODE_CHOICE:
        return write_choice(out, node, n);
    default:
        return false;
    }
}

bool condition_write_test(const struct expression *condition, struct scout_writer *writer)
{
    if (condition && !write_node(writer, condition, 0))
        return false;
    if (condition)
        scout_write(writer, "setp.ne.u64 %%ws_q, %%ws_e0, 0;");
    scout_write(writer, "%s bra $ws_%u;", condition ? "@%ws_q" : "", scout_hit_label(writer));
    return true;
}
