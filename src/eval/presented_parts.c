// Searches a type's members, visiting each class once.
#include "eval/presented_parts.h"

#include "base/map.h"
#include "eval/presentation.h"
#include "symbols/template_names.h"

enum { DEEPEST_PART = 64 };

// A vector has a presenter if its elements have, and they may hold such vectors again. So while a search is under way,
// that presenter stands aside, and the search itself goes on into the elements.
static bool is_searching;

// Looks in the type's bases and members too. Adds the offsets on the way to `found`.
static bool find_pointer(const struct type *type, const char *names, unsigned depth, struct member *found)
{
    size_t count = 0;
    const struct member *members =
        type->kind == TYPE_STRUCT && depth < DEEPEST_PART ? type_members(type, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = members[i].name ? members[i].name : "?";
        if (members[i].type->kind == TYPE_POINTER && word_index(names, name, strlen(name)) >= 0) {
            *found = members[i];
            return true;
        }

        bool may_hold_it = members[i].is_base || string_equal(name, "_M_impl");
        if (may_hold_it && find_pointer(members[i].type, names, depth + 1, found)) {
            found->offset += members[i].offset;
            return true;
        }
    }
    return false;
}

bool find_vector_bounds(const struct type *type, struct member *first, struct member *end)
{
    return type_is_instance_of(type, "std::vector") && find_pointer(type, "_M_start|__begin_", 0, first) &&
           find_pointer(type, "_M_finish|__end_", 0, end);
}

static bool is_left_to_gdb(const struct type *type)
{
    const char *name = type_class_name(type);
    if (!name || (!starts_with(name, "std::") && !starts_with(name, "__gnu_")))
        return false;
    return !type_is_instance_of(type, "std::array") && !type_is_instance_of(type, "std::pair");
}

static bool search(const struct type *type, unsigned depth, struct number_map *seen)
{
    while (type->kind == TYPE_ARRAY)
        type = type->target;
    if (type->kind != TYPE_STRUCT)
        return type_is_small_float(type);

    if (depth == DEEPEST_PART || number_map_get(seen, (uintptr_t)type->aggregate))
        return false;
    number_map_put(seen, (uintptr_t)type->aggregate, type->aggregate);
    if (presenter_of_type(type))
        return true;

    struct member first, end;
    if (find_vector_bounds(type, &first, &end))
        return search(first.type->target, depth + 1, seen);
    if (is_left_to_gdb(type))
        return false;

    // Only gdb can find a virtual base, so it shows the whole class.
    size_t count;
    const struct member *members = type_members(type, &count);
    for (size_t i = 0; i < count; i++)
        if (members[i].is_virtual)
            return false;

    for (size_t i = 0; i < count; i++) {
        const struct type *member = members[i].type;
        if (search(member->kind == TYPE_REFERENCE ? member->target : member, depth + 1, seen))
            return true;
    }
    return false;
}

bool type_has_presented_part(const struct type *type)
{
    struct number_map seen = {0};
    is_searching = true;
    bool has_one = search(type, 0, &seen);
    is_searching = false;
    number_map_release(&seen);
    return has_one;
}

const struct type *presented_vector_element(const struct type *type)
{
    struct member first, end;
    if (is_searching || !find_vector_bounds(type, &first, &end))
        return NULL;
    return type_has_presented_part(first.type->target) ? first.type->target : NULL;
}
