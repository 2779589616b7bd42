// The types of device code.
#pragma once

#include "base/minifloat.h"
#include "base/text.h"

enum type_kind {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INTEGER,
    TYPE_ENUM,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_REFERENCE,
    TYPE_ARRAY,
    TYPE_STRUCT, // Classes and unions too.
    TYPE_FUNCTION,
};

struct member {
    const char *name; // Null for a base class or an anonymous union.
    const struct type *type;
    uint64_t offset;
    unsigned bit_offset, bit_size; // From the lowest bit at `offset`; the size is zero unless it is a bit-field.
    bool is_base, is_virtual;      // A virtual base is at `offset` only if the class is the whole object.
};

struct enumerator {
    const char *name; // Qualified, as in Phase::Liquid.
    uint64_t value;
};

// Members are read on first use, since one type can lead to thousands.
struct aggregate {
    struct symbols *symbols;
    uint64_t entry;
    struct member *members;
    size_t count;
    bool is_union;
};

// A typedef or a qualified type is a copy of the type beneath it with another name.
struct type {
    enum type_kind kind;
    const char *name; // Null for pointers, references, arrays and functions that no typedef names.
    uint64_t size;
    bool is_signed, is_character, is_const, is_volatile;
    bool is_brain_float;       // Of a small float: it has the more exponent bits, as bfloat16 and e5m2 do.
    const struct type *target; // What is pointed to, held or returned.
    uint64_t count;            // Of elements or enumerators.
    const struct enumerator *enumerators;
    struct aggregate *aggregate;
};

const struct member *type_members(const struct type *type, size_t *count);
void type_name(const struct type *type, struct text *name);
void type_declare(const struct type *type, const char *inner, struct text *name); // As in "int (*inner)[2]".
const struct type *type_derive(struct arena *arena, enum type_kind kind, const struct type *target, uint64_t count);
// One of C++'s own types, spelt as the demangler spells it, or null.
const struct type *type_builtin(const char *name);

static inline bool type_is_integral(const struct type *type)
{
    return type->kind >= TYPE_BOOL && type->kind <= TYPE_ENUM && type->size <= 8;
}

static inline bool type_is_scalar(const struct type *type)
{
    return type->kind >= TYPE_BOOL && type->kind <= TYPE_POINTER && type->size <= 8;
}
