// One of CuTe's values, taken apart.
//
// CuTe keeps what is known at compile time in its types, and gives it no storage. So a value is read from its class's
// name and its members together, into a tree whose leaves are nodes. A tree never changes, and lives as long as the
// builder's arena. Only cute_print evaluates anything.
#pragma once

#include "eval/presentation.h"

enum cute_kind {
    CUTE_INTEGER,    // `number`
    CUTE_UNDERSCORE, // It keeps a whole mode in a slice.
    CUTE_BASIS,      // A stride that adds parts[0] to the mode `constants[0]` of a coordinate.
    CUTE_TUPLE,
    CUTE_LAYOUT,   // A shape and a stride.
    CUTE_COMPOSED, // A function, an offset and a layout, which are applied from the right.
    CUTE_SWIZZLE,  // `constants` has its bits, its base and its shift.
    CUTE_TENSOR,   // An iterator and a layout.

    // Iterators
    CUTE_POINTER,     // `number` is a pointer or an array.
    CUTE_TAGGED,      // The iterator parts[0], in the memory that `text` names.
    CUTE_SWIZZLED,    // A swizzle, and the iterator to whose address it applies.
    CUTE_PACKED,      // `number` has the bytes, parts[0] is the first element's bit, and `text` names its type.
    CUTE_COUNTER,     // Its elements are parts[0] plus their offsets. `text` has its name.
    CUTE_TENSOR_CELL, // `number` is an address in tensor memory, and `constants[0]` the bits of an element.

    CUTE_OTHER, // `text` has the name of its type.
};

struct cute_value {
    enum cute_kind kind;
    node_t object; // Where the program keeps it. Null if it has no storage, or has been computed.
    node_t number;
    bool is_static;
    const char *text;
    int64_t constants[3];
    size_t count;
    const struct cute_value **parts;
};

typedef const struct cute_value *cute_t;

enum { LAYOUT_SHAPE, LAYOUT_STRIDE };
enum { COMPOSED_FUNCTION, COMPOSED_OFFSET, COMPOSED_LAYOUT };
enum { TENSOR_ITERATOR, TENSOR_LAYOUT };

// cute_read.c

bool is_cute_class(const struct type *type);
// Any node can be read. One that is not CuTe's, an integer or a pointer is CUTE_OTHER.
MUST_CHECK struct error *cute_read(const struct node_builder *builder, node_t node, cute_t *result);

// cute_value.c

// The value's parts are copied. If they are null, there is room for `count`.
struct cute_value *cute_new(const struct node_builder *builder, struct cute_value value);
cute_t cute_pair(const struct node_builder *builder, enum cute_kind kind, cute_t first, cute_t second);
cute_t cute_with_part(const struct node_builder *builder, cute_t value, size_t index, cute_t part);
cute_t cute_static(const struct node_builder *builder, int64_t number);
cute_t cute_dynamic(const struct node_builder *builder, node_t number);
// A node from which cute_read gives the value again.
node_t cute_node(const struct node_builder *builder, cute_t value);

// cute_print.c

MUST_CHECK struct error *cute_print(const struct node_builder *builder, cute_t value, struct format format,
                                    struct text *text);

// cute_layouts.c

// The shape of a tensor or a layout. Anything else is its own.
cute_t cute_shape(cute_t value);
MUST_CHECK struct error *cute_size(const struct node_builder *builder, cute_t value, cute_t *result);
MUST_CHECK struct error *cute_cosize(const struct node_builder *builder, cute_t layout, cute_t *result);
MUST_CHECK struct error *cute_add(const struct node_builder *builder, cute_t left, cute_t right, cute_t *result);
node_t cute_swizzle(const struct node_builder *builder, cute_t swizzle, node_t offset);
// What a layout or a swizzle maps a coordinate to.
MUST_CHECK struct error *cute_apply(const struct node_builder *builder, cute_t layout, cute_t coordinate,
                                    cute_t *result);
bool cute_has_underscore(cute_t coordinate);
// The layout of the modes that the coordinate has underscores for, and the offset of the first element.
MUST_CHECK struct error *cute_slice(const struct node_builder *builder, cute_t layout, cute_t coordinate,
                                    cute_t *result, cute_t *offset);

// cute_iterators.c

static inline bool cute_is_iterator(cute_t value)
{
    return value->kind >= CUTE_POINTER && value->kind <= CUTE_TENSOR_CELL;
}

MUST_CHECK struct error *cute_advance(const struct node_builder *builder, cute_t iterator, cute_t offset,
                                      cute_t *result);
MUST_CHECK struct error *cute_fetch(const struct node_builder *builder, cute_t iterator, cute_t offset, node_t *result);
// The plain pointer within an iterator, before any swizzle.
MUST_CHECK struct error *cute_raw_pointer(const struct node_builder *builder, cute_t iterator, node_t *result);
