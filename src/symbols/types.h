// The types of device code.
//
// A type never changes once it is made. A built-in type is static, one from DWARF lives as long as its symbols, and a
// derived one lives in the arena that was given. Two types may be the same and yet have different addresses.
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
    unsigned bit_offset; // Where a bit-field starts, counted from the lowest bit of the byte at `offset`.
    unsigned bit_size;   // Zero unless it is a bit-field.
    bool is_base;
    bool is_virtual; // A virtual base is at `offset` only if the class is the whole object.
};

struct enumerator {
    const char *name; // Qualified, as in Phase::Liquid.
    uint64_t value;
};

// Members are read on first use, since one type can lead to thousands.
struct aggregate {
    struct symbols *symbols; // Null if the struct is not from DWARF, and then the members are already there.
    uint64_t entry;          // The offset of its DWARF entry.
    struct member *members;  // Read these through type_members.
    size_t count;
    bool is_union;
    const char *class_name; // A typedef changes the type's name, and not this one.
};

// A typedef or a qualified type is a copy of the type beneath it with another name.
struct type {
    enum type_kind kind;
    const char *name; // Null for pointers, references, arrays and functions that no typedef names.
    uint64_t size;
    bool is_signed, is_character, is_const, is_volatile;
    bool is_brain_float;       // A small float has the format with more exponent bits, as bfloat16 and e5m2 do.
    bool is_capitalized;       // A bool is shown as Python's True or False.
    const struct type *target; // What is pointed to, held or returned.
    uint64_t count;            // How many elements or enumerators it has. Zero for an array with no size.
    const struct enumerator *enumerators;
    struct aggregate *aggregate;
};

// One of C++'s or CUDA's own types, spelt as the demangler spells it, or null.
const struct type *type_builtin(const char *name);

// Makes a pointer, a reference, an array or a function. Only an array has a count.
const struct type *type_derive(struct arena *arena, enum type_kind kind, const struct type *target, uint64_t count);

static inline const struct type *type_pointer_to(struct arena *arena, const struct type *target)
{
    return type_derive(arena, TYPE_POINTER, target, 0);
}

static inline const struct type *type_reference_to(struct arena *arena, const struct type *target)
{
    return type_derive(arena, TYPE_REFERENCE, target, 0);
}

static inline const struct type *type_array_of(struct arena *arena, const struct type *element, uint64_t count)
{
    return type_derive(arena, TYPE_ARRAY, element, count);
}

// A type that an expression made dies with the expression. This copy lives as long as the arena.
const struct type *type_keep(struct arena *arena, const struct type *type);

// The members of a TYPE_STRUCT, with its base classes among them.
const struct member *type_members(const struct type *type, size_t *count);

// These append to the text.
void type_name(const struct type *type, struct text *name);
void type_declare(const struct type *type, const char *inner, struct text *name); // As in "int (*inner)[2]".
void type_describe(const struct type *type, struct text *text); // With its members, as ptype shows it.

// Whether it is a bool, an integer or an enumeration that expressions can compute with.
static inline bool type_is_integral(const struct type *type)
{
    return (type->kind == TYPE_BOOL || type->kind == TYPE_INTEGER || type->kind == TYPE_ENUM) && type->size <= 8;
}

// Whether it is a number or a pointer that expressions can compute with.
static inline bool type_is_scalar(const struct type *type)
{
    return type_is_integral(type) || ((type->kind == TYPE_FLOAT || type->kind == TYPE_POINTER) && type->size <= 8);
}

// Whether a pointer to it can be followed.
static inline bool type_is_object(const struct type *type)
{
    return type->kind != TYPE_VOID && type->kind != TYPE_FUNCTION;
}
