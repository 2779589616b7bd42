// Looks a constant up from the inside of a class outwards, so that a namesake in another class is never taken.
#include "symbols/class_constants.h"

#include "symbols/class_names.h"
#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"
#include "symbols/globals.h"
#include "symbols/type_names.h"

// Only a host's compiler describes these.
static bool find_static_member(const struct aggregate *aggregate, const char *name, struct variable *variable)
{
    Dwarf_Die entry, child;
    if (!find_entry(aggregate->symbols, aggregate->entry, &entry))
        return false;

    EACH_CHILD(child, &entry) {
        const char *own_name = dwarf_diename(&child);
        uint64_t value;
        if (!own_name || !string_equal(own_name, name) || !entry_number(&child, DW_AT_const_value, &value))
            continue;

        const struct type *type = type_of_entry(aggregate->symbols, &child);
        *variable = (struct variable){own_name, type, {.kind = LOCATION_CONSTANT, .constant = value}};
        return type_is_integral(type);
    }
    return false;
}

// Looks in the scope that the first `count` parts of a class's name stand for.
static bool find_in_scope(const struct type *type, struct qualified_name class_name, size_t count, const char *name,
                          struct variable *variable)
{
    AUTO_TEXT struct text whole = {0};
    for (size_t i = 0; i < count; i++)
        text_format(&whole, "::%s", class_name.parts[i]);
    text_format(&whole, "::%s", name);
    return scope_find_enumerator((struct scope){.symbols = type->aggregate->symbols}, whole.bytes, variable);
}

static struct qualified_name name_of(const struct type *type, struct arena *arena)
{
    const char *name = type_exact_name(type) ? type_exact_name(type) : type->aggregate->class_name;
    return name ? split_qualifiers(name, arena) : (struct qualified_name){0};
}

static bool find_in_class(const struct type *type, const char *name, struct variable *variable, unsigned depth)
{
    if (type->kind != TYPE_STRUCT || !type->aggregate->symbols || depth == DEEPEST_ENTRY)
        return false;

    AUTO_ARENA struct arena arena = {0};
    struct qualified_name class_name = name_of(type, &arena);
    if (find_static_member(type->aggregate, name, variable))
        return true;
    if (class_name.count && find_in_scope(type, class_name, class_name.count, name, variable))
        return true;

    size_t count;
    const struct member *members = type_members(type, &count);
    for (size_t i = 0; i < count; i++)
        if (members[i].is_base && find_in_class(members[i].type, name, variable, depth + 1))
            return true;
    return false;
}

bool type_find_constant(const struct type *type, const char *name, struct variable *variable)
{
    if (type->kind != TYPE_STRUCT || !type->aggregate->symbols)
        return false;
    if (find_in_class(type, name, variable, 0))
        return true;

    AUTO_ARENA struct arena arena = {0};
    struct qualified_name class_name = name_of(type, &arena);
    for (size_t count = MAX(class_name.count, 1); count-- > 0;)
        if (find_in_scope(type, class_name, count, name, variable))
            return true;
    return false;
}
