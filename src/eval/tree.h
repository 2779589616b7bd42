// A compiled expression: a tree whose every node has a type, with all conversions spelt out.
#pragma once

#include "eval/eval.h"

enum node_kind {
    NODE_CONSTANT,
    NODE_BYTES, // A struct or array that is in no memory.
    NODE_REGISTER,
    NODE_COORDINATE,
    NODE_COORDINATES, // threadIdx and its kin, as a whole.
    NODE_ADDRESS,     // Of `variable`, plus `bits`.
    NODE_MEMORY,      // The object at the address that its operand gives.
    NODE_BITS,        // `width` bits of its operand, from bit `bits`.
    NODE_ABSENT,
    NODE_CONVERT,
    NODE_OPERATION,
    NODE_CHOICE,
    NODE_CALL,
};

enum operation {
    // clang-format off
    OPERATION_ADD, OPERATION_SUBTRACT, OPERATION_MULTIPLY, OPERATION_DIVIDE,
    OPERATION_REMAINDER, OPERATION_AND, OPERATION_OR, OPERATION_XOR, OPERATION_SHIFT_LEFT, OPERATION_SHIFT_RIGHT,
    OPERATION_EQUAL, OPERATION_UNEQUAL, OPERATION_LESS, OPERATION_GREATER, OPERATION_AT_MOST, OPERATION_AT_LEAST,
    OPERATION_BOTH, OPERATION_EITHER, OPERATION_REPEAT,
    // clang-format on
};

// A scalar is held in 64 bits: an integer extended by its own sign, and any float as a double.
struct expression {
    enum node_kind kind;
    const struct type *type;
    const struct expression *operands[3];
    uint64_t bits;
    unsigned width; // Also a register's index, an enum operation, an enum coordinate, or that a conversion is idle.
    unsigned depth;
    const struct ptx_variable *variable;
    const uint8_t *bytes;
    const char *name, *reason; // Of what is absent.
    const struct function_call *call;
    const struct screen *screen; // Of a whole condition; may be null.
};

struct screen {
    const struct expression *word;
    struct word_range range;
};

enum { MOST_ARGUMENTS = 16 };

struct function_call {
    const struct ptx_function *function;
    const struct expression *arguments[MOST_ARGUMENTS];
    bool by_address[MOST_ARGUMENTS]; // A reference to a value that is in no memory.
    size_t count;
    uint64_t slot; // Of a virtual function: its offset in the object's table, plus one.
};

struct builder {
    const struct environment *environment;
    struct arena *arena;
};

typedef const struct expression *node_t;

// build.c: C++'s rules for types.
node_t make_node(const struct builder *builder, struct expression node);
node_t make_constant(const struct builder *builder, const struct type *type, uint64_t bits);
node_t operate(const struct builder *builder, enum operation operation, const struct type *type, node_t left,
               node_t right);
node_t object_at(const struct builder *builder, const struct type *type, node_t address);
node_t offset_address(const struct builder *builder, node_t address, uint64_t offset);
MUST_CHECK struct error *build_name(const struct builder *builder, const char *name, node_t *result);
MUST_CHECK struct error *build_register(const struct builder *builder, const char *name, node_t *result);
MUST_CHECK struct error *build_member(const struct builder *builder, node_t object, const char *name, node_t *result);
node_t member_node(const struct builder *builder, node_t object, const struct member *member);
MUST_CHECK struct error *build_index(const struct builder *builder, node_t array, node_t index, node_t *result);
MUST_CHECK struct error *build_unary(const struct builder *builder, char sign, node_t operand, node_t *result);
MUST_CHECK struct error *build_binary(const struct builder *builder, enum operation operation, node_t left,
                                      node_t right, node_t *result);
MUST_CHECK struct error *build_cast(const struct builder *builder, const struct type *type, node_t operand,
                                    node_t *result);
MUST_CHECK struct error *build_choice(const struct builder *builder, node_t test, node_t yes, node_t no,
                                      node_t *result);

node_t follow_reference(const struct builder *builder, node_t node);

// bases.c
node_t virtual_base_node(const struct builder *builder, node_t object, const struct member *base);
// The address that a cast to another pointer type gives, which differs if one class is a base of the other.
node_t move_class_pointer(const struct builder *builder, const struct type *type, node_t pointer);

// calls.c
// `object` is null unless a member function is meant.
MUST_CHECK struct error *build_call(const struct builder *builder, const char *name, node_t object,
                                    const node_t *arguments, size_t count, node_t *result);
// For an operator with a struct among its operands. `right` may be null.
MUST_CHECK struct error *build_operator_call(const struct builder *builder, const char *sign, node_t left, node_t right,
                                             node_t *result);
// `bytes` has room for the node's type. Gives null, or why it failed.
const char *perform_call(node_t node, struct subject subject, void *bytes);

// evaluate.c
node_t make_conversion(const struct builder *builder, const struct type *type, node_t node);
uint64_t scalar_from_stored(const struct type *type, uint64_t stored);
uint64_t scalar_to_stored(const struct type *type, uint64_t value);
MUST_CHECK struct error *evaluate_scalar(node_t node, struct subject subject, uint64_t *value);

// screen.c
node_t add_screen(node_t condition, struct arena *arena);
uint32_t screen_lanes(const struct screen *screen, const struct warp *warp, uint32_t frame); // Those that may pass.
