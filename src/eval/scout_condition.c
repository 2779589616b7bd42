// Translates a condition's tree into PTX that computes what evaluate.c does.
//
// Throughout, `n` numbers a 64-bit register. A node leaves its scalar (see scalar.h) in %ws_eN, and its operands use
// that register and the following ones. A function that gives false has met something with no form in PTX.
#include "eval/scout_condition.h"

#include "base/assert.h"
#include "eval/tree.h"
#include "scout/breakpoint_test.h"

static bool write_node(struct scout_writer *out, node_t node, unsigned n);

// The letter that PTX's integer types begin with.
static char sign_letter(const struct type *type)
{
    return type->is_signed ? 's' : 'u';
}

// Does what scalar_from_stored does.
static void write_from_stored(struct scout_writer *out, const struct type *type, unsigned n)
{
    if (type->size >= 8)
        return;

    if (type->kind != TYPE_FLOAT) {
        unsigned spare_bits = 64 - (unsigned)MAX(type->size, 1) * 8;
        scout_write(out, "shl.b64 %%ws_e%u, %%ws_e%u, %u; shr.%c64 %%ws_e%u, %%ws_e%u, %u;", n, n, spare_bits,
                    sign_letter(type), n, n, spare_bits);
        return;
    }

    scout_write(out, "cvt.u32.u64 %%ws_w, %%ws_e%u;", n);
    if (type->size == 2 && type->is_brain_float)
        scout_write(out, "shl.b32 %%ws_w, %%ws_w, 16;");
    else if (type->size == 2)
        scout_write(out, "cvt.u16.u32 %%ws_h, %%ws_w; cvt.f32.f16 %%ws_w, %%ws_h;");
    scout_write(out, "cvt.f64.f32 %%ws_e%u, %%ws_w;", n);
}

// Rounds or wraps a result that was computed in 64 bits. Floats of less than 32 bits are not supported.
static bool write_narrowing(struct scout_writer *out, const struct type *type, unsigned n)
{
    if (type->kind != TYPE_FLOAT) {
        write_from_stored(out, type, n);
        return true;
    }

    if (type->size == 4)
        scout_write(out, "cvt.rn.f32.f64 %%ws_w, %%ws_e%u; cvt.f64.f32 %%ws_e%u, %%ws_w;", n, n);
    return type->size >= 4;
}

// Does what scalar_convert does.
static bool write_conversion(struct scout_writer *out, const struct type *to, const struct type *from, unsigned n)
{
    bool from_real = from->kind == TYPE_FLOAT;
    bool to_real = to->kind == TYPE_FLOAT;
    if (to->kind == TYPE_BOOL) {
        const char *test = from_real ? "neu.f64" : "ne.u64";
        const char *zero = from_real ? "0d0000000000000000" : "0";
        scout_write(out, "setp.%s %%ws_q, %%ws_e%u, %s; selp.u64 %%ws_e%u, 1, 0, %%ws_q;", test, n, zero, n);
        return true;
    }

    if (from_real && !to_real)
        scout_write(out,
                    "setp.nan.f64 %%ws_q, %%ws_e%u, %%ws_e%u; cvt.rzi.%c%d.f64 %%ws_e%u, %%ws_e%u;"
                    " selp.u64 %%ws_e%u, 0, %%ws_e%u, %%ws_q;",
                    n, n, sign_letter(to), to->size == 8 ? 64 : 32, n, n, n, n);
    else if (!from_real && to_real && to->size == 4)
        scout_write(out, "cvt.rn.f32.%c64 %%ws_w, %%ws_e%u; cvt.f64.f32 %%ws_e%u, %%ws_w;", sign_letter(from), n, n);
    else if (!from_real && to_real)
        scout_write(out, "cvt.rn.f64.%c64 %%ws_e%u, %%ws_e%u;", sign_letter(from), n, n);
    return write_narrowing(out, to, n);
}

// PTX's name for each operation. Those for reals are null where the operation needs integers.
static const struct {
    const char *on_integers, *on_reals;
    bool is_untyped; // It takes .b64 and no sign.
} ptx_operations[] = {
    [OPERATION_ADD] = {"add", "add.rn"},
    [OPERATION_SUBTRACT] = {"sub", "sub.rn"},
    [OPERATION_MULTIPLY] = {"mul.lo", "mul.rn"},
    [OPERATION_DIVIDE] = {"div", "div.rn"},
    [OPERATION_REMAINDER] = {"rem"},
    [OPERATION_AND] = {"and", .is_untyped = true},
    [OPERATION_OR] = {"or", .is_untyped = true},
    [OPERATION_XOR] = {"xor", .is_untyped = true},
    [OPERATION_SHIFT_LEFT] = {"shl", .is_untyped = true},
    [OPERATION_SHIFT_RIGHT] = {"shr"},
    [OPERATION_EQUAL] = {"setp.eq", "setp.eq"},
    [OPERATION_UNEQUAL] = {"setp.ne", "setp.neu"}, // A NaN is unequal to everything.
    [OPERATION_LESS] = {"setp.lt", "setp.lt"},
    [OPERATION_GREATER] = {"setp.gt", "setp.gt"},
    [OPERATION_AT_MOST] = {"setp.le", "setp.le"},
    [OPERATION_AT_LEAST] = {"setp.ge", "setp.ge"},
};

static const char *ptx_operand_type(enum operation operation, const struct type *type)
{
    if (type->kind == TYPE_FLOAT)
        return "f64";
    if (ptx_operations[operation].is_untyped)
        return "b64";
    return type->is_signed ? "s64" : "u64";
}

static bool write_operation(struct scout_writer *out, node_t node, unsigned n)
{
    enum operation operation = node->operation;
    ASSERT(operation < COUNT_OF(ptx_operations));
    bool is_real = node->operands[1]->type->kind == TYPE_FLOAT;
    const char *name = is_real ? ptx_operations[operation].on_reals : ptx_operations[operation].on_integers;
    const char *type = ptx_operand_type(operation, node->operands[1]->type);

    unsigned right = n + 1;
    if (!name || !write_node(out, node->operands[0], n) || !write_node(out, node->operands[1], right))
        return false;

    if (operation_compares(operation)) {
        scout_write(out, "%s.%s %%ws_q, %%ws_e%u, %%ws_e%u; selp.u64 %%ws_e%u, 1, 0, %%ws_q;", name, type, n, right, n);
        return true;
    }

    // A division by zero is a hit, so that the engine can report it.
    if (!is_real && (operation == OPERATION_DIVIDE || operation == OPERATION_REMAINDER))
        scout_write(out, "setp.eq.u64 %%ws_q, %%ws_e%u, 0; @%%ws_q bra $ws_%u;", right, scout_hit_label(out));

    if (operation_shifts(operation))
        scout_write(out,
                    "min.u64 %%ws_e%u, %%ws_e%u, 64; cvt.u32.u64 %%ws_w, %%ws_e%u; %s.%s %%ws_e%u, %%ws_e%u, %%ws_w;",
                    right, right, right, name, type, n, n);
    else
        scout_write(out, "%s.%s %%ws_e%u, %%ws_e%u, %%ws_e%u;", name, type, n, n, right);
    return write_narrowing(out, node->type, n);
}

static bool write_choice(struct scout_writer *out, node_t node, unsigned n)
{
    unsigned otherwise = scout_new_label(out);
    unsigned done = scout_new_label(out);

    bool is_written = write_node(out, node->operands[0], n);
    scout_write(out, "setp.eq.u64 %%ws_q, %%ws_e%u, 0; @%%ws_q bra $ws_%u;", n, otherwise);
    is_written &= write_node(out, node->operands[1], n);
    scout_write(out, "bra $ws_%u;\n$ws_%u:", done, otherwise);
    is_written &= write_node(out, node->operands[2], n);
    scout_write(out, "$ws_%u:", done);
    return is_written;
}

// If the address is a parameter's plus constants, gives that parameter and adds the constants to `offset`.
static const struct ptx_variable *find_parameter(node_t address, uint64_t *offset)
{
    if (address->kind == NODE_CONVERT)
        return find_parameter(address->operands[0], offset);

    bool is_sum = address->kind == NODE_OPERATION && address->operation == OPERATION_ADD;
    if (is_sum && address->operands[1]->kind == NODE_CONSTANT) {
        *offset += address->operands[1]->constant;
        return find_parameter(address->operands[0], offset);
    }

    if (address->kind != NODE_ADDRESS || address->address.variable->space != PTX_PARAM)
        return NULL;
    *offset += address->address.offset;
    return address->address.variable;
}

static bool write_load(struct scout_writer *out, node_t node, unsigned n)
{
    // A parameter has no generic address, so it can be read only at an offset that is known here.
    uint64_t offset = 0;
    const struct ptx_variable *parameter = find_parameter(node->operands[0], &offset);
    if (parameter)
        return scout_write_parameter(out, n, parameter, offset, node->type->size);

    if (!write_node(out, node->operands[0], n))
        return false;
    return scout_write_load(out, n, node->type->size);
}

static bool write_bits(struct scout_writer *out, node_t node, unsigned n)
{
    if (node->operands[0]->type->kind == TYPE_FLOAT || !write_node(out, node->operands[0], n))
        return false;

    unsigned spare_bits = 64 - MIN(MAX(node->bits.count, 1), 64);
    scout_write(out, "shr.u64 %%ws_e%u, %%ws_e%u, %u; shl.b64 %%ws_e%u, %%ws_e%u, %u; shr.%c64 %%ws_e%u, %%ws_e%u, %u;",
                n, n, node->bits.first % 64, n, n, spare_bits, sign_letter(node->type), n, n, spare_bits);
    return true;
}

// For the kinds of node whose value arrives in its stored form.
static bool write_stored_value(struct scout_writer *out, node_t node, unsigned n)
{
    bool is_written;
    if (node->kind == NODE_REGISTER)
        is_written = scout_write_register(out, n, node->register_index);
    else if (node->kind == NODE_MEMORY)
        is_written = write_load(out, node, n);
    else
        is_written = write_bits(out, node, n);

    if (is_written)
        write_from_stored(out, node->type, n);
    return is_written;
}

static void write_coordinate(struct scout_writer *out, node_t node, unsigned n)
{
    static const char *const special_registers[] = {
        [THREAD_INDEX] = "tid", [BLOCK_INDEX] = "ctaid", [BLOCK_SIZE] = "ntid", [GRID_SIZE] = "nctaid"};
    scout_write(out, "mov.u32 %%ws_w, %%%s.%c; cvt.u64.u32 %%ws_e%u, %%ws_w;",
                special_registers[node->coordinate.which], "xyz"[node->coordinate.axis], n);
}

// The other special registers may differ between the scout's launch and the engine's.
static bool write_special(struct scout_writer *out, node_t node, unsigned n)
{
    if (!starts_with(node->special.name, "%lane"))
        return false;
    scout_write(out, "mov.u32 %%ws_w, %s; cvt.u64.u32 %%ws_e%u, %%ws_w;", node->special.name, n);
    return true;
}

static bool write_node(struct scout_writer *out, node_t node, unsigned n)
{
    if (n >= SCOUT_TEST_REGISTERS)
        return false;

    switch (node->kind) {
    case NODE_CONSTANT:
        scout_write(out, "mov.b64 %%ws_e%u, 0x%lx;", n, node->constant);
        return true;
    case NODE_REGISTER:
    case NODE_MEMORY:
    case NODE_BITS:
        return write_stored_value(out, node, n);
    case NODE_COORDINATE:
        write_coordinate(out, node, n);
        return true;
    case NODE_SPECIAL:
        return write_special(out, node, n);
    case NODE_ADDRESS:
        if (!scout_write_address(out, n, node->address.variable))
            return false;
        scout_write(out, "add.s64 %%ws_e%u, %%ws_e%u, %ld;", n, n, (int64_t)node->address.offset);
        return true;
    case NODE_CONVERT:
        if (!write_node(out, node->operands[0], n))
            return false;
        if (node->keeps_bits)
            return true;
        return write_conversion(out, node->type, node->operands[0]->type, n);
    case NODE_OPERATION:
        return write_operation(out, node, n);
    case NODE_CHOICE:
        return write_choice(out, node, n);
    case NODE_TILE: // Another thread may hold the element. What comes before it can still rule a block out.
        scout_write_possible_hit(out);
        return true;
    default:
        return false;
    }
}

bool condition_write_test(const struct expression *condition, struct scout_writer *writer)
{
    if (!condition) {
        scout_write(writer, " bra $ws_%u;", scout_hit_label(writer));
        return true;
    }
    if (!write_node(writer, condition, 0))
        return false;

    scout_write(writer, "setp.ne.u64 %%ws_q, %%ws_e0, 0;");
    scout_write(writer, "@%%ws_q bra $ws_%u;", scout_hit_label(writer));
    return true;
}
