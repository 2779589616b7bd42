// Compares a parameter's type in the debug information with its type in the function's mangled name.
#include "symbols/by_value.h"

#include "symbols/debug_info.h"
#include "symbols/names.h"
#include "symbols/template_names.h"

// The parameters' types, as the demangler spells them.
static struct template_name split_parameters(const char *mangled, struct arena *arena)
{
    AUTO_FREE char *signature = demangle(mangled);
    char *end = strrchr(signature, ')');
    int depth = 0;

    for (char *at = end; at && at > signature; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return split_template_name(arena_format(arena, "<%.*s>", (int)(end - at - 1), at + 1), arena);
    }
    return (struct template_name){0};
}

// "View" for "Kokkos::View<int *>".
static const char *own_name(const char *name, struct arena *arena)
{
    const char *base = split_template_name(name, arena).base;
    const char *last_colon = strrchr(base, ':');
    return last_colon ? last_colon + 1 : base;
}

const struct type *declared_parameter_type(struct scope scope, const struct type *described, size_t later)
{
    const char *class_name = described->kind == TYPE_POINTER ? type_class_name(described->target) : NULL;
    if (!class_name || !scope.routine->symbol)
        return described;

    AUTO_ARENA struct arena arena = {0};
    struct template_name parameters = split_parameters(scope.routine->symbol, &arena);
    if (later >= parameters.count)
        return described;

    // A typedef of a pointer has no * either, so the class itself must be named.
    const char *declared = parameters.arguments[parameters.count - 1 - later];
    if (!string_equal(own_name(declared, &arena), own_name(class_name, &arena)))
        return described;
    return type_reference_to(&scope.symbols->arena, described->target);
}

bool has_undeclared_parameter(struct scope scope, size_t count)
{
    // A name that is not mangled has no list of parameters.
    if (!scope.routine->symbol || !starts_with(scope.routine->symbol, "_Z"))
        return false;

    AUTO_ARENA struct arena arena = {0};
    struct template_name parameters = split_parameters(scope.routine->symbol, &arena);
    return parameters.base && parameters.count + 1 == count;
}
